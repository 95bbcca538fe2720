package pipeline

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/command/portquery"
	"github.com/guardrun/guardrun/internal/command/shellflag"
	"github.com/guardrun/guardrun/internal/jobs"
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

// noteListeners names the jobs that listen, for an ss or netstat that is to show processes.
// Those have no stand-in, and Landlock keeps them from seeing another command's.
func (s *Setup) noteListeners(v gate.Verdict) {
	showsProcesses := func(arg string) bool { return strings.HasPrefix(arg, "-") && strings.Contains(arg, "p") }
	for _, launch := range v.Launches.List {
		if name := path.Base(launch.Words[0]); name != "ss" && name != "netstat" || !slices.ContainsFunc(launch.Words[1:], showsProcesses) {
			continue
		}
		list, _ := jobs.List(s.Project.Dir) // guardrun jobs names the cause
		var owners []string
		for _, job := range list {
			for _, port := range job.Ports {
				owners = append(owners, fmt.Sprintf("pid %d listens on %d", job.Pid, port))
			}
		}
		if len(owners) > 0 {
			notice.Say("this command cannot see which job has a port: "+strings.Join(owners[:min(len(owners), 5)], ", "), "lsof -i and guardrun jobs can")
		}
		return
	}
}
