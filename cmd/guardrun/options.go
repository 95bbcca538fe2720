package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/config"
)

// options are guardrun's own options, as they were given on the command line.
// Their variables are read by load.
type options struct {
	config.Options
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

// cutOptions reads the options at the start of args, and returns the rest. It
// takes what optionFlags takes, without the cost of building those.
func cutOptions(args []string) (options, []string, error) {
	var o options
	for len(args) > 0 && strings.HasPrefix(args[0], "--") {
		table := o.table()
		name, value, attached := strings.Cut(args[0][2:], "=")
		i := slices.IndexFunc(table, func(opt option) bool { return opt.name == name })
		if i < 0 {
			break
		}
		args = args[1:]
		switch {
		case attached:
		case table[i].toggle != nil:
			value = "true"
		case len(args) > 0:
			value, args = args[0], args[1:]
		}
		if err := table[i].set(value); err != nil {
			return options{}, nil, fmt.Errorf("--%s %w", name, err)
		}
	}
	return o, args, nil
}

func (opt option) set(value string) error {
	switch {
	case value == "":
		return errors.New("needs a value")
	case opt.text != nil:
		*opt.text = value
	case opt.list != nil:
		*opt.list = append(*opt.list, value)
	default:
		on, err := strconv.ParseBool(value)
		if err != nil {
			return fmt.Errorf("takes true or false, not %q", value)
		}
		*opt.toggle = &on
	}
	return nil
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
