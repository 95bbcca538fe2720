package gate

import (
	"path"
	"strings"

	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
)

// remoteHome stands for the home folder on another machine.
const remoteHome = "/home/~"

// A remote reads text that another machine's shell will run. All that it can
// tell is whether the text deletes that machine's root or home folder.
type remote struct {
	harm string
	seen int
}

// readRemote refuses what an empty variable makes of ssh host "rm -rf $DIR/*".
func (s step) readRemote(text shell.Word) {
	if s.remoteBytes += len(text.Value) + shell.MaxText/64; s.remoteBytes > shell.MaxText {
		return
	}
	var r remote
	// Its patterns are not about the files here.
	if shell.Start(remoteHome, &r).Read("sh", text.With("set -f\n"+text.Value), nil); r.harm != "" {
		s.refuse(SourceProtected, "it would delete or empty "+r.harm+" on the other machine", "name what to remove, and check that each variable is set")
	}
}

func (r *remote) Command(cmd shell.Command) bool {
	if r.seen++; r.seen > maxChanges {
		return false
	}
	use := program.Describe(cmd.Words, cmd.Input)
	for _, p := range use.Paths {
		target := p.Value
		if !strings.HasPrefix(target, "/") {
			target = cmd.Scope.Dir() + "/" + target
		}
		if p.Access != program.Delete || !p.Tree || p.Vague() || cmd.Scope.Dir() == "" && target != p.Value {
			continue
		}
		switch strings.TrimSuffix(strings.TrimSuffix(path.Clean(target), "*"), "/") {
		case "":
			r.harm = "the root folder"
		case remoteHome, "/home":
			r.harm = "the home folder"
		}
	}
	for _, inner := range use.Inner {
		cmd.Scope.Nested(inner.Words, func() { r.Command(shell.Command{Words: inner.Words, Scope: cmd.Scope}) })
	}
	for _, script := range use.Scripts {
		cmd.Scope.Read(script.Shell, script.Text.With("set -f\n"+script.Text.Value), script.Args)
	}
	return false
}

func (*remote) Redirect(shell.Redirect) {}
func (*remote) Expands(string)          {}
func (*remote) ForkBomb(string)         {}
func (*remote) Finds(string) bool       { return true }

// Getenv takes every variable there for set.
func (*remote) Getenv(name string) (string, bool) {
	if name == "HOME" {
		return remoteHome, true
	}
	return "/" + name + "/value", name != "CDPATH"
}
