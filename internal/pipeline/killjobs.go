package pipeline

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/jobs"
)

// KillJobs ends the jobs with these pids. Without any, it ends all of the project's for
// a person, and those of the session for a guarded line, an agent, or one who names a session.
func (s *Setup) KillJobs(pids []int, guarded bool) error {
	list, err := jobs.List(s.Project.Dir)
	if err != nil {
		return err
	}
	for _, pid := range pids {
		if !slices.ContainsFunc(list, func(job jobs.Job) bool { return job.Pid == pid }) {
			return hint.Wrap(fmt.Errorf("%d is no job of this project, so nothing was ended", pid), "guardrun jobs lists them")
		}
	}
	session := jobs.SessionOf(os.Getpid())
	if session == 0 && (guarded || agent.Calling() || s.Options.Text("session") != "") {
		session = jobs.KeyOf(s.Session)
	}
	list = slices.DeleteFunc(list, func(job jobs.Job) bool {
		if len(pids) > 0 {
			return !slices.Contains(pids, job.Pid)
		}
		return session != 0 && job.Key != session
	})
	if len(list) == 0 {
		notice.Say("there is no job to end", "")
		return nil
	}
	return s.EndJobs(list)
}

// EndJobs ends jobs with their descendants, and names them.
func (s *Setup) EndJobs(list []jobs.Job) error {
	const maxNamed, width = 10, 100
	ended, err := jobs.End(s.Project.Dir, list)
	for _, job := range ended[:min(len(ended), maxNamed)] {
		notice.Say(fmt.Sprintf("ended pid %d: %s", job.Pid, display.Clip(display.Visible(strings.Join(job.Args, " ")), width)), "")
	}
	if len(ended) > maxNamed {
		notice.Say(fmt.Sprintf("ended %d more", len(ended)-maxNamed), "")
	}
	return err
}
