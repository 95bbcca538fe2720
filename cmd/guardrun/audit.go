package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/state/audit"
)

const followInterval = 200 * time.Millisecond

func auditCommand(caller *pipeline.Caller) *cli.Command {
	return &cli.Command{
		Name:      "audit",
		Usage:     "show what was decided, answered and blocked",
		UsageText: "guardrun audit [--json] [--session ID] [--follow]\nguardrun audit rm SESSION",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "json", Usage: "print a JSON object for each record", DisableDefaultText: true},
			&cli.StringFlag{Name: "session", Usage: "show only the session `ID`"},
			&cli.BoolFlag{Name: "follow", Usage: "go on showing records as they are written", DisableDefaultText: true},
		},
		Action: func(c *cli.Context) error { return showAudit(c, caller) },
		Subcommands: []*cli.Command{{
			Name:      "rm",
			Usage:     "delete the trail of a session",
			UsageText: "guardrun audit rm SESSION",
			Action: func(c *cli.Context) error {
				if caller != nil {
					return exit.With(exit.Refused, errors.New("refused: no command can delete a trail"))
				}
				if c.NArg() != 1 || c.Args().First() == "" {
					return usageError(c, errors.New("audit rm takes one session"), false)
				}
				id, err := namedSession(c.Args().First(), nil)
				if err != nil {
					return err
				}
				return audit.Remove(id)
			},
		}},
	}
}

func showAudit(c *cli.Context, caller *pipeline.Caller) error {
	if c.NArg() > 0 {
		return usageError(c, fmt.Errorf("audit does not take the argument %q", c.Args().First()), false)
	}
	follow := c.Bool("follow")
	only, err := namedSession(readOptions(c).Text("session"), caller)
	if err != nil {
		return err
	}
	if caller != nil {
		if only = cmp.Or(only, caller.Session); only != caller.Session {
			return exit.With(exit.Refused, errors.New("refused: a command sees only the trail of its own session"))
		}
	}
	if only != "" && !follow {
		if err := audit.Check(only); err != nil {
			return err
		}
	}
	format := func(r audit.Record) string { return string(r.Line()) }
	if !c.Bool("json") {
		width, _, _ := term.GetSize(int(os.Stdout.Fd()))
		format = audit.NewTable(cmp.Or(max(width, 0), 80)).Rows
	}
	reader := audit.NewReader(only)
	for {
		printed, err := printRecords(reader, format)
		if err != nil {
			return err
		}
		if !follow {
			if !printed && !c.Bool("json") {
				notice.Say("nothing has been recorded yet", "")
			}
			return nil
		}
		time.Sleep(followInterval)
	}
}

func printRecords(reader *audit.Reader, format func(audit.Record) string) (printed bool, err error) {
	out, changed := bufio.NewWriter(os.Stdout), changesByDecision()
	for record, err := range audit.WithEnds(reader.Next()) {
		switch {
		case errors.Is(err, audit.ErrDamaged):
			notice.Warn(err)
		case err != nil:
			return printed, errors.Join(err, out.Flush())
		default:
			if printed = true; record.Kind == audit.KindDecision {
				record.Changed = changed(record.ID)
			}
			if _, err := out.WriteString(format(record)); err != nil {
				return printed, err
			}
		}
	}
	return printed, out.Flush()
}
