package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/pipeline"
)

const hookedAgents = "one of claude, codex, gemini, opencode, pi, copilot, goose and cursor"

func hookCommand() *cli.Command {
	return &cli.Command{
		Name:        "hook",
		Usage:       "answer an agent's hook for one use of a tool",
		ArgsUsage:   "AGENT",
		Description: "AGENT is " + hookedAgents + ".\nReads the agent's JSON on stdin. An error before a call exits 2, which blocks it.",
		Flags:       optionFlags(),
		Action: func(c *cli.Context) error {
			name := agent.Name(c.Args().First())
			if c.NArg() != 1 || !slices.Contains(agent.Hooked(), name) {
				return usageError(c, errors.New("hook takes "+hookedAgents), false)
			}
			return pipeline.Hook(name, readOptions(c))
		},
	}
}

// blockIfHook gives exit.HookBlocked to an error in the arguments of a hook, wherever
// among them it lies.
func blockIfHook(argv []string, err error) error {
	i := slices.Index(argv, "hook")
	if exit.Silent(err) || i < 1 {
		return err
	}
	for j, word := range argv[1:i] {
		isOption := len(word) > 2 && strings.HasPrefix(word, "--")
		isValue := j > 0 && strings.HasPrefix(argv[j], "--") && !strings.HasPrefix(word, "-") && !slices.Contains(subcommandNames(), word)
		if !isOption && !isValue {
			return err
		}
	}
	return exit.With(exit.HookBlocked, err)
}
