//go:build unix

package main

import (
	"cmp"
	"errors"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/review"
	"github.com/guardrun/guardrun/internal/review/screen"
	"github.com/guardrun/guardrun/internal/setting"
)

func reviewSource(c *cli.Context, caller *pipeline.Caller) (review.Source, error) {
	s, j, err := openJournal(c, caller)
	if err != nil {
		return review.Source{}, err
	}
	return review.Source{Journal: j, Open: otherJournal(j), Session: s.Session, Decide: s.DecideUndo}, nil
}

func listSessions(c *cli.Context, caller *pipeline.Caller) ([]review.Summary, error) {
	source, err := reviewSource(c, caller)
	if err != nil {
		return nil, err
	}
	if caller == nil {
		return source.List()
	}
	own, err := source.Load(caller.Session)
	if err != nil {
		return nil, err
	}
	return []review.Summary{own.Summary}, nil
}

func showReview(c *cli.Context, caller *pipeline.Caller) error {
	source, err := reviewSource(c, caller)
	if err != nil {
		return err
	}
	id, err := namedSession(cmp.Or(c.Args().First(), readOptions(c).Text("session"), pipeline.LastSession), caller)
	if err != nil {
		return err
	}
	if caller != nil && id != caller.Session {
		return exit.With(exit.Refused, errors.New("refused: a command sees only its own session"))
	}
	session, err := source.Load(id)
	if err != nil {
		return err
	}
	if caller != nil { // which gets no screen, as its keys would undo without the gate
		return session.WriteMarkdown(os.Stdout, func(string) func(string) bool { return caller.HiddenFromCommands })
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
