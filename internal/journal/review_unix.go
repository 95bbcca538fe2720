//go:build unix

package journal

import (
	"errors"
	"io"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/journal/manifest"
	"github.com/guardrun/guardrun/internal/journal/plan"
	"github.com/guardrun/guardrun/internal/journal/store"
)

// Latest returns the session and the time of the latest entry that is no undo, in
// whichever project. Without one the session is "".
func Latest(s store.Store) (session string, at time.Time) {
	if s.Dir == "" || s.Check() != nil {
		return "", at
	}
	for _, ref := range slices.Backward(s.All()) {
		if e, idle := open(ref); idle == nil && e.err == nil && e.isCommand() {
			return e.Session, time.Unix(0, ref.At)
		}
	}
	return "", at
}

// InGit reports whether the change is to a file in a git directory.
func (c Change) InGit() bool { return c.repository() != "" }

// Reviewed is an entry with what has become of it.
type Reviewed struct {
	Entry
	// Standing is what is left of Files after the undos.
	Standing []Change
	// NotInGit lists the deleted files that are older than the session, and whose
	// content git does not have.
	NotInGit []string
}

// Review returns a session's entries, and the undos of any session since they began,
// both oldest first. The error is about those that cannot be read.
func (j Journal) Review(session string) (entries []Reviewed, undos []Entry, err error) {
	h, err := j.settled()
	if err != nil {
		return nil, nil, err
	}
	var own, later, pending []*storedEntry
	for e := range h.backwards {
		if len(e.Undoes) > 0 {
			pending = append(pending, e)
		}
		if e.Session != session && (e.err == nil || e.Session != "") {
			continue
		}
		if failed := e.load(); failed != nil {
			err = errors.Join(err, failed)
		} else {
			own, later, pending = append(own, e), append(later, pending...), nil
		}
	}
	named := map[string]bool{}
	for _, e := range slices.Backward(later) {
		if e.load() == nil {
			undos = append(undos, describe(&e.Entry, e.rows, j.Project))
		}
		for _, id := range e.Undoes {
			named[id] = true
		}
	}
	work := slices.DeleteFunc(slices.Clone(own), func(e *storedEntry) bool { return len(e.Undoes) > 0 })
	var standing map[*manifest.Row]bool
	if slices.ContainsFunc(work, func(e *storedEntry) bool { return named[e.Ref.ID] && !e.Undone }) {
		choice, failed := h.choice(work, nil, false)
		if failed != nil {
			return nil, nil, failed
		}
		standing = plan.Standing(choice)
	}
	deletions := deletions{made: map[string]bool{}}
	defer deletions.git.Close()
	for _, e := range slices.Backward(own) {
		if !e.Listed() && len(e.Undoes) == 0 {
			continue
		}
		r := Reviewed{Entry: describe(&e.Entry, e.rows, j.Project)}
		switch {
		case e.Undone:
		case !named[e.Ref.ID] || len(e.Undoes) > 0:
			r.Standing = r.Files
		default:
			rows := slices.DeleteFunc(slices.Collect(e.rows), func(row *manifest.Row) bool { return !standing[row] })
			r.Standing = describe(&e.Entry, slices.Values(rows), j.Project).Files
		}
		if len(e.Undoes) == 0 {
			r.NotInGit = deletions.notInGit(e, r.Files, j.Project)
		}
		entries = append(entries, r)
	}
	return entries, undos, err
}

// deletions finds the deleted files of a session's entries, given in order, that git does not have.
type deletions struct {
	made   map[string]bool
	git    gitfile.Objects
	index  gitfile.Copies
	hashed int64
}

func (d *deletions) notInGit(e *storedEntry, changes []Change, project string) (files []string) {
	deleted := map[string]bool{}
	for _, c := range changes {
		switch {
		case c.Kind == Created || c.Kind == Moved && d.made[c.From]:
			d.made[c.Path] = true
		case c.Kind == Deleted && !c.Folder && !c.InGit() && !d.made[c.Path]:
			deleted[c.Path] = true
		}
	}
	for row := range e.rows {
		if name := relative(row.Path, project); deleted[name] && row.Kind == manifest.Change && row.Before.IsRegular() {
			if delete(deleted, name); !d.inGit(e, row) {
				files = append(files, name)
			}
		}
	}
	slices.Sort(files)
	return files
}

// inGit goes by the content. Where that is gone, or too much to read, it goes by the name.
func (d *deletions) inGit(e *storedEntry, row *manifest.Row) bool {
	const maxHashed = 256 << 20
	if size := row.Before.Size; row.Before.Copy != 0 && size <= plan.MaxText && d.hashed+size <= maxHashed {
		d.hashed += size
		if content, err := e.content(row.Before.Copy); err == nil {
			return d.git.Has(row.Path, content)
		}
	}
	return d.index.Tracks(row.Path)
}

func (e *storedEntry) content(number uint64) ([]byte, error) {
	name, err := e.Ref.Content(number)
	if err != nil {
		return nil, err
	}
	file, err := name.OpenAsOwner(unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, plan.MaxText))
}
