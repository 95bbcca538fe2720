package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/audit"
	"github.com/guardrun/guardrun/internal/display"
	"github.com/guardrun/guardrun/internal/hint"
	"github.com/guardrun/guardrun/internal/home"
	"github.com/guardrun/guardrun/roots"
)

// statusBlocked is the only status for which an agent drops the call.
const statusBlocked exitStatus = 2

func hookCommand() *cli.Command {
	return &cli.Command{
		Name:        "hook",
		Usage:       "answer an agent's hook for one use of a tool",
		ArgsUsage:   "claude|codex|gemini",
		Description: "Reads the agent's JSON on stdin. Any error exits 2, which blocks the call.",
		Flags:       optionFlags(),
		Action: func(c *cli.Context) error {
			name := agent.Name(c.Args().First())
			if c.NArg() != 1 || !slices.Contains([]agent.Name{agent.Claude, agent.Codex, agent.Gemini}, name) {
				return usageError(c, errors.New("hook takes one of claude, codex and gemini"), false)
			}
			return runHook(name, readOptions(c))
		},
	}
}

// blockIfHook gives statusBlocked to an error in the arguments of a hook, wherever
// among them it lies.
func blockIfHook(argv []string, err error) error {
	i := slices.Index(argv, "hook")
	if _, ran := errors.AsType[exitStatus](err); err == nil || ran || i < 1 {
		return err
	}
	for j, word := range argv[1:i] {
		isOption := len(word) > 2 && strings.HasPrefix(word, "--")
		isValue := j > 0 && strings.HasPrefix(argv[j], "--") && !strings.HasPrefix(word, "-") && !slices.Contains(subcommandNames(), word)
		if !isOption && !isValue {
			return err
		}
	}
	return failure{err, statusBlocked}
}

// runHook answers the event on stdin.
func runHook(name agent.Name, o options) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("hook: internal error: %v", cause)
		}
		if err != nil {
			err = failure{err, statusBlocked}
		}
	}()
	return answerHook(name, o)
}

// A hook is one call of guardrun by an agent's hook.
type hook struct {
	*setup
	agent     agent.Name
	options   options
	trail     *audit.Trail
	questions agent.Questions
}

func answerHook(name agent.Name, o options) error {
	event, err := agent.ReadEvent(name, os.Stdin)
	if err != nil {
		return fmt.Errorf("hook: %w", err)
	}
	dir := cmp.Or(event.Dir, currentDir())
	if _, err := os.Stat(dir); err != nil && os.Getenv(projectVariable) == "" {
		return fmt.Errorf("hook: %w", err)
	}
	// Without launch, the folder in which the agent started stands for the project.
	start := cmp.Or(os.Getenv(strings.ToUpper(string(name))+"_PROJECT_DIR"), dir)
	o.Project = cmp.Or(o.Project, os.Getenv(projectVariable), roots.Find(start).Dir)
	o.Session = cmp.Or(o.Session, os.Getenv(sessionVariable), event.Session)
	s, err := loadIn(dir, o)
	if err != nil {
		return err
	}
	h := hook{s, name, o, s.openTrail(), agent.Questions{Project: s.Project.Dir, Session: event.Session}}
	defer h.trail.Close()
	if event.Phase != agent.BeforeCall {
		h.closeQuestions(event)
		return nil
	}

	s.storeTrust()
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
	if name == agent.Claude && answer.Behavior == config.Allow && (!h.hasShell() || call.ChangesClaude()) {
		answer = agent.Answer{}
	}
	return answer.Write(name, os.Stdout)
}

// hasShell reports whether the agent's commands go through guardrun.
func (h hook) hasShell() bool {
	shell := os.Getenv("CLAUDE_CODE_SHELL")
	switch h.agent {
	case agent.Codex:
		return true
	case agent.Gemini:
		shell, _ = exec.LookPath("bash")
	}
	return slices.Contains([]string{"bash", "zsh"}, filepath.Base(shell)) && agent.IsGuardrun(shell)
}

// hasDialog reports whether a question goes to the agent's own dialog.
func (h hook) hasDialog() bool {
	return h.agent == agent.Claude && !h.Settings.Automagic && os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") != "0" &&
		(h.Settings.Ask == config.AskAuto || h.Settings.Ask == config.AskTerminal)
}

// shell leaves to guardrun's shell what that can decide and record by itself.
func (h hook) shell(call agent.Call) (agent.Answer, error) {
	h.closeQuestion(call.Command, audit.Denied)
	if call.Dir != "" {
		h.Dir = h.spellings(call.Dir)[0]
	}
	r := request{Tool: "bash", Text: call.Command, Verdict: h.Gate.Line(h.context(), call.Command, nil)}
	switch behavior := r.Verdict.Behavior; {
	case behavior == config.Deny || !h.hasShell():
		return h.settle(call, r), nil
	case behavior == config.Ask && h.hasDialog():
		return question(r), h.questions.Post(call.Command, h.record(h.trail, r))
	case h.agent == agent.Codex:
		words, err := h.codexWords()
		return agent.Answer{Behavior: config.Allow, Command: agent.CodexLine(words, call.Command)}, err
	}
	return agent.Answer{Behavior: config.Allow}, nil
}

// codexWords returns how Codex is to call guardrun, whatever it leaves of the
// environment.
func (h hook) codexWords() ([]string, error) {
	if folder := agent.FolderOf(os.Args[0]); folder != "" {
		return []string{folder.Program()}, nil
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	variables, err := h.options.variables()
	return slices.Concat([]string{"/usr/bin/env"}, variables, []string{self}), err
}

// tool answers for the strictest of a call's uses.
func (h hook) tool(call agent.Call) agent.Answer {
	var verdicts []gate.Verdict
	for _, use := range call.Uses {
		args := []string{use.Arg}
		if call.Kind == agent.KindFile {
			args = h.spellings(use.Arg)
		}
		for _, arg := range args {
			verdicts = append(verdicts, h.Gate.Tool(h.context(), use.Tool, arg))
		}
	}
	verdict := strictest(verdicts)
	if call.Kind == agent.KindOwn && verdict.Source != gate.SourceRule {
		return agent.Answer{}
	}
	return h.settle(call, request{Tool: strings.ToLower(call.Uses[0].Tool), Text: verdict.Principal, Verdict: verdict})
}

// spellings returns the absolute paths that an agent may take a path for: it may
// or may not expand ~, and drop .. before or after it follows a link.
func (h hook) spellings(path string) []string {
	list := []string{path}
	if path == "~" || strings.HasPrefix(path, "~/") {
		list = []string{home.Dir() + path[1:], path}
	}
	var all []string
	for _, path := range list {
		if !filepath.IsAbs(path) {
			path = h.Dir + string(filepath.Separator) + path
		}
		all = append(all, filepath.Clean(path), path)
	}
	return slices.Compact(all)
}

// strictest joins verdicts. A question is about all the parts that ask.
func strictest(verdicts []gate.Verdict) gate.Verdict {
	order := []config.Behavior{config.Allow, config.Ask, config.Deny}
	worst := slices.MaxFunc(verdicts, func(a, b gate.Verdict) int {
		return slices.Index(order, a.Behavior) - slices.Index(order, b.Behavior)
	})
	principals := []string{worst.Principal}
	for _, v := range verdicts {
		if v.Behavior == worst.Behavior && !slices.Contains(principals, v.Principal) {
			principals = append(principals, v.Principal)
			worst.Changes = slices.Concat(worst.Changes, v.Changes)
			worst.Remember = slices.Concat(worst.Remember, v.Remember)
			worst.AskRule = worst.AskRule || v.AskRule
		}
	}
	worst.Principal = strings.Join(principals, ", ")
	return worst
}

// settle records a request that no shell of guardrun's will see, and gets its
// answer.
func (h hook) settle(call agent.Call, r request) agent.Answer {
	if r.Verdict.Behavior == config.Ask && h.hasDialog() {
		// This one is posted only so that the trail gets its answer.
		_ = h.questions.Post(call.Key(), h.record(h.trail, r))
		return question(r)
	}
	_, err := h.decide(h.trail, r)
	if err == nil {
		return agent.Answer{Behavior: config.Allow}
	}
	reason := "guardrun: " + display.Visible(err.Error())
	if next := hint.Of(err); next != "" {
		reason += "\nguardrun: hint: " + display.Visible(next)
	}
	return agent.Answer{Behavior: config.Deny, Reason: reason}
}

func question(r request) agent.Answer {
	return agent.Answer{Behavior: config.Ask, Reason: "guardrun: " + display.Visible(r.Verdict.Reason)}
}

// closeQuestions records the answers that an event implies. A question that is
// still open after its call was refused in Claude Code's dialog.
func (h hook) closeQuestions(event agent.Event) {
	switch event.Phase {
	case agent.CallRan:
		h.closeQuestion(event.Calls[0].Key(), audit.Allowed)
	case agent.AfterCalls:
		deadline := time.Now().Add(2 * time.Second)
		for _, call := range event.Calls {
			// The shell of a background command may be only starting.
			for call.Background && h.questions.Open(call.Command) && time.Now().Before(deadline) {
				time.Sleep(10 * time.Millisecond)
			}
			h.closeQuestion(call.Command, audit.Denied)
			h.closeQuestion(call.Key(), audit.Denied)
		}
	default:
		for _, id := range h.questions.TakeAll() {
			h.trail.Answer(id, audit.Denied, "", string(agent.Claude))
		}
	}
}

func (h hook) closeQuestion(key string, outcome audit.Outcome) {
	if id, ok := h.questions.Take(key); ok {
		h.trail.Answer(id, outcome, "", string(agent.Claude))
	}
}
