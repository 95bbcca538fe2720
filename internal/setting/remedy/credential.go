package remedy

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/closed"
	"github.com/guardrun/guardrun/internal/setting"
)

// toRead returns the step that gives one hidden file to one command.
func (l *Limits) toRead(want vocab.Want) (Step, error) {
	if want.For == "" {
		return Step{}, errors.New("a hidden file is given only to an installed program, if nothing else on the line runs code")
	}
	step := Step{Key: readKey, Value: want.Target, Match: want.For}
	return step, l.Check(step)
}

const envKey = "env"

// toLogIn returns the step that gives a registry login, in a file or a variable, to one command.
func (l *Limits) toLogIn(want vocab.Want) (Step, error) {
	if want.For == "" || filepath.IsAbs(want.Target) {
		return l.toRead(want)
	}
	step := Step{Key: envKey, Value: want.Target, Match: want.For}
	return step, l.Check(step)
}

// checkGrant returns why a file must not be given to a command. A command that any
// other could rewrite would pass it on to all of them.
func (l *Limits) checkGrant(s Step) error {
	if err := errors.Join(setting.CheckItem("grant.match", s.Match), setting.CheckItem("grant."+s.Key, s.Value)); err != nil {
		return err
	}
	program, _, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(s.Match, "Bash("), ")"), " ")
	info, err := os.Lstat(s.Value)
	switch {
	case strings.ContainsAny(program, "/*="):
		return errors.New("a credential is given only to an installed program, by its name")
	case s.Key == envKey:
	case paths.Within(s.Value, paths.Real(home.StateDir())):
		return closed.Opening("guardrun's own records")
	case err != nil || paths.Real(s.Value) != s.Value:
		return errors.New("it is no plain file")
	case !info.Mode().IsRegular() && (!info.IsDir() || !isNamesake(filepath.Base(s.Value), program) || l.HoldsCredential(s.Value)):
		return errors.New("it is neither a plain file nor the program's own folder")
	}
	return nil
}
