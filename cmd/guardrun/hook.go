package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/hook"
)

// agentNames lists in prose the agents whose profile passes a test.
func agentNames(test func(agent.Profile) bool) string {
	var names []string
	for _, a := range agent.All() {
		if p := a.Profile(); test(p) {
			names = append(names, p.Name)
		}
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

func hookCommand() *cli.Command {
	hookedAgents := "one of " + agentNames(func(p agent.Profile) bool { return !p.NoHook })
	return &cli.Command{
		Name:        "hook",
		Usage:       "answer an agent's hook for one use of a tool",
		ArgsUsage:   "AGENT",
		Description: "AGENT is " + hookedAgents + ".\nReads the agent's JSON on stdin. An error before a call exits 2, which blocks it.",
		Flags:       optionFlags(),
		Action: func(c *cli.Context) error {
			a, known := agent.Named(c.Args().First())
			if c.NArg() != 1 || !known {
				return usageError(c, errors.New("hook takes "+hookedAgents), false)
			}
			return hook.Run(a, readOptions(c))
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
