package program

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/shell"
)

// launchers run another command after some words of their own, and are not the shell's
// everyday wrappers.
var launchers = []entry{
	{names: "rtk", class: Neutral, ordered: true, busy: true, read: readRtk},
	{names: "numactl", class: Neutral, ordered: true, values: "-N -m -C -i -p", read: runsOperands},
	{names: "prlimit", class: Neutral, ordered: true, risky: "-p --pid", because: "it acts on another process", read: runsOperands},
	{names: "systemd-inhibit", class: Routine, ordered: true, values: "--what --who --why --mode", read: runsChanged},
	{names: "fakeroot eatmydata rlwrap dbus-run-session proxychains proxychains4 torsocks tsocks", class: Routine, ordered: true, values: "-f -H -P", read: runsChanged},
	{names: "faketime", class: Routine, ordered: true, read: func(c *call) { c.start(Inner{Words: c.from(1)}) }},
	{names: "sshpass", class: Routine, ordered: true, values: "-p -d -P", reads: "-f", read: runsChanged},
	{names: "entr", class: Routine, ordered: true, read: func(c *call) {
		if c.has("-s") {
			c.script("sh", shell.Join(c.operands), nil)
		} else {
			runsChanged(c)
		}
	}},
}

// readRtk reads a filter of output, whose verbs are mostly the programs that it runs.
func readRtk(c *call) {
	as := func(name string) { c.start(Inner{Words: slices.Concat(shell.Words(name), c.from(1)), Same: true}) }
	switch verb := c.operand(0); {
	case verb == "" || shell.Listed("gain discover session help", verb):
		c.raise(Routine, looksUp)
	case verb == "proxy":
		c.start(Inner{Words: c.from(1), Same: true})
	case shell.Listed("err test summary run", verb):
		c.script("sh", shell.Join(slices.DeleteFunc(slices.Clone(c.from(1)), func(w shell.Word) bool { return w.Value == "-c" })), nil)
	case shell.Listed("read smart json log deps", verb):
		c.apply(&entry{class: Reader, values: "-l -m -d --level --max-lines --tail-lines --depth", operands: Read}, c.from(1))
	case verb == "env":
		c.Reveals = true
	case verb == "lint":
		as("eslint")
	case shell.Listed("init config hook trust", verb):
		c.raise(Unknown, unknownVerb)
	default:
		c.start(Inner{Words: c.operands, Same: true})
	}
}

// outwardClients have names that an argument is unlikely to have by chance.
const outwardClients = "git gh glab npm pnpm yarn cargo twine docker podman kubectl helm terraform tofu pulumi aws gcloud az flyctl heroku vercel wrangler modal ssh scp rsync psql mysql"

// looksInside asks about an unknown program whose arguments spell an irreversible command, as
// those of any wrapper do. That is a guess, so nothing is refused at execve for it.
func (c *call) looksInside() {
	const maxLead = 16
	if slices.ContainsFunc(c.words, func(w shell.Word) bool { return shell.Listed("--push --publish", w.Value) }) {
		c.raise(Risky, "one of its options makes it push or publish")
	}
	for i, word := range c.words[1:min(len(c.words), maxLead)] {
		inner := c.words[1+i:]
		if strings.Contains(word.Value, " ") {
			inner = shell.Words(strings.Fields(word.Value[:min(len(word.Value), 200)])...)
		}
		if len(inner) < 2 || inner[0].Unknown || !shell.Listed(outwardClients, inner[0].Value) {
			continue
		}
		// Only a verb that a table lists tells a command from a list of names.
		use := Describe(inner, nil)
		isCommand := c.words[i].Value == "--" || shell.Listed(actingVerbs, inner[1].Value) || len(inner) > 2 && shell.Listed(actingVerbs, inner[2].Value) ||
			shell.Listed("ssh scp rsync psql mysql", use.Name) && strings.ContainsAny(shell.Join(inner[1:]).Value, "@:")
		if why := use.Irreversible(); why != "" && isCommand && (use.Aim == nil || use.Aim.Kind != vocab.ActInspect) {
			c.raise(Risky, "it may run "+use.Name+", and "+why)
		}
		return
	}
}

const actingVerbs = "push publish upload merge create delete rm apply destroy deploy up down run exec install upgrade uninstall sync cp comment close"
