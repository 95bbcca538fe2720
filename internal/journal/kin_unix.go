//go:build unix

package journal

import (
	"slices"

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

// adopt makes an entry name its paths from the project. One of a project of which
// this is only a part stays out of sight unless it changed something here.
func (h *history) adopt(p *past) {
	if slices.Contains(h.Wholes, p.Header.Project) && p.Header.Project != h.Project {
		if p.elsewhere = !slices.Contains(p.Roots, h.Project); !p.elsewhere {
			tree, err := p.tree()
			p.elsewhere = err == nil && tree.Find(h.Project) == nil
		}
	}
	p.Header.Project = h.Project
}
