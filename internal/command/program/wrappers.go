package program

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

// builtins are the shell's own. Package shell follows what they do to its state.
var builtins = []entry{
	{
		names: `cd pushd popd dirs pwd echo printf test [ true false : exit return break continue shift shopt unset unalias
			alias read mapfile readarray getopts wait jobs times type umask ulimit let disown help caller setopt unsetopt
			local readonly`,
		class: Neutral, builtin: true, ordered: true, read: func(c *call) {
			if shell.Listed("mapfile readarray", c.Name) && c.has("-C") || c.Name == "jobs" && c.has("-x") {
				c.steer()
			}
			checkSubscripts(c)
		},
	},
	{names: "export declare typeset set", class: Neutral, builtin: true, ordered: true, read: func(c *call) {
		checkSubscripts(c)
		c.Reveals = len(c.args) == 0 || c.Name != "set" && (len(c.operands) == 0 || c.has("-p"))
	}},
	{names: "hash compgen", class: Neutral, builtin: true, runs: "-p -C -F -W"},
	{names: "eval trap", class: Neutral, builtin: true, ordered: true, read: func(c *call) {
		if shell.Join(c.args).Unknown {
			c.raise(Unknown, "it runs text that is known only at run time")
		}
	}},
	{names: "source .", builtin: true, ordered: true, read: func(c *call) {
		if len(c.operands) > 0 {
			c.add(Source, c.operands[0])
			c.judgeScript(c.operands[0], c.from(1))
		}
	}},
	{names: "builtin noglob nocorrect", class: Neutral, builtin: true, ordered: true, read: runsOperands},
	{names: "exec", class: Neutral, builtin: true, ordered: true, values: "-a", read: runsOperands},
	{names: "command", class: Neutral, builtin: true, ordered: true, read: func(c *call) {
		if !c.has("-v -V") {
			runsOperands(c)
		}
	}},
	{names: "kill", builtin: true, busy: true, read: readKill},
}

// wrappers run the command that their operands spell.
var wrappers = []entry{
	{names: "env", class: Neutral, ordered: true, values: "-u -C -S -P -a --unset --chdir --split-string --argv0", read: readEnv},
	{names: "timeout gtimeout", class: Neutral, ordered: true, values: "-k -s --kill-after --signal", read: runsAfterFirst},
	{names: "taskset chrt", class: Neutral, ordered: true, risky: "-p --pid", because: "it acts on another process", read: runsAfterFirst},
	{names: "nice", class: Neutral, ordered: true, values: "-n --adjustment", read: runsOperands},
	{names: "ionice", class: Neutral, ordered: true, values: "-c -n --class --classdata", risky: "-p -P -u", because: "it acts on another process", read: runsOperands},
	{names: "stdbuf", class: Neutral, ordered: true, values: "-i -o -e --input --output --error", read: runsOperands},
	{names: "time gtime", class: Neutral, ordered: true, values: "-f --format", writes: "-o --output", read: runsOperands},
	{names: "nohup setsid unbuffer chronic", class: Neutral, ordered: true, busy: true, read: runsOperands},
	{names: "caffeinate", class: Neutral, ordered: true, busy: true, values: "-t -w", read: runsOperands},
	{names: "busybox toybox", class: Neutral, ordered: true, read: runsOperands},
	{
		names: "strace ltrace valgrind xvfb-run ccache", class: Routine, ordered: true, values: "-e -s -p -n -P -E -u", writes: "-o",
		risky: "-p", because: "it attaches to another process", read: runsChanged,
	},
	{names: "cross-env", class: Neutral, ordered: true, busy: true, read: readEnv},
	{
		names: "sudo doas pkexec run0", class: Irreversible, why: "it runs a command as another user", ordered: true,
		values: "-u -g -h -p -C -r -t -T -U -R -D --user --group --host --prompt --chdir", read: readSudo,
	},
	{names: "su runuser", class: Irreversible, why: "it runs a command as another user", values: "-c -s -g -u --command --shell", read: func(c *call) {
		c.Privilege = Switches
		runsOption(c)
	}},
	{
		names: "chroot unshare nsenter", class: Risky, why: "it runs a command in other surroundings", ordered: true,
		values: "-t --target", read: func(c *call) {
			if c.Name == "chroot" {
				c.operands = c.from(1)
			}
			runsChanged(c)
		},
	},
	{names: "script", class: Unknown, why: "it records a terminal", values: "-c --command", operands: Write, read: runsOption},
	{names: "flock", class: Neutral, ordered: true, busy: true, values: "-w -E --timeout --conflict-exit-code", read: readFlock},
	{names: "watch", class: Neutral, ordered: true, values: "-n --interval", read: func(c *call) { c.script("sh", shell.Join(c.operands), nil) }},
	{
		names: "xargs gxargs", class: Neutral, ordered: true, busy: true, reads: "-a --arg-file", read: readXargs,
		values: "-d -E -I -J -L -n -P -s --delimiter --max-args --max-procs --max-chars",
	},
	{
		names: "parallel", class: Routine, ordered: true, reads: "-a --arg-file", writes: "--joblog --results", read: readParallel,
		values: "-j -n -N -I -d -S --jobs --max-args --delimiter --colsep --timeout --halt --delay --sshlogin", risky: "-S --sshlogin", because: "it works on another machine",
	},
	{names: "bash sh zsh dash ash ksh mksh rbash", read: readShell},
	{
		names: "guardrun", read: readGuardrun,
		values: "-c -o -O --mode --workspace-mode --project --write --ask --session --shell --level --network --allow-host --read --timeout --scope --tool",
	},
}

func checkSubscripts(c *call) {
	if c.Name != "echo" && (c.Name != "printf" || c.has("-v")) && slices.ContainsFunc(c.args, shell.Word.HidesCode) {
		c.raise(Unknown, "bash may run the command in its subscript")
	}
}

func runsOperands(c *call) { c.start(Inner{Words: c.operands, Same: true}) }

func runsAfterFirst(c *call) { c.start(Inner{Words: c.from(1), Same: true}) }

func runsChanged(c *call) { c.start(Inner{Words: c.operands}) }

func runsOption(c *call) {
	for _, text := range c.valuesOf("-c --command") {
		c.script("sh", text, nil)
	}
}

// assignments splits NAME=value words from the command after them.
func assignments(words []shell.Word) (env, command []shell.Word) {
	for len(words) > 0 && (words[0].Value == "-" || strings.IndexByte(words[0].Value, '=') > 0 && !strings.HasPrefix(words[0].Value, "$")) {
		env, words = append(env, words[0]), words[1:]
	}
	return env, words
}

func readEnv(c *call) {
	env, command := assignments(c.operands)
	for _, text := range c.valuesOf("-S --split-string") {
		c.script("sh", shell.Join(append([]shell.Word{text}, c.operands...)), nil)
		command = nil
	}
	if c.has("-P") {
		c.steer()
	}
	dir := c.valuesOf("-C --chdir")
	c.Reveals = len(command) == 0
	c.start(Inner{Words: command, Env: append(c.valuesOf("-u --unset"), env...), Dir: dir, Same: len(dir) == 0})
}

func readSudo(c *call) {
	c.Privilege = Switches
	env, command := assignments(c.operands)
	if c.has("-e --edit") {
		c.add(Modify, command...)
		return
	}
	c.start(Inner{Words: command, Env: env, Dir: c.valuesOf("-D --chdir")})
}

func readFlock(c *call) {
	if len(c.operands) < 2 {
		return
	}
	if c.add(Work, c.operands[0]); shell.Listed("-c --command", c.operand(1)) {
		c.script("sh", shell.Join(c.from(2)), nil)
	} else {
		runsAfterFirst(c)
	}
}

// item stands for the arguments that arrive at run time.
func item() shell.Word { return shell.Word{Value: "${item}", Unknown: true} }

const maxItems = 100

func readXargs(c *call) {
	if len(c.operands) == 0 {
		c.raise(Reader, "")
		return
	}
	var known []shell.Word
	if c.input != nil && !c.input.Unknown && len(c.operands) < maxItems {
		whole := c.has("-0 --null")
		fields := strings.FieldsFunc(c.input.Value, func(c rune) bool { return c == 0 || c <= ' ' && !whole })
		known = shell.Words(fields[:min(len(fields), maxItems)]...)
	}
	arriving := item()
	if c.input != nil && !c.has("-a --arg-file -d --delimiter") {
		if _, ok := c.input.PortOwners(); ok {
			arriving = *c.input
		}
	}
	marks := c.valuesOf("-I -J -i --replace")
	if len(marks) > 0 {
		for _, one := range append(known, arriving) {
			c.start(Inner{Words: fill(c.operands, cmp.Or(marks[0].Value, "{}"), one), Fed: true})
		}
		return
	}
	// The first item may be a mode or a script, and only the second a file.
	c.start(Inner{Words: slices.Concat(c.operands, []shell.Word{arriving, arriving}), Fed: true})
	if len(known) > 0 {
		c.start(Inner{Words: slices.Concat(c.operands, known, []shell.Word{item()}), Fed: true})
	}
}

// readParallel joins the command into text for a shell, as GNU parallel does.
func readParallel(c *call) {
	end := slices.IndexFunc(c.operands, func(w shell.Word) bool { return strings.HasPrefix(w.Value, ":::") })
	if end < 0 {
		end = len(c.operands)
	}
	items := slices.DeleteFunc(slices.Clone(c.from(end+1)), func(w shell.Word) bool { return strings.HasPrefix(w.Value, ":::") })
	if end == 0 {
		c.raise(Unknown, "it runs commands that arrive at run time")
		for _, text := range items {
			c.script("sh", text, nil)
		}
		return
	}
	if command := c.operands[:end]; c.has("-q --quote") {
		for _, one := range append(items[:min(len(items), maxItems)], item()) {
			c.start(Inner{Words: append(fill(command, "{}", one), item(), item())})
		}
		return
	}
	text := shell.Join(c.operands[:end])
	marks := strings.NewReplacer("{}", `"$@"`, "{.}", `"$@"`, "{/}", `"$@"`, "{//}", `"$@"`, "{/.}", `"$@"`, "{1}", `"$@"`, "{2}", `"$@"`)
	if filled := marks.Replace(text.Value); filled != text.Value {
		text.Value = filled
	} else {
		text.Value += ` "$@"`
	}
	c.script("sh", text, append(shell.Words("sh"), item(), item()))
	c.script("sh", text, slices.Concat(shell.Words("sh"), items, []shell.Word{item()}))
}

func readShell(c *call) {
	args, flags := c.args, ""
	for len(args) > 0 && shell.Listed("-* +*", args[0].Value) {
		flag := args[0].Value
		if args = args[1:]; flag == "-" || flag == "--" {
			break
		}
		values := strings.Count(strings.ToLower(flag), "o")
		if strings.HasPrefix(flag, "--") {
			if values = 0; shell.Listed("--rcfile --init-file", flag) {
				values = 1
				c.steer()
			}
		} else if flag[0] == '-' && len(flags) < maxBundle {
			flags += flag
		}
		args = args[min(values, len(args)):]
	}
	name := c.Name
	if !shell.Listed("bash zsh", name) {
		name = "sh"
	}
	switch c.Busy = true; {
	case strings.Contains(flags, "c") && len(args) > 0:
		c.script(name, args[0], args[1:])
	case len(args) > 0 && !strings.Contains(flags, "s") && args[0].Value != "/dev/stdin":
		if strings.Contains(flags, "n") && !strings.Contains(flags, "i") {
			c.raise(Reader, "")
			c.add(Read, args[0])
		} else {
			c.runScript(args[0], args[1:])
		}
	case c.input != nil:
		c.script(name, *c.input, slices.Concat(shell.Words(name), args))
	default:
		c.raise(Unknown, "it is a shell that reads its commands at run time")
		c.RunsInput = true
	}
}

// NeedsRecords reports whether a subcommand of guardrun uses records that the sandbox hides.
func NeedsRecords(subcommand string) bool {
	return shell.Listed("changes diff undo audit sessions review", subcommand)
}

func readGuardrun(c *call) {
	first, second := c.operand(0), c.operand(1)
	if c.dashes == 0 || c.has("-c") && first != "check" {
		first = ""
	}
	switch c.Busy = true; {
	case first != "" && first != "launch" && c.has("-h --help"):
		c.raise(Reader, "")
	case shell.Listed("trust approve allow", first), first == "changes" && second == "forget", first == "mode" && second != "", first == "audit" && second == "rm",
		first == "rules" && shell.Listed("add remove import", second):
		c.deny("it changes guardrun's own permissions or records", "only a person may do that; ask them to run it in their own terminal")
	case first == "undo" && c.has("-n --dry-run"):
		c.raise(Reader, "")
	case first == "undo":
		if c.add(Modify, shell.Word{Value: "."}); c.has("-f --force") || slices.ContainsFunc(c.args, shell.Word.Vague) {
			c.raise(Risky, "it may replace changes that were made since")
		}
	case first == "jobs" && (c.has("--kill -k") || slices.ContainsFunc(c.args, shell.Word.Vague)):
		readKillJobs(c)
	case shell.Listed("check mode audit rules help changes diff jobs sessions review", first), first == "config" && second == "show":
		c.raise(Reader, "")
	default:
		c.raise(Unknown, "it starts guardrun again")
		if runsOption(c); c.dashes >= 0 {
			c.start(Inner{Words: c.from(c.dashes)})
		}
	}
}

// readKillJobs reads guardrun jobs --kill, which without a pid ends its own session's jobs.
func readKillJobs(c *call) {
	c.raise(Routine, "it ends at most a job of this project")
	for _, target := range c.operands[1:] {
		if pid, err := strconv.Atoi(target.Value); err == nil && !target.Unknown {
			c.Signals = append(c.Signals, Target{Pid: pid})
		} else {
			signalsPrinted(c, target)
		}
	}
}

func readKill(c *call) {
	targets := c.args
	if len(targets) > 0 && shell.Listed("-l -L --list", targets[0].Value) {
		c.raise(Reader, "")
		return
	}
	signal := ""
	switch {
	case len(targets) > 2 && shell.Listed("-s -n --signal", targets[0].Value):
		signal, targets = targets[1].Value, targets[2:]
	case len(targets) > 1 && strings.HasPrefix(targets[0].Value, "-"):
		signal, targets = targets[0].Value[1:], targets[1:]
	}
	c.raise(Routine, "it signals at most a job of this project")
	if c.exact = true; len(targets) > 1 && targets[0].Value == "--" {
		targets = targets[1:]
	}
	for _, target := range targets {
		switch pid, err := strconv.Atoi(target.Value); {
		case signal == "0", target.Value == "--", target.Sample, strings.HasPrefix(target.Value, "%"):
			// A probe, or a job of the line's own such as $!.
		case target.Value == "-1":
			c.deny("it would signal every process of yours", "name the process: kill PID")
		case err == nil && pid != 0 && !target.Unknown:
			c.Signals = append(c.Signals, Target{Pid: max(pid, -pid)})
		default:
			signalsPrinted(c, target)
		}
	}
}
