package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/setting"
)

func configCommand() *cli.Command {
	return &cli.Command{
		Name:   "config",
		Usage:  "show the settings in force, or start a settings file",
		Action: needSubcommand,
		Subcommands: []*cli.Command{
			{
				Name: "show", Usage: "print each value with its origin, and what waits for guardrun trust",
				Flags: optionFlags(), Action: showConfig,
			},
			{
				Name: "init", Usage: "write a settings file with every key as a comment",
				Flags: append(someOptionFlags("project"),
					scopeFlag("which file: `SCOPE` is project (the default in one), local or user (the default elsewhere)")),
				Action: initConfig,
			},
		},
	}
}

func showConfig(c *cli.Context) error {
	values, place, err := explainSettings(c)
	if err != nil {
		return err
	}
	review, err := setting.Pending(place.Project, place.Repository)
	if err != nil {
		return err
	}
	standing := "trusted"
	switch {
	case place.Project == "":
		standing = "home and system folders are none"
	case !review.Trusted:
		standing = "not trusted"
	}
	fmt.Fprintf(c.App.Writer, "project: %s (%s)\nsession: %s\n\n", cmp.Or(display.Visible(place.Project), "none"), standing, place.Session)
	printValues(c.App.Writer, slices.DeleteFunc(values, func(v config.Value) bool { return v.Waiting }))
	if len(review.Changes) > 0 {
		fmt.Fprintln(c.App.Writer, "\nwaiting for guardrun trust:")
	}
	for _, change := range review.Changes {
		fmt.Fprintln(c.App.Writer, change)
	}
	return nil
}

func explainSettings(c *cli.Context) ([]config.Value, setting.Place, error) {
	if err := countArguments(c, 0, 0); err != nil {
		return nil, setting.Place{}, err
	}
	return explainWith(readOptions(c))
}

func explainWith(o setting.Given) ([]config.Value, setting.Place, error) {
	s, err := pipeline.Locate(o)
	if err != nil {
		return nil, setting.Place{}, err
	}
	values, err := config.Explain(s.Sources)
	return values, s.Place(), err
}

// printValues prints a table. One long value does not widen the other rows.
func printValues(w io.Writer, values []config.Value) {
	const widest = 36
	keyWidth, textWidth := 0, 0
	for i, v := range values {
		values[i].Text = cmp.Or(display.Visible(v.Text), "(none)")
		keyWidth = max(keyWidth, len(v.Key))
		if width := display.Width(values[i].Text); width <= widest {
			textWidth = max(textWidth, width)
		}
	}
	for _, v := range values {
		if v.Waiting {
			v.Origin += " (waits for guardrun trust)"
		}
		padding := strings.Repeat(" ", max(textWidth-display.Width(v.Text), 0))
		fmt.Fprintf(w, "%-*s  %s%s  %s\n", keyWidth, v.Key, v.Text, padding, display.Visible(v.Origin))
	}
}

func initConfig(c *cli.Context) error {
	if err := countArguments(c, 0, 0); err != nil {
		return err
	}
	place, err := placeOf(readOptions(c))
	if err != nil {
		return err
	}
	scope := chosenScope(c, setting.Project)
	if place.Project == "" {
		scope = chosenScope(c, setting.User)
	}
	if !slices.Contains([]setting.Scope{setting.Project, setting.Local, setting.User}, scope) {
		return usageError(c, fmt.Errorf("scope %q is not one of project, local, user", scope), false)
	}
	if err := place.Create(scope, setting.Template); err != nil {
		return err
	}
	fmt.Fprintln(c.App.Writer, "wrote", describeScope(place, scope))
	return nil
}
