package hook

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/state/running"
	"github.com/guardrun/guardrun/roots"
)

// load returns the setup for the event's folder and session. A call under launch may
// continue the session that its conversation had in an earlier launch.
func (h hook) load(o setting.Given) (*pipeline.Setup, error) {
	current, _ := syscall.Getwd()
	dir := cmp.Or(h.event.Dir, current)
	if _, err := os.Stat(dir); err != nil && os.Getenv(setting.VariableOf("project")) == "" {
		return nil, fmt.Errorf("hook: %w", err)
	}
	// Without launch, the folder in which the agent started stands for the project.
	start := cmp.Or(os.Getenv(strings.ToUpper(h.profile.Name)+"_PROJECT_DIR"), dir)
	o = o.With("project", cmp.Or(o.Text("project"), roots.Find(start).Dir))
	s, err := pipeline.LoadIn(dir, o.With("session", cmp.Or(o.Text("session"), h.event.Session)))
	if err != nil || h.event.Phase != protocol.BeforeCall || h.folder == "" {
		return s, err
	}
	h.Setup = s
	id, err := h.folder.Join(h.conversation(), h.handOver)
	if err != nil || id == "" || id == s.Session {
		return s, err
	}
	return pipeline.LoadIn(s.Dir, s.Options.With("session", id))
}

func (h hook) conversation() launchdir.Conversation {
	return launchdir.Conversation{Agent: h.profile.Name, Project: h.Project.Dir, ID: h.event.Session}
}

// handOver gives an earlier session the mode that launch has announced, and the
// rules that this session has got so far.
func (h hook) handOver(session string) error {
	earlier, err := pipeline.LoadIn(h.Dir, h.Options.With("session", session))
	if err != nil {
		return err
	}
	if earlier.Settings.Mode != h.Settings.Mode {
		if err := setting.SetMode(session, string(h.Settings.Mode)); err != nil {
			return err
		}
	}
	rules := setting.Rules{}
	for _, rule := range h.Settings.Rules {
		if rule.File == h.Place().File(setting.Session) {
			rules[string(rule.Behavior)] = append(rules[string(rule.Behavior)], rule.Text)
		}
	}
	if len(rules) == 0 {
		return nil
	}
	return earlier.Place().AddRules(setting.Session, rules)
}

// isDuplicate reports whether this is a hook from the user's own settings, with no options
// of its own, in a conversation that the hook of a running launch sees too.
func (h hook) isDuplicate(o setting.Given) bool {
	plain := len(o) == 0 || len(o) == 1 && o.Typed("project") != ""
	if !plain || !h.profile.RunsBothHooks || h.folder != "" || os.Getenv(agent.StartVariable) == "" {
		return false
	}
	id, _ := h.conversation().Last()
	return slices.Contains(running.Sessions(h.Project.Dir), id)
}
