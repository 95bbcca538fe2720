package pipeline

import (
	"slices"

	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/command/portquery"
	"github.com/guardrun/guardrun/internal/command/shellflag"
	"github.com/guardrun/guardrun/internal/jobs/portowner"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// portFinder returns who has a port, for the gate. Outside a sandbox the real lsof
// answers, which also lists the clients of any host's port, so nothing is known.
func (s *Setup) portFinder() func(portquery.Query) []int {
	if s.unconfined {
		return nil
	}
	return portowner.Finder(s.Project.Dir)
}

// standIns prepares those for the lsof and fuser that a line names. It comes before any
// question, so that they know no more processes than the gate has judged.
func (s *Setup) standIns(v gate.Verdict) portowner.StandIns {
	var tools []string
	for _, launch := range v.Launches.List {
		if tool := portquery.Tool(launch.Words[0]); tool != "" && !slices.Contains(tools, tool) {
			tools = append(tools, tool)
		}
	}
	standIns, err := portowner.Prepare(s.Project.Dir, tools)
	if err != nil && !s.nested {
		notice.Warn(err)
	}
	return standIns
}

// leadTo makes a command find the stand-ins.
func leadTo(standIns portowner.StandIns, command *policy.Command, shell *shellStart) {
	command.Path, command.Env = standIns.Program(command.Path), standIns.Environ(command.Env)
	if functions := standIns.Functions(); functions != "" && shell.call.Input == shellflag.Line && shell.call.Text != "" {
		shell.call.Text = functions + shell.call.Text
		command.Args = append(command.Args[:1], shell.call.Words()...)
	}
}
