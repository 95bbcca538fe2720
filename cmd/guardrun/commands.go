package main

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/spelling"
	"github.com/guardrun/guardrun/internal/setting"
)

// version is set by the linker in a release build.
var version string

// A subcommand is built only when it is needed, so that running a command does
// not pay for it.
type subcommand struct {
	name  string
	build func() *cli.Command
}

func subcommands() []subcommand {
	return []subcommand{
		{"launch", launchCommand},
		{"check", checkCommand},
		{"approve", approveCommand},
		{"allow", allowCommand},
		{"sessions", forPerson(sessionsCommand)},
		{"review", forPerson(reviewCommand)},
		{"changes", forPerson(changesCommand)},
		{"diff", forPerson(diffCommand)},
		{"undo", forPerson(undoCommand)},
		{"audit", forPerson(auditCommand)},
		{"jobs", forPerson(jobsCommand)},
		{"trust", trustCommand},
		{"untrust", untrustCommand},
		{"rules", rulesCommand},
		{"mode", modeCommand},
		{"config", configCommand},
		{"doctor", doctorCommand},
		{"hook", hookCommand},
		{"mcp", mcpCommand},
	}
}

func subcommandNames() []string {
	var names []string
	for _, sub := range subcommands() {
		names = append(names, sub.name)
	}
	return names
}

const seeHelp = "see guardrun --help"

// helpFor returns the hint for a word that guardrun does not know.
func helpFor(word string) string {
	known := subcommandNames()
	for key := range setting.Options() {
		known = append(known, "--"+key.Option)
	}
	word, _, _ = strings.Cut(word, "=")
	switch nearest, edits := spelling.Nearest(word, known...); {
	case nearest == word:
		return "guardrun's options and commands go before the shell's flags"
	case edits <= 2 && edits*2 < len(word):
		return "did you mean " + nearest + "? " + seeHelp
	default:
		return seeHelp
	}
}

func newApp() *cli.App {
	app := &cli.App{
		Name:     "guardrun",
		HelpName: "guardrun",
		Usage:    "a guard and a sandbox in front of an agent's shell commands",
		UsageText: `guardrun [OPTIONS] [SHELL FLAGS] -c LINE [NAME [ARG...]]
guardrun [OPTIONS] [SHELL FLAGS] [SCRIPT [ARG...]]
guardrun [OPTIONS] -- PROGRAM [ARG...]
guardrun [OPTIONS] COMMAND [ARG...]`,
		Description: `Every short flag belongs to the shell. Every option has a variable: GUARDRUN_MODE
for --mode, and so on. The exit status is the command's own, or 125 if guardrun
could not do its job, 126 if it refused, and 127 if the program was not found.`,
		// The library's own flags would also claim -h and -v, which are the shell's.
		HideHelp:    true,
		HideVersion: true,
		Flags: append(optionFlags(),
			&cli.BoolFlag{Name: "help", Usage: "show this help", DisableDefaultText: true},
			&cli.BoolFlag{Name: "version", Usage: "print the version", DisableDefaultText: true},
		),
		Action: func(c *cli.Context) error {
			if !c.Bool("version") {
				return cli.ShowAppHelp(c)
			}
			_, err := fmt.Println("guardrun version", versionText())
			return err
		},
		HideHelpCommand:           true,
		DisableSliceFlagSeparator: true,
		OnUsageError:              usageError,
		// Only main exits.
		ExitErrHandler: func(*cli.Context, error) {},
	}
	for _, sub := range subcommands() {
		app.Commands = append(app.Commands, sub.build())
	}
	standardize(app.Commands)
	return app
}

// standardize makes every command report a usage error in the same way, and
// take the word "help" as an argument like any other.
func standardize(commands []*cli.Command) {
	for _, command := range commands {
		command.HideHelpCommand = true
		if command.OnUsageError == nil {
			command.OnUsageError = usageError
		}
		standardize(command.Subcommands)
	}
}

// usageError is the error for arguments that a command does not take.
func usageError(c *cli.Context, err error, _ bool) error {
	return hint.Wrap(err, fmt.Sprintf("see %s --help", c.Command.HelpName))
}

// versionText falls back on the version that the go command recorded.
func versionText() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "unknown"
}

// countArguments refuses too few arguments or too many, such as an option that
// came after them.
func countArguments(c *cli.Context, least, most int) error {
	switch {
	case c.NArg() < least:
		return usageError(c, fmt.Errorf("%s needs %s", c.Command.HelpName, c.Command.ArgsUsage), false)
	case c.NArg() > most:
		return usageError(c, fmt.Errorf("unexpected argument %q; options go first, and text with spaces in quotes", c.Args().Get(most)), false)
	}
	return nil
}

// needSubcommand is the action of a command that does nothing by itself.
func needSubcommand(c *cli.Context) error {
	var names []string
	for _, sub := range c.Command.Subcommands {
		names = append(names, sub.Name)
	}
	return usageError(c, fmt.Errorf("%s needs one of %s", c.Command.HelpName, strings.Join(names, ", ")), false)
}
