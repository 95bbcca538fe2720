package main

import "github.com/urfave/cli/v2"

func trustCommand() *cli.Command {
	return &cli.Command{Name: "trust"}
}

func untrustCommand() *cli.Command {
	return &cli.Command{Name: "untrust"}
}
