package main

import "github.com/urfave/cli/v2"

func modeCommand() *cli.Command {
	return &cli.Command{Name: "mode"}
}
