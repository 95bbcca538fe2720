//go:build unix

package launch

import (
	"fmt"
	"slices"

	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/jobs"
	"github.com/guardrun/guardrun/internal/pipeline"
)

// endJobs ends what the sessions of a run have left running, if ask is nil or agrees.
func endJobs(s *pipeline.Setup, sessions []string, ask func(question string) bool) {
	list, _ := jobs.List(s.Project.Dir) // not every system tracks them
	list = slices.DeleteFunc(list, func(job jobs.Job) bool {
		return !slices.ContainsFunc(sessions, func(session string) bool {
			return job.Key == jobs.KeyOf(session) || job.Key == jobs.KeyOf(jobs.ServersOf(session))
		})
	})
	if len(list) == 0 || ask != nil && !ask(fmt.Sprintf("end what this session left running (%d in all)?", len(list))) {
		return
	}
	if err := s.EndJobs(list); err != nil {
		notice.Warn(err)
	}
}
