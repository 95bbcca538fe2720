package pipeline

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/jobs"
)

// notePorts names the jobs that listen, if the line looks for the owner of a port.
// It would find none, since Landlock closes the descriptors of other commands.
func (s *Setup) notePorts(v gate.Verdict) {
	if !slices.ContainsFunc(v.Commands, looksForPortOwner) {
		return
	}
	list, _ := jobs.List(s.Project.Dir) // guardrun jobs names the cause
	var owners []string
	for _, job := range list {
		for _, port := range job.Ports {
			owners = append(owners, fmt.Sprintf("pid %d listens on %d", job.Pid, port))
		}
	}
	if len(owners) > 0 {
		notice.Say("a command cannot see which job has a port: "+strings.Join(owners[:min(len(owners), 5)], ", "), "guardrun jobs lists them, and guardrun jobs --kill PID ends one")
	}
}

func looksForPortOwner(c gate.Command) bool {
	name, args, _ := strings.Cut(c.Text, " ")
	has := func(letter string) bool {
		return slices.ContainsFunc(strings.Fields(args), func(arg string) bool { return arg[0] == '-' && strings.Contains(arg, letter) })
	}
	return name == "lsof" && has("i") || name == "fuser" && strings.Contains(args, "tcp") || (name == "ss" || name == "netstat") && has("p")
}

// WriteJobs prints what guarded commands have running in the project.
func (s *Setup) WriteJobs(out io.Writer, asJSON bool) error {
	list, err := jobs.List(s.Project.Dir)
	jobs.NameSessions(list, s.Session)
	switch {
	case err != nil:
		return err
	case asJSON:
		return jobs.WriteJSON(out, list)
	case len(list) == 0:
		notice.Say("no guarded command has anything running in this project", "")
		return nil
	}
	return jobs.WriteTable(out, list)
}
