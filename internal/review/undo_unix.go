//go:build unix

package review

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/guardrun/guardrun/internal/base/quote"
	"github.com/guardrun/guardrun/internal/journal"
	"github.com/guardrun/guardrun/internal/setting"
)

// Scope is the work that a key is about: a step, one of its files, or all steps from it on.
type Scope struct {
	Step  *Step
	File  string // as in the step's entry
	Since bool
}

// Undo is one undo of the journal's. A redo is the undo of an undo.
type Undo struct {
	Force, SkipConflicts bool
	// Along are the steps outside the scope whose changes to the same files a redo brings back too.
	Along []*Step

	source    Source
	project   *project
	selection journal.Selection
}

// steps returns the steps in the scope that have an entry.
func (s *Session) steps(scope Scope) []*Step {
	steps := []*Step{scope.Step}
	if scope.Since {
		steps = slices.Clone(s.Steps[scope.Step.Number-1:])
	}
	return slices.DeleteFunc(steps, func(step *Step) bool { return step.Entry == nil || scope.Since && len(step.Entry.Undoes) > 0 })
}

// Undos returns what takes a scope back: an undo for each project that it has changed.
func (s *Session) Undos(scope Scope) (undos []Undo) {
	for _, p := range s.projects {
		steps := slices.DeleteFunc(s.steps(scope), func(step *Step) bool { return step.project != p || step.Undone() })
		if len(steps) == 0 {
			continue
		}
		first := slices.MinFunc(steps, func(a, b *Step) int { return a.Entry.At.Compare(b.Entry.At) })
		selection := journal.Selection{ID: first.ID}
		if scope.Since {
			selection = journal.Selection{Since: first.ID}
		} else if scope.File != "" {
			selection.Paths = []string{p.absolute(scope.File)}
		}
		undos = append(undos, Undo{source: s.source, project: p, selection: selection})
	}
	return undos
}

// Redos returns what brings a scope back: an undo for each undo that took some of it,
// the latest first. Each can be planned only when those before it are done.
func (s *Session) Redos(scope Scope) (redos []Undo) {
	wanted := map[*Step]bool{}
	for _, step := range s.steps(scope) {
		wanted[step] = true
	}
	held := map[string][]heldChange{}
	for _, step := range s.Steps {
		for i := 0; step.touched && i < len(step.Entry.Files); i++ {
			change, by := step.Entry.Files[i], step.project.undone[changeRef{step.ID, i}]
			held[by] = append(held[by], heldChange{change, step, wanted[step] && cmp.Or(scope.File, change.Path) == change.Path})
		}
	}
	for _, p := range s.projects {
		for _, undo := range slices.Backward(p.entries) {
			if changes := held[undo.ID]; slices.ContainsFunc(changes, func(c heldChange) bool { return c.wanted }) {
				redo := Undo{source: s.source, project: p, selection: journal.Selection{ID: undo.ID}}
				if slices.ContainsFunc(changes, func(c heldChange) bool { return !c.wanted }) {
					redo.limit(changes)
				}
				redos = append(redos, redo)
			}
		}
	}
	return redos
}

// A heldChange is one that an undo has taken back.
type heldChange struct {
	journal.Change
	step   *Step
	wanted bool // back
}

// limit restricts a redo to the files of the wanted changes. An undo has one version
// of a file, whichever steps it took back in it.
func (u *Undo) limit(changes []heldChange) {
	chosen, listed := names{}, map[string]bool{}
	for _, c := range changes {
		if c.wanted {
			chosen.add(c.Change)
		}
	}
	for _, c := range changes {
		if !chosen.follow(c.Change) {
			continue
		}
		if !c.wanted && (len(u.Along) == 0 || u.Along[len(u.Along)-1] != c.step) {
			u.Along = append(u.Along, c.step)
		}
		for _, path := range []string{c.Path, c.From} {
			if path != "" && !listed[path] {
				listed[path], u.selection.Paths = true, append(u.selection.Paths, u.project.absolute(path))
			}
		}
	}
}

func (p *project) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.Project, path)
}

// Project returns the folder in which the undo works.
func (u Undo) Project() string { return u.project.Project }

// Program returns how the person starts guardrun for the undo's project.
func (u Undo) Program() string {
	if u.Project() == u.source.Journal.Project {
		return "guardrun"
	}
	return setting.ProgramFor(u.Project())
}

// Plan returns what Apply would do now.
func (u Undo) Plan() (journal.Result, error) {
	return u.project.Undo(u.selection, journal.Options{DryRun: true, Force: u.Force, SkipConflicts: u.SkipConflicts})
}

// Apply makes the undo, and records it as the command that would have done the same.
func (u Undo) Apply() (journal.Result, error) {
	words := []string{"guardrun", "undo", u.selection.ID}
	if u.selection.Since != "" {
		words = []string{"guardrun", "undo", "--since", u.selection.Since}
	}
	if u.Force {
		words = append(words, "--force")
	}
	if u.SkipConflicts {
		words = append(words, "--skip-conflicts")
	}
	const maxNamed = 20
	if words = append(words, u.selection.Paths[:min(len(u.selection.Paths), maxNamed)]...); len(u.selection.Paths) > maxNamed {
		words = append(words, "...")
	}
	o := journal.Options{Force: u.Force, SkipConflicts: u.SkipConflicts, Session: u.source.Session, Command: quote.Words(words...)}
	o.ID = u.source.Decide(o.Command)
	return u.project.Undo(u.selection, o)
}
