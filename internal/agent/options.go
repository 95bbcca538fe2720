package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/hint"
)

// option finds the last of the named options among an agent's arguments, and
// returns its index or -1.
func (l *Launch) option(names ...string) int {
	found := -1
	for i, arg := range l.Args {
		if arg == "--" {
			break
		}
		if name, _, _ := strings.Cut(arg, "="); slices.Contains(names, name) {
			found = i
		}
	}
	return found
}

// values returns what the named options are given, in any of the forms --name X,
// --name=X, -n X and -nX, and the arguments without them.
func (l *Launch) values(names ...string) (values, rest []string) {
	for i := 0; i < len(l.Args); i++ {
		arg := l.Args[i]
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case arg == "--":
			return values, append(rest, l.Args[i:]...)
		case slices.Contains(names, arg) && i+1 < len(l.Args):
			values, i = append(values, l.Args[i+1]), i+1
		case joined && slices.Contains(names, name):
			values = append(values, value)
		case len(arg) > 2 && slices.Contains(names, arg[:2]):
			values = append(values, arg[2:])
		default:
			rest = append(rest, arg)
		}
	}
	return values, rest
}

// lists returns the values of an option that takes all the words up to the next one.
func (l *Launch) lists(option string) (values []string) {
	taking := false
	for _, arg := range l.Args {
		switch value, joined := strings.CutPrefix(arg, option+"="); {
		case arg == "--":
			return values
		case joined:
			values, taking = append(values, value), false
		case strings.HasPrefix(arg, "-"):
			taking = arg == option
		case taking:
			values = append(values, arg)
		}
	}
	return values
}

// lastOf returns the value that counts when an option is repeated.
func lastOf(values []string, otherwise string) string {
	if len(values) == 0 {
		return otherwise
	}
	return values[len(values)-1]
}

// addOption puts an option after all others.
func (l *Launch) addOption(option string) {
	end := slices.Index(append(slices.Clone(l.Args), "--"), "--")
	l.Args = slices.Insert(slices.Clone(l.Args), end, option)
}

// refuseRemote refuses the options that make commands run elsewhere.
func (l *Launch) refuseRemote(names ...string) error {
	if i := l.option(names...); i >= 0 {
		return hint.Wrap(fmt.Errorf("with %s, commands would run where guardrun is not", l.Args[i]), "leave it out")
	}
	return nil
}

// refuseSubcommand refuses the subcommands that hand the work to a process other
// than the launched one. A value of an option may look like a subcommand, so
// values lists the options that take one.
func (l *Launch) refuseSubcommand(values []string, names ...string) error {
	for i := 0; i < len(l.Args) && l.Args[i] != "--"; i++ {
		switch arg := l.Args[i]; {
		case slices.Contains(names, arg):
			return hint.Wrap(fmt.Errorf("with %s %s, commands would run where guardrun is not", l.Name(), arg),
				"launch a session of its own: guardrun launch -- "+l.Name())
		case slices.Contains(values, arg):
			i++
		case !strings.HasPrefix(arg, "-"):
			return nil
		}
	}
	return nil
}

// folders returns the absolute paths of those words that name a folder.
func folders(words []string) (list []string) {
	for _, word := range words {
		path, err := filepath.Abs(expandHome(word))
		if info, missing := os.Stat(path); word != "" && err == nil && missing == nil && info.IsDir() {
			list = append(list, path)
		}
	}
	return list
}
