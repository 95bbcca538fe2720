package pipeline

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/approval/stakes"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/setting/remedy"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// Stakes returns what a question says about the files that a request endangers.
func (s *Setup) Stakes(r Request) string {
	for _, stop := range s.stops(r.Text) {
		if stop.Loss != "" {
			return "undo will not bring back what is lost if it is allowed to " + stop.Tried
		}
	}
	spec := s.Keeping(r.Text)
	undo := stakes.Undo{Supervised: r.Level == string(config.LevelSupervised)}
	// Without a level, a shell command runs where guardrun does not see it.
	if len(spec.Roots) > 0 && (r.Level != "" || r.Tool != "bash") && s.storeObstacle() == nil {
		undo.Keeps, undo.Fits = keptBy(spec, undo.Supervised)
	}
	return stakes.Describe(r.Verdict, undo)
}

// widen returns the confinement of a request with the access that a person has
// granted. It makes the places that are missing, as a sandbox opens only what exists.
func (s *Setup) widen(r Request) (sandbox.Confinement, error) {
	wider, write := *s, slices.Clone(s.Settings.Write)
	for _, need := range s.granted {
		grant := need.Grant
		for _, path := range grant.Write {
			shape := remedy.Folder
			if slices.Contains(need.Files, path) || slices.Contains(need.Locked, path) {
				shape = remedy.File
			}
			if _, missing := os.Lstat(path); missing != nil {
				if err := remedy.Make(path, shape); err != nil {
					return sandbox.Confinement{}, fmt.Errorf("prepare the approved access: %w", err)
				}
			}
		}
		if len(grant.Sockets) == 0 { // what a daemon's client writes is of no use without the daemon's side
			write = append(write, grant.Write...)
		}
		for _, path := range need.Locked {
			grant.Write = append(slices.Clip(grant.Write), path+".lock")
		}
		r.Verdict.Grants = append(slices.Clip(r.Verdict.Grants), grant)
	}
	wider.Roots = roots.NewWithCaches(s.Project, s.Settings.Workspace, write, s.Settings.Caches)
	return wider.confinement(r)
}

// explainUngranted says why a command failed that ran without what it needs.
func (s *Setup) explainUngranted(v gate.Verdict, outcome policy.Outcome) {
	var lacking []string
	for _, need := range v.Needs {
		if len(need.Grant.Env) == 0 && !slices.ContainsFunc(s.granted, func(granted gate.Need) bool { return granted.What == need.What }) {
			lacking = append(lacking, need.What)
		}
	}
	if len(lacking) > 0 && outcome.Status != 0 && !s.nested {
		notice.Say("", display.Visible("it needs to "+strings.Join(lacking, " and ")+
			"; a person's yes to a question that names this grants it, as does a [[grant]], but no rule, mode or --automagic"))
	}
}
