//go:build unix

package review

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/guardrun/guardrun/internal/base/quote"
	"github.com/guardrun/guardrun/internal/journal"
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
	byID, wanted := map[string]*Step{}, map[string]bool{}
	for _, step := range s.Steps {
		byID[step.ID] = step
	}
	for _, step := range s.steps(scope) {
		wanted[step.ID] = step.Undone() || step.PartlyUndone()
	}
	for _, p := range s.projects {
		for _, undo := range slices.Backward(p.undos) {
			if undo.Undone || !slices.ContainsFunc(undo.Undoes, func(id string) bool { return wanted[id] }) {
				continue
			}
			redo := Undo{source: s.source, project: p, selection: journal.Selection{ID: undo.ID}}
			if scope.File != "" || slices.ContainsFunc(undo.Undoes, func(id string) bool { return !wanted[id] }) {
				redo.limit(undo, scope.File, byID, wanted)
			}
			redos = append(redos, redo)
		}
	}
	return redos
}

// limit restricts a redo to one file, or else to those of the wanted steps. An undo has
// one version of a file, whichever steps it took back in it.
func (u *Undo) limit(undo journal.Entry, file string, byID map[string]*Step, wanted map[string]bool) {
	names := map[string]bool{}
	for _, id := range undo.Undoes {
		if !wanted[id] {
			continue
		}
		for _, change := range byID[id].Entry.Files {
			if !names[change.Path] && cmp.Or(file, change.Path) == change.Path {
				names[change.Path], u.selection.Paths = true, append(u.selection.Paths, u.project.absolute(change.Path))
			}
		}
	}
	for _, id := range undo.Undoes {
		step := byID[id]
		if step != nil && step.Entry != nil && !wanted[id] && slices.ContainsFunc(step.Entry.Files, func(c journal.Change) bool { return names[c.Path] }) {
			u.Along = append(u.Along, step)
		}
	}
	slices.SortFunc(u.Along, func(a, b *Step) int { return a.Number - b.Number })
}

func (p *project) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.Project, path)
}

// Project returns the folder in which the undo works.
func (u Undo) Project() string { return u.project.Project }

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
