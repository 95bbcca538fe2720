package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/internal/session"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/roots"
)

// placeOf finds the project and the session without reading any settings, for
// the commands that must work while those are broken.
func placeOf(o options) (setting.Place, error) {
	var project roots.Project
	var err error
	if named := cmp.Or(o.Project, os.Getenv("GUARDRUN_PROJECT")); named != "" {
		project, err = roots.At(named)
	} else if dir, gone := os.Getwd(); gone == nil {
		project = roots.Find(dir)
	}
	id := session.ID(cmp.Or(o.Session, os.Getenv("GUARDRUN_SESSION")), project.Dir)
	return setting.Place{Project: project.Dir, Repository: project.Repository, Session: id}, err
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
	return usageError(c, fmt.Errorf("%s needs one of %v", c.Command.HelpName, names), false)
}
