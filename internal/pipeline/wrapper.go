package pipeline

import (
	"os"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/state/audit"
	"github.com/guardrun/guardrun/internal/state/scopes"
	"github.com/guardrun/guardrun/sandbox"
)

// RestorePins gives a process that a launch's link started the options of that
// launch. Inside the sandbox, the command controls its environment.
func RestorePins(argv0 string) error {
	if folder := launchdir.Of(argv0); folder != "" && !sandbox.Confined() {
		return folder.Restore()
	}
	return nil
}

// decideLine is Decide for a line of shell, which may be an agent's wrapper
// around a command that the agent's dialog has asked about already.
func (s *Setup) decideLine(trail *audit.Trail, r Request) (id string, err error) {
	if r.Wrapper != nil && r.Verdict.Behavior != config.Deny {
		profile := r.Wrapper.Profile()
		questions := agent.QuestionsOf(r.Wrapper, s.Project.Dir, os.Getenv(profile.SessionVariable), s.Session)
		if id, shown, ok := questions.Take(r.Text); ok {
			if shown == r.Verdict.Access() && r.Verdict.Behavior == config.Ask {
				s.granted = r.Verdict.Needs
			}
			trail.Answer(id, audit.Allowed, "", profile.Name)
			for _, offer := range scopes.SaidYes(id) {
				notice.Say("the user has now said yes to this twice", "tell them that, in a terminal of their own, "+offer.Suggestion())
			}
			return id, nil
		}
	}
	return s.Decide(trail, r)
}
