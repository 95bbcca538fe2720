package remedy

import (
	"errors"
	"path/filepath"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/setting"
)

const hostsKey, socketsKey = "hosts", "sockets"

// toReach returns the step that opens one service to one kind of command.
func toReach(want vocab.Want) (Step, error) {
	if want.For == "" {
		return Step{}, errors.New("no rule can name the command, so it needs a yes: run it again, and answer the question")
	}
	step := Step{Key: hostsKey, Value: want.Target, Match: want.For}
	if filepath.IsAbs(want.Target) {
		step.Key = socketsKey
	}
	return step, checkService(step)
}

func (s Step) opensService() bool { return s.Key == hostsKey || s.Key == socketsKey }

func checkService(s Step) error {
	return errors.Join(setting.CheckItem("grant.match", s.Match), setting.CheckItem("grant."+s.Key, s.Value))
}

func (s Step) verb() string {
	if s.opensService() {
		return "reach"
	}
	if s.Key == envKey {
		return "use"
	}
	return s.Key
}

// Grant returns a step that has a Match as the grant which it adds.
func (s Step) Grant() vocab.Grant {
	grant := vocab.Grant{Match: s.Match}
	switch value := []string{s.Value}; s.Key {
	case hostsKey:
		grant.Hosts = value
	case socketsKey:
		grant.Sockets = value
	case envKey:
		grant.Env = value
	case writeKey:
		grant.Write = value
	default:
		grant.Read = value
	}
	return grant
}
