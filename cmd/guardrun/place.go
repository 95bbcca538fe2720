package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/internal/setting"
)

// placeOf says whose settings a command is about, without reading them.
func placeOf(o options) (setting.Place, error) {
	s, err := locate(currentDir(), o)
	if err != nil {
		return setting.Place{}, err
	}
	return s.place(), nil
}

func (s *setup) place() setting.Place {
	return setting.Place{Project: s.Project.Dir, Repository: s.Project.Repository, Session: s.Session}
}

// someOptionFlags returns the flags of the named options.
func someOptionFlags(names ...string) []cli.Flag {
	return slices.DeleteFunc(optionFlags(), func(flag cli.Flag) bool { return !slices.Contains(names, flag.Names()[0]) })
}

func scopeFlag(usage string) cli.Flag {
	return &cli.StringFlag{Name: "scope", Usage: usage}
}

// countArguments refuses too few arguments or too many, such as an option that
// came after them.
func countArguments(c *cli.Context, least, most int) error {
	switch {
	case c.NArg() < least:
		return usageError(c, fmt.Errorf("%s needs %s", c.Command.HelpName, c.Command.ArgsUsage), false)
	case c.NArg() > most:
		return usageError(c, fmt.Errorf("unexpected argument %q; options go first, and text with spaces in quotes", c.Args().Get(most)), false)
	}
	return nil
}

// needSubcommand is the action of a command that does nothing by itself.
func needSubcommand(c *cli.Context) error {
	var names []string
	for _, sub := range c.Command.Subcommands {
		names = append(names, sub.Name)
	}
	return usageError(c, fmt.Errorf("%s needs one of %s", c.Command.HelpName, strings.Join(names, ", ")), false)
}
