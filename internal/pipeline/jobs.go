package pipeline

import (
	"io"

	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/jobs"
)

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
