package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/state/running"
)

func modeCommand() *cli.Command {
	return &cli.Command{
		Name:      "mode",
		Usage:     "print the mode, or change it for one session",
		ArgsUsage: "[MODE]",
		Description: `MODE is plan, default, acceptEdits, auto, reversible or bypass. It holds from the session's
next command on, and overrides GUARDRUN_MODE and the settings files.

Without --session it is for this terminal's commands in the project and for the
agent that works there. If several do, it lists their sessions and changes none.`,
		Flags: someOptionFlags("project", "session"),
		Action: func(c *cli.Context) error {
			if err := countArguments(c, 0, 1); err != nil {
				return err
			}
			if c.Args().Present() {
				return setMode(c)
			}
			return printMode(c)
		},
	}
}

func printMode(c *cli.Context) error {
	o := readOptions(c)
	values, place, err := explainWith(o)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(values, func(v config.Value) bool { return v.Key == "mode" && !v.Waiting })
	fmt.Fprintln(c.App.Writer, values[i].Text)
	if others := otherSessions(o, place); len(others) > 0 {
		notice.Say("that is for this terminal; also at work here: "+strings.Join(others, ", "), "guardrun mode --session "+others[0])
	}
	return nil
}

func setMode(c *cli.Context) error {
	o := readOptions(c)
	place, err := placeOf(o)
	if err != nil {
		return err
	}
	mode, err := setting.Lookup("mode").Normalize(c.Args().First())
	if err != nil {
		return fmt.Errorf("mode: %w", err)
	}
	others := otherSessions(o, place)
	if len(others) > 1 {
		return hint.Wrap(
			fmt.Errorf("several sessions work in this project, the latest first: %s; this terminal's is %s", strings.Join(others, ", "), place.Session),
			fmt.Sprintf("name one: guardrun mode --session %s %s", others[0], mode))
	}
	for _, id := range append(others, place.Session) {
		if err := setting.SetMode(id, mode); err != nil {
			return err
		}
		fmt.Fprintln(c.App.Writer, "session", id, "is now in", mode, "mode")
	}
	if len(others) == 0 && !namesSession(o) {
		notice.Say("no agent's session was found in "+cmp.Or(display.Visible(place.Project), "this folder"),
			"for an agent, change into its project or add --session ID; guardrun audit shows the ids")
	}
	return nil
}

// namesSession reports whether an option or a variable has chosen the session.
func namesSession(o setting.Given) bool {
	return o.Text("session") != "" || agent.Calling()
}

// otherSessions returns none for a person who has named one.
func otherSessions(o setting.Given, place setting.Place) []string {
	if namesSession(o) {
		return nil
	}
	return running.Others(place.Project, place.Session)
}
