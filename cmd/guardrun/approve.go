package main

import (
	"errors"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/internal/approval"
)

func approveCommand() *cli.Command {
	return &cli.Command{
		Name:      "approve",
		Usage:     "answer requests as they come, or allow a refused command once",
		UsageText: "guardrun approve [ID]",
		Description: `Alone, this is the console: leave it running in a second terminal, and the
commands of every project ask there. With the ID from a refusal, it lets that
same command run once in that project, within an hour. With the ID of a scope,
act_..., it allows that kind of act at that destination for the session.`,
		Action: func(c *cli.Context) error {
			switch c.NArg() {
			case 0:
				return approval.Console()
			case 1:
				return approval.Approve(c.Args().First(), os.Stdout)
			}
			return usageError(c, errors.New("approve takes one id at a time"), false)
		},
	}
}
