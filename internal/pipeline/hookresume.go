package pipeline

import (
	"os"
	"slices"

	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/state/running"
)

// resumed returns the setup for a call of a conversation under launch: s, or that
// of the earlier session which the conversation continues.
func (s *Setup) resumed(name agent.Name, id string) (*Setup, error) {
	folder := agent.FolderOf(os.Args[0])
	if folder == "" {
		return s, nil
	}
	session, err := folder.Join(agent.Conversation{Agent: name, Project: s.Project.Dir, ID: id}, s.handOver)
	if err != nil || session == "" || session == s.Session {
		return s, err
	}
	return loadIn(s.Dir, s.Options.With("session", session))
}

// handOver gives an earlier session the mode that launch has announced, and the
// rules that this session has got so far.
func (s *Setup) handOver(session string) error {
	earlier, err := loadIn(s.Dir, s.Options.With("session", session))
	if err != nil {
		return err
	}
	if earlier.Settings.Mode != s.Settings.Mode {
		if err := setting.SetMode(session, string(s.Settings.Mode)); err != nil {
			return err
		}
	}
	rules := setting.Rules{}
	for _, rule := range s.Settings.Rules {
		if rule.File == s.Place().File(setting.Session) {
			rules[string(rule.Behavior)] = append(rules[string(rule.Behavior)], rule.Text)
		}
	}
	if len(rules) == 0 {
		return nil
	}
	return earlier.Place().AddRules(setting.Session, rules)
}

// isSpare reports whether this is a hook from the user's own settings, in a
// conversation that the hook of a running launch sees too.
func (s *Setup) isSpare(name agent.Name, id string) bool {
	if name != agent.Claude && name != agent.Codex || agent.FolderOf(os.Args[0]) != "" || os.Getenv(agent.StartVariable) == "" {
		return false
	}
	session, _ := agent.Conversation{Agent: name, Project: s.Project.Dir, ID: id}.Last()
	return slices.Contains(running.Sessions(s.Project.Dir), session)
}
