//go:build unix

package journal

import (
	"cmp"
	"os"
	"slices"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/journal/manifest"
	"github.com/guardrun/guardrun/internal/journal/store"
)

// projects returns those whose entries make up one history, in the same order for each.
func (j Journal) projects() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat([]string{j.Project}, j.Parts, j.Wholes))))
}

// list returns the entries of those projects, oldest first.
func (j Journal) list() (refs []store.Ref, err error) {
	for _, project := range j.projects() {
		listed, err := j.Store.List(project)
		if err != nil {
			return nil, err
		}
		refs = append(refs, listed...)
	}
	slices.SortFunc(refs, store.ByAge)
	return refs, nil
}

// lock makes the undos of those projects take turns.
func (j Journal) lock() (unlock func(), err error) {
	var held []func()
	unlock = func() {
		for _, release := range held {
			release()
		}
	}
	for _, project := range j.projects() {
		release, err := j.Store.Lock(project)
		if err != nil {
			unlock()
			return nil, err
		}
		held = append(held, release)
	}
	return unlock, nil
}

// isElsewhere reports whether an entry is out of sight: it is of a project of
// which this is only a part, and changed nothing here.
func (h *history) isElsewhere(e *storedEntry) bool {
	return e.err == nil && e.Ref.Project != h.Project && slices.Contains(h.Wholes, e.Ref.Project) &&
		(!slices.Contains(e.Roots, h.Project) || !e.touches([]string{h.Project}))
}

// OfSession returns a journal for each project in which a session has worked,
// with its worktrees, and the projects that cannot be found. open returns the
// journal of another project.
func (j Journal) OfSession(id string, open func(project string) Journal) (journals []Journal, missing []Problem, err error) {
	if j.Session != "" && id != j.Session {
		return nil, nil, hint.Wrap(&store.UnknownSession{ID: id}, "a command sees only its own session, "+j.Session)
	}
	if j.Session != "" {
		return []Journal{j}, nil, nil
	}
	if _, err := j.list(); err != nil { // which finds the project if it has been moved here
		return nil, nil, err
	}
	session, err := j.Store.Session(id)
	if err != nil {
		return nil, nil, err
	}
	candidates := []Journal{j}
	for _, project := range session.Projects {
		if !project.Missing && !slices.Contains(j.projects(), project.Path) {
			candidates = append(candidates, open(project.Path))
		}
	}
	// A main checkout comes first: it has all its worktrees, and outlasts an undo that removes one.
	slices.SortStableFunc(candidates, func(a, b Journal) int {
		return cmp.Or(len(b.projects())-len(a.projects()), len(a.Wholes)-len(b.Wholes))
	})
	for i, c := range candidates {
		candidates[i].Parts, candidates[i].Wholes = c.projects(), nil
	}
	taken := map[int]bool{}
	for _, project := range session.Projects {
		i := slices.IndexFunc(candidates, func(c Journal) bool { return slices.Contains(c.Parts, project.Path) })
		_, err := os.Lstat(project.Path)
		if i < 0 && err != nil {
			// It goes with the project from which it was deleted, which can be itself.
			candidates = append(candidates, Journal{Store: j.Store, Project: project.Path})
			if i = slices.IndexFunc(candidates, func(c Journal) bool { return c.hasDeleted(project.Path) }); i >= 0 {
				candidates[i].Parts = append(candidates[i].projects(), project.Path)
			}
		}
		if i < 0 || project.Missing && err == nil && candidates[i].Project == project.Path {
			missing = append(missing, Problem{Path: project.Path, Reason: "the project has been deleted or moved; if it has moved, run this in it"})
		} else {
			taken[i] = true
		}
	}
	for i, c := range candidates {
		if taken[i] {
			journals = append(journals, c)
		}
	}
	for i := range journals {
		journals[i].sharesSession = len(journals) > 1
	}
	return journals, missing, nil
}

// hasDeleted reports whether an entry has deleted the folder.
func (j Journal) hasDeleted(folder string) bool {
	h, err := j.history()
	if err != nil {
		return false
	}
	for e := range h.backwards {
		if e.load() == nil && slices.ContainsFunc(e.Rows, func(row manifest.Row) bool { return row.Path == folder && !row.After.Exists() }) {
			return true
		}
	}
	return false
}
