// Package hook answers the events that an agent sends to guardrun hook. It judges and
// records the calls that guardrun's shell never sees, and keeps what they change.
package hook

import (
	"fmt"
	"os"
	"slices"

	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/state/audit"
)

// Run answers the event on stdin. Any error blocks the agent's call.
func Run(a agent.Adapter, o setting.Given) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("hook: internal error: %v", cause)
		}
		if err != nil {
			err = exit.With(exit.HookBlocked, err)
		}
	}()
	text, err := protocol.ReadInput(os.Stdin)
	if err != nil {
		return fmt.Errorf("hook: %w", err)
	}
	a = agent.Sender(a, text)
	event, err := protocol.ParseEvent(a, text)
	if err != nil {
		return fmt.Errorf("hook: %w", err)
	}
	h := hook{agent: a, profile: a.Profile(), event: event, folder: launchdir.Of(os.Args[0])}
	if err = h.run(o); err != nil && event.Phase != protocol.BeforeCall && !h.profile.ReportsFailure {
		notice.Warn(err)
		return nil
	}
	return err
}

// Intercept handles the arguments of a shell if their line is an agent's own and cannot
// work in the sandbox, such as a call of the hook. Nothing of such a line is run.
func Intercept(args []string) (handled bool, err error) {
	if len(args) < 2 || args[0] != "-c" || len(args) > 2 && !slices.Equal(args[1:len(args)-1], []string{"-l"}) {
		return false, nil
	}
	for _, a := range agent.All() {
		switch interception, err := a.Intercept(args[len(args)-1]); interception {
		case agent.HookCall:
			return true, Run(a, nil)
		case agent.Handled:
			return true, err
		case agent.NotIntercepted:
		}
	}
	return false, nil
}

// A hook is one call of guardrun by an agent's hook.
type hook struct {
	*pipeline.Setup
	agent     agent.Adapter
	profile   agent.Profile
	event     protocol.Event
	folder    launchdir.Folder // of the launch, if any
	trail     *audit.Trail
	questions agent.Questions
}

func (h hook) run(o setting.Given) (err error) {
	if h.Setup, err = h.load(o); err != nil || h.isDuplicate(o) {
		return err
	}
	h.Agent = h.profile.Name
	h.trail, h.questions = h.OpenTrail(), agent.QuestionsOf(h.agent, h.Project.Dir, h.event.Session, h.Session)
	defer h.trail.Close()
	if h.event.Phase == protocol.Asking {
		return h.joinDialog(h.event.Calls[0])
	}
	if h.endCalls(); h.event.Phase == protocol.Start {
		return h.introduce()
	} else if h.event.Phase != protocol.BeforeCall {
		h.closeQuestions()
		h.revokePasses()
		return nil
	}

	h.StoreTrust()
	call := h.event.Calls[0]
	if call.Kind != protocol.KindShell {
		return h.reply(h.tool(call))
	}
	answer, err := h.shell(call)
	if err != nil {
		return err
	}
	return h.reply(answer)
}

func (h hook) reply(answer protocol.Answer) error {
	return agent.WriteAnswer(h.agent, h.event, answer, os.Stdout)
}

// usesShell reports whether the agent's commands go through guardrun.
func (h hook) usesShell() bool { return h.agent.UsesShell(h.folder != "") }

const introduction = "Your shell commands and file edits go through guardrun, which keeps what they change. " +
	"To repair a mistake of your own, run one of these in your shell: " +
	"`guardrun changes` lists what this session has changed, `guardrun diff` shows the latest change, " +
	"and `guardrun undo` takes it back (`guardrun undo ID` an earlier one)."

// introduce tells the model about undo, if its commands can use that.
func (h hook) introduce() error {
	if !h.usesShell() || len(h.Keeping("").Roots) == 0 {
		return nil
	}
	return h.agent.Introduce(introduction).Print(os.Stdout)
}
