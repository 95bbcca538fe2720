package main

import (
	"github.com/urfave/cli/v2"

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
		"changes":  changesCommand,
		"diff":     diffCommand,
		"undo":     undoCommand,
		"jobs":     jobsCommand,
		"sessions": sessionsCommand,
		"review":   reviewCommand,
		"audit":    auditCommand,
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
