package pipeline

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/state/audit"
	"github.com/guardrun/guardrun/roots"
)

// Hook answers the event on stdin. Any error blocks the agent's call.
func Hook(name agent.Name, o setting.Given) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("hook: internal error: %v", cause)
		}
		if err != nil {
			err = exit.With(exit.HookBlocked, err)
		}
	}()
	return answerHook(name, o)
}

// A hook is one call of guardrun by an agent's hook.
type hook struct {
	*Setup
	agent     agent.Name
	event     agent.Event
	folder    agent.Folder // of the launch, if any
	trail     *audit.Trail
	questions agent.Questions
}

func answerHook(name agent.Name, o setting.Given) error {
	event, err := agent.ReadEvent(name, os.Stdin)
	if err != nil {
		return fmt.Errorf("hook: %w", err)
	}
	err = answerEvent(name, event, o)
	// At the end of a turn, the other agents take a block for an order to go on.
	if err != nil && event.Phase != agent.BeforeCall && name != agent.Claude {
		notice.Warn(err)
		return nil
	}
	return err
}

func answerEvent(name agent.Name, event agent.Event, o setting.Given) error {
	dir := cmp.Or(event.Dir, currentDir())
	if _, err := os.Stat(dir); err != nil && os.Getenv(setting.VariableOf("project")) == "" {
		return fmt.Errorf("hook: %w", err)
	}
	// Without launch, the folder in which the agent started stands for the project.
	start := cmp.Or(os.Getenv(strings.ToUpper(string(name))+"_PROJECT_DIR"), dir)
	bare := len(o) == 0 || len(o) == 1 && o.Typed("project") != ""
	o = o.With("project", cmp.Or(o.Text("project"), roots.Find(start).Dir))
	o = o.With("session", cmp.Or(o.Text("session"), event.Session))
	s, err := loadIn(dir, o)
	if err == nil && event.Phase == agent.BeforeCall {
		s, err = s.resumed(name, event.Session)
	}
	if err != nil || bare && s.isSpare(name, event.Session) {
		return err
	}
	h := hook{s, name, event, agent.FolderOf(os.Args[0]), s.openTrail(), agent.Questions{Project: s.Project.Dir, Session: event.Session}}
	defer h.trail.Close()
	if name == agent.Gemini {
		h.questions = s.geminiQuestions()
	}
	if event.Phase == agent.Asking {
		return h.joinDialog(event.Calls[0])
	}
	if h.endCalls(); event.Phase == agent.Start {
		return h.introduce()
	} else if event.Phase != agent.BeforeCall {
		h.closeQuestions(event)
		return nil
	}

	s.StoreTrust()
	var answer agent.Answer
	call := event.Calls[0]
	if call.Kind == agent.KindShell {
		answer, err = h.shell(call)
	} else {
		answer = h.tool(call)
	}
	if err != nil {
		return err
	}
	// A yes switches off Claude Code's own questions, which only the sandbox can replace.
	// It would also lift Claude Code's plan mode.
	if name == agent.Claude && answer.Behavior == config.Allow && (!h.hasShell() || call.ChangesClaude() || event.Mode == "plan") {
		answer = agent.Answer{}
	}
	return answer.Write(name, os.Stdout)
}

// hasDialog reports whether a question goes to the agent's own dialog.
func (h hook) hasDialog() bool {
	return h.agent == agent.Claude && os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") != "0" && h.takesDialogs()
}

// takesDialogs reports whether the settings let an agent's dialog answer.
func (h hook) takesDialogs() bool {
	return !h.Settings.Automagic && (h.Settings.Ask == config.AskAuto || h.Settings.Ask == config.AskTerminal)
}

// settle records a request that no shell of guardrun's will see, and gets its
// answer.
func (h hook) settle(call agent.Call, r Request) agent.Answer {
	if r.Verdict.Behavior == config.Ask && h.hasDialog() {
		id := h.record(h.trail, r)
		if err := h.keep(call, id, r.Verdict); err != nil {
			return denial(unkept(err))
		}
		// This one is posted only so that the trail gets its answer.
		_ = h.questions.Post(call.Key(), id)
		return question(r)
	}
	if r.Verdict.Behavior == config.Ask && call.Kind != agent.KindShell {
		r.Text += call.Arguments()
	}
	id, err := h.decide(h.trail, r)
	if err != nil {
		return denial(err)
	}
	if err := h.keep(call, id, r.Verdict); err != nil {
		return denial(unkept(err))
	}
	return agent.Answer{Behavior: config.Allow}
}

func unkept(err error) error {
	return refusal(err.Error()+", so the change could not be undone", "ask the user to make it, or to raise the limits under [undo]")
}

func denial(err error) agent.Answer {
	reason := "guardrun: " + display.Visible(err.Error())
	if next := hint.Of(err); next != "" {
		reason += "\nguardrun: hint: " + display.Visible(next)
	}
	return agent.Answer{Behavior: config.Deny, Reason: reason}
}

func question(r Request) agent.Answer {
	return agent.Answer{Behavior: config.Ask, Reason: "guardrun: " + display.Visible(r.Verdict.Reason)}
}
