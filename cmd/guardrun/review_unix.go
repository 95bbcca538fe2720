//go:build unix

package main

import (
	"cmp"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/review"
	"github.com/guardrun/guardrun/internal/review/screen"
	"github.com/guardrun/guardrun/internal/setting"
)

func reviewSource(c *cli.Context) (review.Source, error) {
	s, j, err := openJournal(c, nil)
	if err != nil {
		return review.Source{}, err
	}
	return review.Source{Journal: j, Open: otherJournal(j), Session: s.Session, Decide: s.DecideUndo}, nil
}

func listSessions(c *cli.Context) ([]review.Summary, error) {
	source, err := reviewSource(c)
	if err != nil {
		return nil, err
	}
	return source.List()
}

func showReview(c *cli.Context) error {
	source, err := reviewSource(c)
	if err != nil {
		return err
	}
	id, err := namedSession(cmp.Or(c.Args().First(), readOptions(c).Text("session"), pipeline.LastSession), nil)
	if err != nil {
		return err
	}
	session, err := source.Load(id)
	if err != nil {
		return err
	}
	if screen.Available() {
		return screen.Run(session)
	}
	return session.WriteMarkdown(os.Stdout, func(project string) func(string) bool {
		s, err := pipeline.LoadIn(project, setting.Given{}.With("project", project).With("session", session.ID))
		if err != nil {
			return func(string) bool { return true } // nothing says what may be shown
		}
		return s.HiddenFromCommands
	})
}
