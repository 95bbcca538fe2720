package main

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/hook"
	"github.com/guardrun/guardrun/internal/mcp"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/sandbox"
)

func mcpCommand() *cli.Command {
	return &cli.Command{
		Name:      "mcp",
		Usage:     "run an MCP server in the sandbox, and keep what each call changes",
		ArgsUsage: "-- SERVER [ARG...]",
		Description: `Put it before the command of a stdio server in an agent's settings; launch does so
itself. Each call is judged as mcp__NAME__TOOL, unless guardrun's hook has judged
it, and has an entry of its own in guardrun changes.`,
		Flags: append(optionFlags(),
			&cli.StringFlag{Name: "name", Usage: "the server's `NAME` in rules and grants (default: after its program)"},
			&cli.StringSliceFlag{Name: "env", Usage: "give it the secret in the variable `NAME`"},
		),
		Action: func(c *cli.Context) error {
			switch {
			case c.NArg() == 0:
				return hint.Wrap(errors.New("mcp needs a server"), "for example: guardrun mcp --name files -- mcp-server-filesystem .")
			case sandbox.Confined():
				return pipeline.RunProgram(readOptions(c), c.Args().Slice(), served)
			}
			return mcp.Run(readOptions(c), launchdir.Of(os.Args[0]), agent.NewServer(c.String("name"), c.Args().Slice(), c.StringSlice("env")))
		},
	}
}

// withoutPrefix returns a shell's arguments, with the line that a launch's prefix would get.
func withoutPrefix(argv0 string, args []string) []string {
	last := len(args) - 1
	if last < 1 || args[0] != "-c" || !strings.Contains(args[last], launchdir.PrefixName) {
		return args
	}
	return append(slices.Clone(args[:last]), agent.WithoutPrefix(launchdir.Of(argv0), args[last]))
}

// runHelper runs the line of a shell's arguments if it is a hook or a server of a launched agent.
func runHelper(argv0 string, args []string) (handled bool, err error) {
	f := launchdir.Of(argv0)
	if f == "" || len(args) != 2 || args[0] != "-c" || sandbox.Confined() {
		return false, nil
	}
	switch h, ok := agent.Launched(f).HelperOf(f, args[1], launchdir.IsHelper(argv0)); {
	case !ok:
		return false, nil
	case h.IsServer():
		return true, mcp.Run(nil, f, h)
	default:
		return true, hook.RunUsers(f, h)
	}
}
