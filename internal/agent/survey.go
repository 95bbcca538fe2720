package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/paths"
)

// Terms are what the user has chosen in an agent's own options and settings, and
// what guardrun has to uphold in its place.
type Terms struct {
	Workspace config.Workspace // the most that may be writable; "" sets no bound
	Offline   bool
	Origin    string // names the choice behind those two
	Lift      string // how the user can change it

	Folders []string // to work in besides the project
}

// Survey reads the agent's own options and settings, and takes out the arguments
// that guardrun now stands for. It comes before Wire. After an error the agent
// must not be started.
func (l *Launch) Survey() (Terms, error) {
	switch l.known() {
	case Claude:
		return surveyClaude(l)
	case Codex:
		return surveyCodex(l)
	case Gemini:
		return surveyGemini(l)
	case "opencode":
		return Terms{}, surveyOpencode(l)
	case Copilot:
		added, _ := l.values("--add-dir")
		return Terms{Folders: folders(added)}, nil
	}
	return Terms{}, nil
}

// known returns the agent's name, or "" for any other program.
func (l *Launch) known() Name {
	for _, path := range []string{l.Path, paths.Real(l.Path)} {
		if p, ok := profileOf(path); ok {
			return p.name
		}
	}
	return ""
}

// refuseSubcommand refuses those that hand the work to another process than the
// one that is launched. A value of an option may look like a subcommand, so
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

// folders returns the words that name one, as absolute paths.
func folders(words []string) (list []string) {
	for _, word := range words {
		path, err := filepath.Abs(expandHome(word))
		if info, missing := os.Stat(path); word != "" && err == nil && missing == nil && info.IsDir() {
			list = append(list, path)
		}
	}
	return list
}
