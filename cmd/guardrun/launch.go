package main

import "github.com/urfave/cli/v2"

func launchCommand() *cli.Command {
	return &cli.Command{Name: "launch"}
}
