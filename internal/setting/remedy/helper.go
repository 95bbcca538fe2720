package remedy

import (
	"errors"
	"path/filepath"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/closed"
	"github.com/guardrun/guardrun/internal/policy/readable"
	"github.com/guardrun/guardrun/internal/setting"
)

// forHelper returns the grant that gives what was wanted to one hook or server. It offers no
// login, since a command may be able to change the script that a helper runs.
func (l *Limits) forHelper(want vocab.Want) (Step, error) {
	match, path := want.For, want.Target
	if err := setting.CheckItem("grant.match", match); err != nil {
		return Step{}, err
	}
	switch want.Kind {
	case vocab.WantContent, vocab.WantFolder, vocab.WantEntry:
		want.For = ""
		step, err := l.Step(want)
		if step.Key != "" {
			step.Match = match
		}
		return step, err
	case vocab.WantHost:
		return toReach(want)
	case vocab.WantRead, vocab.WantCredential:
		if want.Kind == vocab.WantCredential || readable.IsLogin(filepath.Base(path)) || l.IsCredential(path) {
			return Step{}, errors.New("it looks like a login, which only a [[grant]] that the user writes gives to " + match)
		}
		step := Step{Key: readKey, Value: path, Match: match}
		if !closed.Matches(".* library snap", firstName(l.BelowHome(path))) {
			step.Value = l.libraryOf(path)
		}
		return step, l.Check(step)
	default:
		return Step{}, errors.New("no grant would give it to " + match + " alone")
	}
}

func firstName(path string) string {
	for filepath.Dir(path) != "." && filepath.Dir(path) != path {
		path = filepath.Dir(path)
	}
	return path
}
