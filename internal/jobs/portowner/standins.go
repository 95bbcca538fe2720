package portowner

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/quote"
)

// seenVariable holds the descriptors that were seen before the command began.
const seenVariable = "GUARDRUN_PORT_OWNERS"

// StandIns are the links for one command. The zero value changes nothing.
type StandIns struct {
	links []string
	seen  string
}

// Environ returns env with the links first on PATH.
func (s StandIns) Environ(env []string) []string {
	if len(s.links) == 0 {
		return env
	}
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, seenVariable+"=") })
	for i, entry := range env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			for _, link := range s.links {
				path = filepath.Dir(link) + string(os.PathListSeparator) + path
			}
			env[i] = "PATH=" + path
		}
	}
	return append(env, seenVariable+"="+s.seen)
}

// Functions returns shell text that leads to the links whatever becomes of PATH. A login
// shell sets that anew, and so does an agent that restores a snapshot of the user's shell.
func (s StandIns) Functions() (text string) {
	for _, link := range s.links {
		// An alias of that name would make the definition a syntax error, and the whole line with it.
		name := filepath.Base(link)
		text += "unalias " + name + " 2>/dev/null || :; eval " + quote.Word(name+"() { "+quote.Word(link)+` "$@"; }`) + "; "
	}
	return text
}

// Program returns the link that stands in for the program at path, or else path.
func (s StandIns) Program(path string) string {
	for _, link := range s.links {
		if filepath.IsAbs(path) && filepath.Base(link) == filepath.Base(path) {
			return link
		}
	}
	return path
}
