package main

import "github.com/urfave/cli/v2"

func rulesCommand() *cli.Command {
	return &cli.Command{Name: "rules"}
}
