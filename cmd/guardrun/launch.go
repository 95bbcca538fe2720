package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/launch"
)

func launchCommand() *cli.Command {
	return &cli.Command{
		Name:      "launch",
		Usage:     "start an agent whose commands go through guardrun",
		ArgsUsage: "-- AGENT [ARG...]",
		Description: "Knows " + agentNames(func(p agent.Profile) bool { return p.Programs != "" }) + `. Any other program gets
guardrun as its SHELL and as the first bash on PATH. The project, the mode, the
session and the other options hold for every command of the agent's.

The agent's own sandbox, if stricter, and its --add-dir carry over, and a resumed
conversation continues its session. At the end come the changes, with the commands
to review and undo them, the questions and refusals, and the jobs still running.`,
		Flags: append(optionFlags(),
			&cli.BoolFlag{Name: "kill-jobs", Usage: "at the end, end what the session left running, without asking", DisableDefaultText: true}),
		Action: func(c *cli.Context) error {
			if c.NArg() == 0 {
				return hint.Wrap(errors.New("launch needs an agent"), "for example: guardrun launch -- claude")
			}
			return launch.Run(readOptions(c), c.Args().Slice(), c.Bool("kill-jobs"))
		},
	}
}
