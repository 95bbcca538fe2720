package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/pipeline"
)

func jobsCommand(caller *pipeline.Caller) *cli.Command {
	return &cli.Command{
		Name:      "jobs",
		Usage:     "list or end what guarded commands have running in this project",
		UsageText: "guardrun jobs [--json]\nguardrun jobs --kill [PID...]",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "json", Usage: "print a JSON object for each process", DisableDefaultText: true},
			&cli.BoolFlag{Name: "kill", Usage: "end the jobs with these pids and their children, or else all", DisableDefaultText: true},
		},
		Action: func(c *cli.Context) error {
			if c.Bool("kill") {
				return killJobs(c, caller)
			}
			if err := countArguments(c, 0, 0); err != nil {
				return err
			}
			if caller != nil {
				return caller.WriteJobs(os.Stdout, c.Bool("json"))
			}
			s, err := pipeline.Locate(readOptions(c))
			if err != nil {
				return err
			}
			return s.WriteJobs(os.Stdout, c.Bool("json"))
		},
	}
}

func killJobs(c *cli.Context, caller *pipeline.Caller) error {
	if c.Bool("json") {
		return errors.New("--kill and --json do not go together")
	}
	var pids []int
	for _, word := range c.Args().Slice() {
		pid, err := strconv.Atoi(word)
		if err != nil {
			return hint.Wrap(fmt.Errorf("%.80q is not a pid", word), "guardrun jobs lists them")
		}
		pids = append(pids, pid)
	}
	if caller != nil {
		return caller.KillJobs(pids, true)
	}
	s, err := pipeline.Locate(readOptions(c))
	if err != nil {
		return err
	}
	return s.KillJobs(pids, false)
}
