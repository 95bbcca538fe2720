package main

import (
	"errors"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/pipeline"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:  "check",
		Usage: "give the verdict on a command, and run nothing",
		UsageText: `guardrun check [OPTIONS] [--json] -c LINE [NAME [ARG...]]
guardrun check [OPTIONS] [--json] -- PROGRAM [ARG...]
guardrun check [OPTIONS] [--json] --tool NAME [ARG]
guardrun check [OPTIONS] --batch`,
		Description: "Exits 0 for allow, 1 for deny and 2 for ask. It stores nothing: --trust only\nassumes trust.",
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "c", Usage: "judge a shell `LINE`"},
			&cli.StringFlag{Name: "tool", Usage: "judge a call of the agent's tool `NAME`, such as Write"},
			&cli.BoolFlag{Name: "batch", Usage: `judge the "command" of each JSON line on stdin, and exit 0`, DisableDefaultText: true},
			&cli.BoolFlag{Name: "json", Usage: "print the verdict as a JSON object", DisableDefaultText: true},
		}, optionFlags()...),
		Action: check,
	}
}

func check(c *cli.Context) error {
	if err := checkUsage(c); err != nil {
		return usageError(c, err, true)
	}
	s, err := pipeline.Load(readOptions(c))
	if err != nil {
		return err
	}
	var call pipeline.Call
	switch {
	case c.Bool("batch"):
		return s.CheckBatch(os.Stdin, os.Stdout)
	case c.IsSet("c"):
		call.Line, call.Args = c.String("c"), c.Args().Slice()
	case c.IsSet("tool"):
		call.Uses = []protocol.Use{{Tool: c.String("tool"), Arg: c.Args().First()}}
	default:
		call.Argv = c.Args().Slice()
	}
	verdict := s.Judge(call).Verdict
	write := pipeline.WriteVerdict
	if c.Bool("json") {
		write = pipeline.WriteVerdictJSON
	}
	if err := write(os.Stdout, verdict); err != nil {
		return err
	}
	return exit.Status(slices.Index([]config.Behavior{config.Allow, config.Deny, config.Ask}, verdict.Behavior))
}

func checkUsage(c *cli.Context) error {
	forms := slices.DeleteFunc([]bool{c.IsSet("c"), c.IsSet("tool"), c.Bool("batch")}, func(given bool) bool { return !given })
	// The parent's arguments still hold the "--" that the flag parser drops.
	typed := c.Lineage()[1].Args().Slice()
	isProgram := c.NArg() > 0 && typed[len(typed)-c.NArg()-1] == "--"
	switch {
	case len(forms) > 1, len(forms) == 0 && !isProgram:
		return errors.New("check takes one of -c LINE, -- PROGRAM, --tool NAME and --batch")
	case c.Bool("batch") && c.NArg() > 0:
		return errors.New("--batch reads stdin, and takes no argument")
	case c.IsSet("tool") && (c.String("tool") == "" || c.NArg() > 1):
		return errors.New("--tool takes a name and at most one argument, after all options")
	}
	return nil
}
