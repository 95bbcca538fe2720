// Guardrun is a guard and a sandbox in front of an AI agent's shell commands.
// docs/usage.md describes its command line.
package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/guardrun/guardrun/internal/hint"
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

func main() {
	os.Exit(int(report(newApp().Run(os.Args))))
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
	return statusFailed
}

// warn prints an error with its hint.
func warn(err error) {
	say(err.Error(), hint.Of(err))
}

// say prints a message, and the next thing to do if there is one.
func say(message, next string) {
	text := "guardrun: " + message + "\n"
	if next != "" {
		text += "guardrun: hint: " + next + "\n"
	}
	fmt.Fprint(os.Stderr, text)
}
