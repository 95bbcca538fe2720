package main

import (
	"slices"

	"github.com/urfave/cli/v2"
)

// options are guardrun's own options, as they were given on the command line.
// Their variables are read by load.
type options struct {
	Mode, Workspace, Ask, Shell, Level, Network string
	Write, AllowHosts                           []string
	Automagic                                   *bool

	Project string
	Session string
	Trust   *bool
}

// An option is bound to one field: text, list or toggle.
type option struct {
	name   string
	usage  string // the word in backquotes stands for the value
	text   *string
	list   *[]string
	toggle **bool
}

// table lists the options, bound to the fields of o.
func (o *options) table() []option {
	return []option{
		{name: "mode", text: &o.Mode, usage: "what runs without a question: `MODE` is plan, default, acceptEdits, auto or bypass"},
		{name: "workspace-mode", text: &o.Workspace, usage: "what is writable: `MODE` is read-only, workspace-write or full-access"},
		{name: "project", text: &o.Project, usage: "take `DIR` as the project, not the work tree around the current folder"},
		{name: "write", list: &o.Write, usage: "make `DIR` writable too"},
		{name: "trust", toggle: &o.Trust, usage: "trust the project"},
		{name: "automagic", toggle: &o.Automagic, usage: "answer every question with \"approve once\""},
		{name: "ask", text: &o.Ask, usage: "who is asked: `WHO` is auto, terminal, console or never"},
		{name: "session", text: &o.Session, usage: "the `ID` of the session, for approvals and the audit trail"},
		{name: "shell", text: &o.Shell, usage: "the `PATH` of the real shell"},
		{name: "level", text: &o.Level, usage: "the Linux sandbox: `LEVEL` is auto, supervised or landlock"},
		{name: "network", text: &o.Network, usage: "what can be reached: `MODE` is open, local or off"},
		{name: "allow-host", list: &o.AllowHosts, usage: "allow `HOST` and loopback, and no other host"},
	}
}

// optionFlags returns the options as flags for a subcommand.
func optionFlags() []cli.Flag {
	var flags []cli.Flag
	for _, opt := range new(options).table() {
		switch {
		case opt.text != nil:
			flags = append(flags, &cli.StringFlag{Name: opt.name, Usage: opt.usage})
		case opt.list != nil:
			flags = append(flags, &cli.StringSliceFlag{Name: opt.name, Usage: opt.usage, KeepSpace: true})
		default:
			flags = append(flags, &cli.BoolFlag{Name: opt.name, Usage: opt.usage, DisableDefaultText: true})
		}
	}
	return flags
}

// readOptions collects the options given before and after a subcommand's name.
func readOptions(c *cli.Context) options {
	var o options
	for _, level := range slices.Backward(c.Lineage()) {
		if level.Command == nil {
			continue
		}
		given := level.LocalFlagNames()
		for _, opt := range o.table() {
			switch {
			case !slices.Contains(given, opt.name):
			case opt.text != nil:
				*opt.text = level.String(opt.name)
			case opt.list != nil:
				*opt.list = append(*opt.list, level.StringSlice(opt.name)...)
			default:
				*opt.toggle = new(level.Bool(opt.name))
			}
		}
	}
	return o
}
