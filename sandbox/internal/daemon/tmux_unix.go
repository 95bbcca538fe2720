//go:build unix

package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// opensTmux reports whether a grant opens a server that the person's variables lead to.
func (s site) opensTmux(e variables) bool {
	return slices.ContainsFunc(s.policy.Protected.Opened, func(socket string) bool {
		current, folder := currentTmux(e), filepath.Base(tmuxFolder(""))
		return filepath.Base(socket) == folder || filepath.Base(filepath.Dir(socket)) == folder ||
			filepath.IsAbs(current) && paths.Within(paths.Real(current), socket)
	})
}

// currentTmux returns the socket of the server in whose pane the caller runs, or "".
func currentTmux(e variables) string {
	socket, _, _ := strings.Cut(e.get("TMUX"), ",")
	return socket
}

func tmuxFolder(dir string) string { return dir + "/tmux-" + strconv.Itoa(os.Getuid()) }

// tmuxNotice says how to reach a session that the command seems to start, or why it will
// not find the person's. The command still has the person's variables.
func (s site) tmuxNotice(command policy.Command) string {
	runs := slices.ContainsFunc(s.policy.Launches.List, func(l vocab.Launch) bool { return l.Words[0] == "tmux" && !slices.Contains(l.Words, "-V") })
	starts := strings.Contains(strings.Join(command.Args, " "), "tmux new")
	if !runs && !starts || s.dir == nowhere || s.opensTmux(command.Env) {
		return ""
	}
	socket, current := tmuxFolder(s.dir)+"/default", currentTmux(command.Env)
	_, missing := os.Lstat(socket)
	switch {
	case starts && missing != nil:
		return "tmux has a server of its own in this sandbox; the user can attach with: tmux -S " + socket + " attach"
	case starts, current == "":
		return ""
	// With a server of its own, only a question about the current pane is likely to mean the person's.
	case missing == nil && !slices.ContainsFunc(s.policy.Launches.List, asksAboutCurrentPane):
		return ""
	}
	return fmt.Sprintf("tmux cannot reach the user's session from this sandbox, since that server would run things outside it; "+
		`tmux new -d starts one of the sandbox's own, or the user can add a [[grant]] with match = "Bash(tmux *)" and sockets = [%q]`, current)
}

func asksAboutCurrentPane(l vocab.Launch) bool {
	return len(l.Words) > 1 && l.Words[0] == "tmux" && strings.HasPrefix(l.Words[1], "display") &&
		!slices.ContainsFunc(l.Words, func(word string) bool { return strings.HasPrefix(word, "-t") || word == "-pt" })
}
