package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/doctor"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name:        "doctor",
		Usage:       "check that commands would be confined here, and say how",
		Description: "Exits 1 if they would not be, or could not run.",
		Flags:       optionFlags(),
		Action: func(c *cli.Context) error {
			if c.NArg() > 0 {
				return usageError(c, errors.New("doctor takes no arguments"), false)
			}
			if !doctor.Run(readOptions(c), versionText()) {
				return exit.With(1, errors.New("commands would not run confined here"))
			}
			return nil
		},
	}
}
