package gate

import (
	"path"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
)

const (
	// remoteHome stands for the home folder on another machine.
	remoteHome = "/home/~"
	// remoteValue ends what stands for the value of any other variable there.
	remoteValue = "/~value"
)

// A remote reads text that another machine's shell will run. It cannot look at the files there.
type remote struct {
	harm string // the root or home folder, if the text deletes it
	// mayDestroy is set if the text plainly deletes, overwrites, stops or publishes
	// something, or if some of it is not known.
	mayDestroy bool
	input      *shell.Word // what ssh hands on, if that is known
	seen       int
}

// readRemote refuses what an empty variable makes of ssh host "rm -rf $DIR/*".
func (s step) readRemote(text shell.Word) {
	if s.remoteBytes += len(text.Value) + shell.MaxText/64; s.remoteBytes > shell.MaxText {
		return
	}
	if r := readElsewhere(text, nil); r.harm != "" {
		s.refuse(SourceProtected, "it would delete or empty "+r.harm+" on the other machine", "name what to remove, and check that each variable is set")
	}
}

func readElsewhere(text shell.Word, input *shell.Word) *remote {
	r := &remote{input: input}
	scope := shell.Start(remoteHome, r)
	scope.Read("sh", text.With("set -f\n"+text.Value), nil) // its patterns are not about the files here
	r.mayDestroy = r.mayDestroy || text.Unknown || scope.Err() != nil
	return r
}

// destroys reports whether a command's own words say that it loses something. Being in no
// table is no such word.
func destroys(use program.Use, dir string) bool {
	isRead := use.Aim != nil && use.Aim.Kind == vocab.ActInspect || use.Privilege == program.Switches && len(use.Inner)+len(use.Scripts) > 0
	return use.Denial != "" || len(use.Signals) > 0 || !isRead && len(use.Needs) > 0 ||
		slices.ContainsFunc(use.Notes, func(n program.Note) bool {
			return n.Class > program.Routine && n.Class != program.Download && (n.Class != program.Irreversible || !isRead) &&
				(n.Class != program.Unknown || n.Why != program.UnknownProgram)
		}) ||
		slices.ContainsFunc(use.Paths, func(p program.Path) bool {
			return p.Access >= program.Delete || (p.Access == program.Write || p.Access == program.Modify) && !isScratch(p.Word, dir)
		})
}

// isScratch reports whether a path on another machine is a stream, or lies in /tmp.
func isScratch(file shell.Word, dir string) bool {
	if !strings.HasPrefix(file.Value, "/") {
		file.Value = dir + "/" + file.Value
	}
	return !file.Vague() && !strings.Contains(file.Value, remoteValue) && (isStream(file.Value) || strings.HasPrefix(path.Clean(file.Value), "/tmp/") && !strings.Contains(file.Value, "*"))
}

func (r *remote) Command(cmd shell.Command) bool {
	if r.seen++; r.seen > maxChanges {
		r.mayDestroy = true
		return false
	}
	if r.seen == 2 && cmd.Input == nil { // the first command after set -f
		cmd.Input = r.input
	}
	use := program.Describe(cmd.Words, cmd.Input)
	r.mayDestroy = r.mayDestroy || destroys(use, cmd.Scope.Dir()) || !use.Known && program.DescribeOwn(cmd.Words).Class > program.Routine ||
		len(cmd.Words) > 0 && strings.HasSuffix(cmd.Words[0].Value, remoteValue)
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

func (r *remote) Redirect(to shell.Redirect) {
	replaces := to.Direction == shell.Output || to.Direction == shell.Update
	r.mayDestroy = r.mayDestroy || replaces && !isScratch(to.Target, to.Dir)
}

func (r *remote) ForkBomb(string) { r.mayDestroy = true }
func (*remote) Expands(string)    {}
func (*remote) Finds(string) bool { return true }

// Getenv takes every variable there for set.
func (*remote) Getenv(name string) (string, bool) {
	if name == "HOME" {
		return remoteHome, true
	}
	return "/" + name + remoteValue, name != "CDPATH"
}
