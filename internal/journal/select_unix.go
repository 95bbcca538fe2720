//go:build unix

package journal

import (
	"fmt"
	"iter"
	"os"
	"slices"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/journal/plan"
)

// isCommand reports whether the entry is a command's that a user knows of.
func (e *storedEntry) isCommand() bool {
	return len(e.Undoes) == 0 && (e.Listed() || e.Ref.Open && e.Partial)
}

// candidates yields the entries that a selection can mean, each list latest
// first. That is one list, unless it is to be the latest entry that still matters.
func (h *history) candidates(s Selection) iter.Seq2[[]*storedEntry, error] {
	return func(yield func([]*storedEntry, error) bool) {
		if err := h.checkPaths(s); err != nil {
			yield(nil, err)
			return
		}
		if !s.isLatest() {
			if work, err := h.named(s); len(work) > 0 || err != nil {
				yield(work, err)
			}
			return
		}
		for e := range h.backwards {
			// An entry that is undone can still have a path that did not come back.
			matters := e.err != nil || e.isCommand() && !e.FollowUp &&
				(!e.Undone && (len(s.Paths) == 0 || e.Gap || e.Ref.Open && e.Partial) || len(s.Paths) > 0 && e.touches(s.Paths))
			if matters && !yield([]*storedEntry{e}, e.err) {
				return
			}
		}
	}
}

// checkPaths returns an error for a path that can only be a typing error. That of
// a session may lie in another of its projects.
func (h *history) checkPaths(s Selection) error {
	for _, path := range s.Paths {
		_, err := os.Lstat(path)
		known := err == nil || h.sharesSession && !slices.ContainsFunc(h.projects(), func(project string) bool { return paths.Within(path, project) })
		for e := range h.backwards {
			if known = known || e.Gap || e.touches([]string{path}); known {
				break
			}
		}
		if !known {
			return hint.Wrap(fmt.Errorf("%s does not exist, and no entry has it", relative(path, h.Project)), "guardrun changes --json lists the paths of each entry")
		}
	}
	return nil
}

func (h *history) named(s Selection) (work []*storedEntry, err error) {
	id := s.ID + s.Since
	for e := range h.backwards {
		switch {
		case e.Ref.ID == id && s.Since == "":
			return []*storedEntry{e}, e.err
		case e.Ref.ID == id:
			work = slices.DeleteFunc(work, func(later *storedEntry) bool { return later.Session != e.Session })
			return append(work, e), e.err
		case e.err != nil && s.ID == "" && (e.Session == "" || e.Session == s.Session):
			return nil, e.err
		case len(e.Undoes) == 0 && (id != "" || e.Session == s.Session):
			work = append(work, e)
		}
	}
	if id != "" {
		return nil, hint.Wrap(fmt.Errorf("no changes of %s are kept for this project", id),
			"guardrun changes lists the entries; a command that changed nothing has none")
	}
	return work, nil
}

// choice loads the work and the entries since it began. With overlapping, it
// also takes the earlier ones that were still running then.
func (h *history) choice(work []*storedEntry, wanted []string, overlapping bool) (plan.Choice, error) {
	c, oldest := plan.Choice{Paths: wanted, Store: h.Store.Dir}, work[len(work)-1]
	for _, e := range work {
		if err := e.load(); err != nil {
			return c, err
		}
		c.Work = append(c.Work, &e.Entry)
	}
	for overlapping && h.readNext() {
	}
	for _, e := range slices.Backward(h.read) {
		// What cannot be read explains nothing, which at worst makes a conflict.
		if (e.Ref.At >= oldest.Ref.At || overlapping && (e.Ref.Open || e.Until > oldest.Ref.At)) && e.load() == nil {
			c.Entries = append(c.Entries, &e.Entry)
		}
	}
	return c, nil
}

// latestSession returns the session of the latest command.
func (h *history) latestSession() string {
	for e := range h.backwards {
		if e.isCommand() && !e.FollowUp {
			return e.Session
		}
	}
	return ""
}

func (s Selection) isLatest() bool { return s.ID == "" && s.Since == "" && s.Session == "" }
