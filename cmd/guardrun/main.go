// Guardrun is a guard and a sandbox in front of an AI agent's shell commands.
// docs/usage.md describes its command line.
package main

import (
	"errors"
	"os"
	"slices"

	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/command/portquery"
	"github.com/guardrun/guardrun/internal/command/realshell"
	"github.com/guardrun/guardrun/internal/hook"
	"github.com/guardrun/guardrun/internal/jobs/portowner"
	"github.com/guardrun/guardrun/internal/mcp"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/sandbox"
)

func main() {
	if status, handled := sandbox.Init(); handled {
		os.Exit(status)
	}
	err := blockIfHook(os.Args, dispatch(os.Args))
	if !exit.Silent(err) {
		notice.Warn(err)
	}
	os.Exit(int(exit.Of(err)))
}

// dispatch picks the way in. Only a subcommand or help builds the cli.App.
func dispatch(argv []string) error {
	if err := pipeline.RestorePins(argv[0]); err != nil {
		return err
	}
	switch {
	case realshell.Named(argv[0]) != "":
		return runShell(nil, argv[0], argv[1:])
	case launchdir.IsHelper(argv[0]):
		return runShell(nil, argv[0], append([]string{"-c"}, argv[1:]...))
	case portquery.Tool(argv[0]) != "":
		return portowner.Run(os.Getenv(setting.VariableOf("project")), argv)
	case argv[0] == mcp.ServerProcess:
		return mcp.Confine(argv[1:])
	case argv[0] == pipeline.BrokerProcess:
		return pipeline.RunBroker(argv[1:], served)
	}
	o, rest, err := setting.CutOptions(argv[1:])
	switch {
	case err != nil:
		return hint.Wrap(err, seeHelp)
	case len(rest) == 0:
	case rest[0] == "--" && len(rest) == 1:
		return hint.Wrap(errors.New("-- needs a program to run"), seeHelp)
	case rest[0] == "--":
		return pipeline.RunProgram(o, rest[1:], served)
	case rest[0] == "--help" || rest[0] == "--version":
		return newApp().Run([]string{argv[0], rest[0]})
	case slices.Contains(subcommandNames(), rest[0]):
		if called, err := pipeline.CallBroker(argv[1:]); called {
			return err
		}
		return newApp().Run(argv)
	}
	return runShell(o, argv[0], rest)
}

func runShell(o setting.Given, argv0 string, args []string) error {
	args = withoutPrefix(argv0, args)
	if handled, err := hook.Intercept(args); handled {
		return err
	}
	if handled, err := runHelper(argv0, args); handled {
		return err
	}
	return pipeline.RunShell(o, argv0, args, helpFor, served)
}
