package main

import (
	"errors"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/review"
)

func sessionsCommand(caller *pipeline.Caller) *cli.Command {
	return &cli.Command{
		Name:        "sessions",
		Usage:       "list the sessions of all projects, the latest last",
		UsageText:   "guardrun sessions [--json]",
		Description: "Wherever a session is named, last stands for the latest.",
		Flags:       []cli.Flag{switchFlag("json", "print a JSON object for each session")},
		Action: func(c *cli.Context) error {
			if err := countArguments(c, 0, 0); err != nil {
				return err
			}
			sessions, err := listSessions(c, caller)
			switch {
			case c.Bool("json"):
				return errors.Join(err, review.WriteJSON(os.Stdout, sessions))
			case len(sessions) > 0:
				return errors.Join(err, review.WriteTable(os.Stdout, sessions))
			case err == nil:
				notice.Say("there is no session yet", "guardrun launch -- AGENT starts one")
			}
			return err
		},
	}
}

func reviewCommand(caller *pipeline.Caller) *cli.Command {
	return &cli.Command{
		Name:      "review",
		Usage:     "go through a session's steps and their diffs, and undo some",
		UsageText: "guardrun review [SESSION]",
		Description: `Without SESSION it shows the latest. At a terminal it is one screen, on which ? lists
the keys. Elsewhere it prints the same as Markdown.`,
		Action: func(c *cli.Context) error {
			if err := countArguments(c, 0, 1); err != nil {
				return err
			}
			if c.NArg() == 1 && c.Args().First() == "" {
				return usageError(c, errors.New("an argument is empty"), false)
			}
			return showReview(c, caller)
		},
	}
}
