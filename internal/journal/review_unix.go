//go:build unix

package journal

import (
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/journal/manifest"
	"github.com/guardrun/guardrun/internal/journal/patch"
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

// Reviewed is an entry as a review shows it.
type Reviewed struct {
	Entry
	// NotInGit lists the deleted files that are older than the session, and whose
	// content git does not have.
	NotInGit []string
}

// Review is a session's part of a project's history. It keeps what it has read, so that
// going from one entry's diff to the next reads no entry again. It serves one call at a time.
type Review struct {
	Entries []Reviewed // the session's, and every undo since they began; oldest first

	session string
	h       *history
}

// Review reads a session. With an error about some entries, it still has the others.
func (j Journal) Review(session string) (*Review, error) {
	h, err := j.settled()
	if err != nil {
		return nil, err
	}
	var entries []Reviewed
	var wanted, undos []*storedEntry
	for e := range h.backwards {
		if e.Session == session || e.err != nil && e.Session == "" {
			wanted, undos = append(append(wanted, undos...), e), nil
		} else if len(e.Undoes) > 0 {
			undos = append(undos, e)
		}
	}
	deletions := deletions{made: Made{}}
	defer deletions.git.Close()
	for _, e := range slices.Backward(wanted) {
		if failed := e.load(); failed != nil {
			err = errors.Join(err, failed)
		} else if len(e.Undoes) > 0 {
			entries = append(entries, Reviewed{Entry: describe(&e.Entry, e.rows, j.Project)})
		} else if e.Listed() {
			described := describe(&e.Entry, e.rows, j.Project)
			entries = append(entries, Reviewed{described, deletions.notInGit(e, described.Files, j.Project)})
		}
	}
	return &Review{entries, session, h}, err
}

// ShowEntry gives out all that one entry did, also what has been undone since.
func (r *Review) ShowEntry(out patch.Sink, id string) error {
	work, err := r.h.named(Selection{ID: id})
	if err != nil {
		return err
	}
	defer func(undone bool) { work[0].Undone = undone }(work[0].Undone)
	work[0].Undone = true // such an entry is shown as it was done
	return r.show(out, work, r.h.Journal)
}

// ShowSession gives out what the session did and is not undone, without the content of
// the paths that hides reports.
func (r *Review) ShowSession(out patch.Sink, hides func(path string) bool) error {
	work, err := r.h.named(Selection{Session: r.session})
	if len(work) == 0 || len(work) == 1 && work[0].Undone { // one entry alone would be shown as it was done
		return err
	}
	j := r.h.Journal
	j.Hides = hides
	return r.show(out, work, j)
}

func (r *Review) show(out patch.Sink, work []*storedEntry, j Journal) error {
	choice, err := r.h.choice(work, nil, false)
	if err != nil {
		return err
	}
	return j.write(out, plan.Show(choice))
}

// Made tells by path whether a session has made a file itself.
type Made map[string]bool

// Move follows the files through the moves among one entry's changes.
func (m Made) Move(changes []Change) {
	moves, arrived := map[string]string{}, Made{}
	for _, c := range changes {
		switch {
		case c.Kind != Moved:
		case c.Folder:
			moves[c.From] = c.Path
		default:
			arrived[c.Path] = m[c.From]
			delete(m, c.From)
		}
	}
	if len(moves) > 0 {
		for path, made := range m {
			for dir := range paths.Upward(path) {
				if to, moved := moves[dir]; moved {
					arrived[to+path[len(dir):]] = made
					delete(m, path)
					break
				}
			}
		}
	}
	maps.Copy(m, arrived)
}

// deletions finds the deleted files of a session's entries, given in order, that git does not have.
type deletions struct {
	made   Made
	git    gitfile.Objects
	index  gitfile.Copies
	hashed int64
}

func (d *deletions) notInGit(e *storedEntry, changes []Change, project string) (files []string) {
	deleted := map[string]bool{}
	for _, c := range changes {
		if c.Kind == Deleted {
			deleted[c.Path] = !c.Folder && !c.InGit() && !d.made[c.Path]
			delete(d.made, c.Path)
		}
	}
	d.made.Move(changes)
	for _, c := range changes {
		if c.Kind == Created {
			d.made[c.Path] = true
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
