package main

import (
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/pipeline"
)

// A servedBuilder builds a subcommand for a guarded line, which sees only its own
// session, or with nil for a person.
type servedBuilder func(*pipeline.Caller) *cli.Command

func forPerson(build servedBuilder) func() *cli.Command {
	return func() *cli.Command { return build(nil) }
}

// served is the pipeline.Server.
func served(name string) func(pipeline.Caller, []string) error {
	build := map[string]servedBuilder{
		"changes": changesCommand,
		"diff":    diffCommand,
		"undo":    undoCommand,
		"jobs":    jobsCommand,
		"audit":   auditCommand,
	}[name]
	if build == nil {
		return nil
	}
	return func(caller pipeline.Caller, args []string) error {
		app := newApp()
		app.Commands = []*cli.Command{build(&caller)}
		standardize(app.Commands)
		return app.Run(append([]string{"guardrun"}, args...))
	}
}

// isScript reports whether a command word names a script in the current folder.
// These words ran such a script before they were commands, and still do.
func isScript(word string) bool {
	if !slices.Contains([]string{"changes", "diff", "undo", "allow", "jobs"}, word) {
		return false
	}
	info, err := os.Stat(word)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	start := make([]byte, len("\ufeff#!"))
	if file, err := os.Open(word); err == nil {
		_, _ = file.Read(start)
		_ = file.Close()
	}
	if info.Mode()&0o111 == 0 && !strings.HasPrefix(strings.TrimPrefix(string(start), "\ufeff"), "#!") {
		return false
	}
	notice.Say("running the script ./"+word+", not guardrun's own command of that name", "run that command from another folder, or the script as guardrun ./"+word)
	return true
}
