package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/state/trust"
	"github.com/guardrun/guardrun/roots"
)

func trustCommand() *cli.Command {
	return &cli.Command{
		Name:      "trust",
		Usage:     "trust a project, and pin its settings as they are now",
		ArgsUsage: "[DIR]",
		Description: `Prints how the project's settings differ from those trusted before, and puts them
in force. It asks nothing: to look first, run guardrun config show.`,
		Flags:  someOptionFlags("project"),
		Action: trustProject,
	}
}

func untrustCommand() *cli.Command {
	return &cli.Command{
		Name:      "untrust",
		Usage:     "forget the trust in a project, and its pinned settings",
		ArgsUsage: "[DIR]",
		Flags:     someOptionFlags("project"),
		Action:    untrustProject,
	}
}

func trustProject(c *cli.Context) error {
	place, err := placeToTrust(c)
	if err != nil {
		return err
	}
	review, err := setting.Pending(place.Project, place.Repository)
	if err != nil {
		return err
	}
	if err := review.Accept(); err != nil {
		return err
	}
	if review.Damaged {
		fmt.Fprintln(c.App.Writer, "replaced a damaged trust record")
	}
	for _, change := range review.Changes {
		fmt.Fprintln(c.App.Writer, change)
	}
	fmt.Fprintln(c.App.Writer, "trusted", extentOfTrust(place))
	return nil
}

func untrustProject(c *cli.Context) error {
	place, err := placeToTrust(c)
	if dir := c.Args().First(); err != nil && c.NArg() == 1 {
		// The folder may be gone while its record is not.
		if dir, _ = filepath.Abs(dir); dir != "" {
			if was, _ := trust.Revoke(paths.Real(dir)); was {
				fmt.Fprintln(c.App.Writer, "no longer trusted:", display.Visible(dir))
				return nil
			}
		}
	}
	if err != nil {
		return err
	}
	was, err := trust.Revoke(place.Repository)
	switch {
	case err != nil:
		return err
	case was:
		fmt.Fprintln(c.App.Writer, "no longer trusted:", extentOfTrust(place))
	default:
		fmt.Fprintln(c.App.Writer, display.Visible(place.Repository), "was not trusted")
	}
	return nil
}

// placeToTrust returns the project that a command started in DIR would have.
func placeToTrust(c *cli.Context) (setting.Place, error) {
	if err := countArguments(c, 0, 1); err != nil {
		return setting.Place{}, err
	}
	place, err := placeOf(readOptions(c))
	if c.Args().Present() {
		var named roots.Project
		if named, err = roots.At(c.Args().First()); err == nil {
			found := roots.Find(named.Dir)
			place.Project, place.Repository = found.Dir, found.Repository
		}
	}
	if err == nil && place.Project == "" {
		err = hint.Wrap(errors.New("that is no project: home, its ancestors and system folders are none"),
			"name the project's folder: "+c.Command.HelpName+" DIR")
	}
	return place, err
}

func extentOfTrust(place setting.Place) string {
	if project, _ := roots.At(place.Repository); len(project.GitDirs) == 0 && place.Project == place.Repository {
		return display.Visible(place.Project)
	}
	return "the whole repository " + display.Visible(place.Repository) + ", with its subfolders, linked worktrees and submodules"
}
