//go:build unix

package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/journal/record"
	"github.com/guardrun/guardrun/internal/journal/store"
)

// Journal is one project's part of the store.
type Journal struct {
	Store   store.Store
	Project string
	// Parts are the project's worktrees, and Wholes the projects of which it is one.
	Parts, Wholes []string
	// Session, if set, is the only one whose entries can be seen and undone.
	Session string
	// Hides, if set, reports the paths whose content must not be shown.
	Hides func(path string) bool
}

// A past is an entry, with what later ones say about it.
type past struct {
	store.Ref
	entry.Header
	entry.End
	closed, gap bool
	elsewhere   bool  // it is another folder's, and changed nothing here
	err         error // why it cannot be read

	undone      bool
	partly      [][]string  // the paths of it that have been undone
	interrupted []*past     // undos of it that did not finish
	plan        *plan       // for the selected paths, if picking it has taken one
	shown       *entry.Tree // its tree, once a diff has had to look through it
}

// A history reads a project's entries from the latest back, as far as needed.
type history struct {
	Journal
	refs []store.Ref // not read yet, oldest first
	read []*past     // latest first
	// undos holds the undos that have not been undone, by the ids that they name.
	undos   map[string][]*past
	waiting []waiting
}

func (j Journal) history() (*history, error) {
	if err := j.Store.Check(); err != nil {
		return nil, err
	}
	refs, err := j.list()
	if err != nil {
		return nil, err
	}
	return &history{Journal: j, refs: refs, undos: map[string][]*past{}}, nil
}

// settled is history, after a moment's wait for a command that has just been
// killed. Its supervisor may die a little later than its caller hears of it.
func (j Journal) settled() (h *history, err error) {
	for pause := 10 * time.Millisecond; ; pause *= 2 {
		if h, err = j.history(); err != nil || pause > 200*time.Millisecond || len(h.refs) == 0 {
			return h, err
		}
		if latest := h.refs[len(h.refs)-1]; !latest.Open || strings.HasSuffix(latest.ID, record.FollowUpSuffix) {
			return h, nil
		}
		time.Sleep(pause)
	}
}

// backwards yields the entries that the caller may see, latest first.
func (h *history) backwards(yield func(*past) bool) {
	for i := 0; i < len(h.read) || h.readNext(); i++ {
		if p := h.read[i]; !p.elsewhere && (h.Session == "" || p.Session == h.Session || p.err != nil) && !yield(p) {
			return
		}
	}
}

func (h *history) readNext() bool {
	for len(h.refs) > 0 {
		p := &past{Ref: h.refs[len(h.refs)-1]}
		h.refs = h.refs[:len(h.refs)-1]
		log, err := entry.Open(p.Dir)
		switch {
		case err != nil && (p.Open || errors.Is(err, fs.ErrNotExist) && !exists(p.Dir)):
			continue // it is being started, or has been pruned
		case err != nil:
			p.err = p.damaged(err)
		case !log.Closed && !p.Open:
			p.Header, p.err = log.Header, p.damaged(entry.ErrDamaged)
		default:
			p.Header, p.End, p.closed, p.gap = log.Header, log.End, log.Closed, log.Gap
		}
		if log != nil {
			kept, idle := log.Idle()
			if log.Release(); idle && p.err == nil {
				h.waiting = append(h.waiting, waiting{p.Ref, kept})
				continue
			}
		}
		h.adopt(p)
		h.relate(p)
		h.read = append(h.read, p)
		return true
	}
	return false
}

func (h *history) relate(p *past) {
	for _, undo := range h.undos[p.id()] {
		switch {
		case !undo.Finished:
			p.interrupted = append(p.interrupted, undo)
		case len(undo.Only) > 0:
			p.partly = append(p.partly, undo.Only)
		default:
			p.undone = true
		}
	}
	for _, id := range p.Undoes {
		if !p.undone {
			h.undos[id] = append(h.undos[id], p)
		}
	}
}

func (p *past) id() string { return p.Ref.ID }

func (p *past) damaged(err error) error {
	return hint.Wrap(fmt.Errorf("cannot read the entry %s in the undo store: %w", p.id(), err), "guardrun changes forget "+p.id()+" drops it")
}

func (p *past) tree() (*entry.Tree, error) {
	if p.err != nil {
		return nil, p.err
	}
	log, err := entry.Open(p.Dir)
	if err != nil {
		return nil, p.damaged(err)
	}
	defer log.Release()
	tree, err := log.Tree()
	if err != nil {
		return nil, p.damaged(err)
	}
	return tree, nil
}

// after returns the entries since p, oldest first.
func (h *history) after(p *past) []*past {
	later := slices.Clone(h.read[:slices.Index(h.read, p)])
	slices.Reverse(later)
	return later
}

// pick returns the selected entries, latest first.
func (h *history) pick(s Selection) (picked []*past, err error) {
	for p := range h.backwards {
		switch {
		case s.ID != "" && p.id() != s.ID:
		case s.ID == "" && s.Session != "" && p.Session != s.Session && p.Session != "":
		case p.err != nil:
			return nil, p.err
		case s.ID != "":
			return []*past{p}, nil
		case p.undone || len(p.Undoes) > 0:
		case s.Session != "":
			if p.Session == s.Session {
				picked = append(picked, p)
			}
		case p.FollowUp:
		default:
			if matters, err := p.matters(s.Paths); matters || err != nil {
				return []*past{p}, err
			}
		}
	}
	if s.ID != "" {
		return nil, hint.Wrap(fmt.Errorf("no changes of %s are kept for this project", s.ID),
			"guardrun changes lists the entries; a command that changed nothing has none")
	}
	return picked, nil
}

// Enclosing returns the nearest folder above the project that has entries of its
// own, or "". A command belongs to the project in which it was started.
func (j Journal) Enclosing() string {
	for dir := range paths.Upward(j.Project) {
		if refs, _ := j.Store.List(dir); dir != j.Project && j.Session == "" && len(refs) > 0 {
			return dir
		}
	}
	return ""
}

// matters reports whether a plain undo stops at the entry. With paths, it stops
// only at one that changed some of them.
func (p *past) matters(paths []string) (bool, error) {
	if !p.closed && p.Partial {
		return true, nil // what it changes is not known yet
	}
	plan, err := newPlan(p, paths)
	if err != nil {
		return false, err
	}
	// A path that a gap has swallowed must not be taken from an earlier entry.
	if len(plan.chosen) > 0 || len(p.partly) == 0 && (p.gap || len(paths) == 0 && !plan.tree.Empty()) {
		p.plan = plan
	}
	return p.plan != nil, nil
}

// Entries returns the project's entries, or those of one session, oldest first.
// The error is about those that cannot be read.
func (j Journal) Entries(session string) (entries []Entry, err error) {
	h, err := j.settled()
	if err != nil {
		return nil, err
	}
	for p := range h.backwards {
		if session != "" && p.Session != session && p.err == nil {
			continue
		}
		if tree, failed := p.tree(); failed != nil {
			err = errors.Join(err, failed)
		} else if !tree.Empty() || p.gap || len(p.Undoes) > 0 {
			entries = append(entries, p.describe(tree, (*entry.Node).Changed))
		}
	}
	slices.Reverse(entries)
	return entries, err
}

// Forget deletes the selected entries with their copies, and returns how many.
// An id also stands for the follow-up entry of its command.
func (j Journal) Forget(s Selection) (n int, err error) {
	if err := j.Store.Check(); err != nil {
		return 0, err
	}
	for _, ref := range j.Store.All() {
		chosen := s.ID != "" && (ref.ID == s.ID || ref.ID == s.ID+record.FollowUpSuffix)
		if log, err := entry.Open(ref.Dir); err == nil {
			log.Release()
			chosen = chosen || s.ID == "" && s.Session != "" && log.Session == s.Session
		}
		if !chosen {
			continue
		}
		if failed := j.Store.Remove(ref); failed != nil {
			err = errors.Join(err, fmt.Errorf("cannot forget %s: %w", ref.ID, failed))
		} else {
			n++
		}
	}
	return n, err
}

// Summaries returns a function that says in a line what the entry with an id
// changed, in whichever project, or "". It lists the store at its first call.
func Summaries(s store.Store) func(id string) string {
	refs := sync.OnceValue(func() map[string]store.Ref {
		byID := map[string]store.Ref{}
		for _, ref := range s.All() {
			byID[ref.ID] = ref
		}
		return byID
	})
	return func(id string) string {
		ref, known := refs()[id]
		if !known {
			return ""
		}
		log, err := entry.Open(ref.Dir)
		if err != nil {
			return ""
		}
		defer log.Release()
		tree, err := log.Tree()
		if err != nil || tree.Empty() {
			return ""
		}
		return (&past{Ref: ref, Header: log.Header}).describe(tree, (*entry.Node).Changed).Summary()
	}
}
