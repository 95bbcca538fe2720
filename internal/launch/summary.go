//go:build unix

package launch

import (
	"fmt"
	"strings"
	"time"

	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/jobs"
	"github.com/guardrun/guardrun/internal/journal"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/policy/secret"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/state/scopes"
	"github.com/guardrun/guardrun/roots"
)

// Bounds on each list in the summary.
const (
	maxListed = 5
	maxWidth  = 120
)

// A run is what the summary needs to know from before the agent started.
type run struct {
	name     string
	folder   launchdir.Folder
	start    time.Time
	settings fingerprints
}

// summarize closes a run. The changes are those of the whole session, as they are
// what undo would take back; the rest is of this run alone.
func (r run) summarize(s *pipeline.Setup) {
	t := count(s.Session, r.start)
	sayList("asked", t.questions)
	for _, line := range scopes.Suggestions(s.Session) {
		notice.Say("to be asked less: "+line, "")
	}
	sayList("refused", t.denials)
	sayList("blocked", t.blocks)
	sayHelperBlocks(t.helpers)
	sayChanges(s)
	if changed := r.settings.changed(fingerprint(s)); len(changed) > 0 {
		notice.Say("warning: agents' settings have changed: "+strings.Join(shorten(changed), ", "),
			"read them before you start an agent here again: what they name runs outside the sandbox")
	}
	sayJobs(s)
	switch {
	case !s.Settings.Audit:
		notice.Say("audit is off, so there is no record that "+r.name+"'s commands came through", "set audit = true")
		return
	case t.commands == 0 && (t.calls() == 0 || r.folder.ExpectedCommand()):
		notice.Say("warning: no command came through guardrun; if "+r.name+" ran any, they were not guarded",
			"make its shell the $SHELL that launch gives it")
	}
	if t.calls() > 0 {
		notice.Say(fmt.Sprintf("%d allowed, %d asked, %d refused; see guardrun review %s", t.allowed, t.asked, t.refused, s.Session), "")
	}
}

func sayChanges(s *pipeline.Setup) {
	changes, err := changesOf(s)
	if err != nil {
		notice.Warn(err)
	}
	if changes == "" {
		return
	}
	program := "guardrun"
	if roots.Find(s.Dir).Dir != s.Project.Dir {
		program = setting.ProgramFor(s.Project.Dir)
	}
	notice.Say("files: "+changes, "")
	notice.Say("to see them:  "+program+" diff --session "+s.Session, "")
	notice.Say("to undo them: "+program+" undo --session "+s.Session, "")
}

func sayJobs(s *pipeline.Setup) {
	list, _ := jobs.List(s.Project.Dir) // not every system tracks them
	listed := map[int]bool{}
	for _, job := range list {
		listed[job.Pid] = true
	}
	var lines []string
	for _, job := range list {
		if listed[job.Parent] && len(job.Ports) == 0 {
			continue
		}
		line := fmt.Sprintf("pid %d", job.Pid)
		for _, port := range job.Ports {
			line += fmt.Sprintf(", port %d", port)
		}
		lines = append(lines, line+": "+strings.Join(job.Args, " "))
	}
	if sayList("still running", lines); len(lines) > 0 {
		notice.Say("", "guardrun jobs lists them, and guardrun jobs --kill [PID...] ends them")
	}
}

func sayList(label string, items []string) {
	for _, item := range shorten(items) {
		notice.Say(label+": "+display.Clip(display.Visible(secret.Mask(item)), maxWidth), "")
	}
}

func shorten(items []string) []string {
	if len(items) <= maxListed {
		return items
	}
	return append(items[:maxListed-1:maxListed-1], fmt.Sprintf("and %d more", len(items)-maxListed+1))
}

// changesOf says in a line what the session has changed and not undone, or "".
func changesOf(s *pipeline.Setup) (string, error) {
	if !s.Settings.Undo {
		return "", nil
	}
	parts, wholes := s.Kin()
	sum, err := journal.Journal{Store: s.Store(), Project: s.Project.Dir, Parts: parts, Wholes: wholes}.Sum(s.Session)
	if len(sum.Files)+len(sum.NotKept) > 0 {
		return sum.Summary(), err
	}
	return "", err
}
