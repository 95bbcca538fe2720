package main

import "github.com/urfave/cli/v2"

func approveCommand() *cli.Command {
	return &cli.Command{Name: "approve"}
}
