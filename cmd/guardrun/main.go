// Guardrun is a guard and a sandbox in front of an AI agent's shell commands.
// docs/usage.md describes its command line.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/guardrun/guardrun/internal/display"
	"github.com/guardrun/guardrun/internal/hint"
	"github.com/guardrun/guardrun/internal/realshell"
	"github.com/guardrun/guardrun/sandbox"
)

// exitStatus is an error that ends guardrun with that status and no message.
type exitStatus int

// The statuses that are guardrun's own.
const (
	statusFailed   exitStatus = 125
	statusRefused  exitStatus = 126
	statusNotFound exitStatus = 127
)

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// A failure is an error that is printed, and has another status than statusFailed.
type failure struct {
	error
	status exitStatus
}

func (f failure) Unwrap() error { return f.error }

func main() {
	if status, handled := sandbox.Init(); handled {
		os.Exit(status)
	}
	os.Exit(int(report(blockIfHook(os.Args, dispatch(os.Args)))))
}

// dispatch picks the way in. Only a subcommand or help builds the cli.App.
func dispatch(argv []string) error {
	if err := restorePins(argv[0]); err != nil {
		return err
	}
	if realshell.Named(argv[0]) != "" {
		return runShell(options{}, argv[0], argv[1:])
	}
	o, rest, err := cutOptions(argv[1:])
	switch {
	case err != nil:
		return hint.Wrap(err, seeHelp)
	case len(rest) == 0:
	case rest[0] == "--":
		return runProgram(o, rest[1:])
	case rest[0] == "--help" || rest[0] == "--version":
		return newApp().Run([]string{argv[0], rest[0]})
	case slices.Contains(subcommandNames(), rest[0]):
		return newApp().Run(argv)
	}
	return runShell(o, argv[0], rest)
}

// report prints an error with its hint, and returns the status to exit with.
func report(err error) exitStatus {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return status
	}
	warn(err)
	if failed, ok := errors.AsType[failure](err); ok {
		return failed.status
	}
	return statusFailed
}

// warn prints an error with its hint.
func warn(err error) {
	say(err.Error(), hint.Of(err))
}

// say prints a message, and the next thing to do. Either may be empty, and
// each stays on one line whatever it quotes.
func say(message, next string) {
	var text string
	if message != "" {
		text = "guardrun: " + display.Visible(message) + "\n"
	}
	if next != "" {
		text += "guardrun: hint: " + display.Visible(next) + "\n"
	}
	fmt.Fprint(os.Stderr, text)
}
