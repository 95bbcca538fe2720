//go:build unix

package entry

import (
	"errors"
	"math"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/manifest"
)

// A closing is one reduction of a log.
type closing struct {
	*reducer
	log     *Log
	limit   int64 // a later change is not the command's
	preview bool  // nothing may be written, in the store or outside it
	ignorer gitfile.Ignorer
	failed  error // why a later attempt must close the entry
}

// check fails the closing if a folder cannot be opened for want of descriptors or
// memory. What the command has left in it would be taken for gone.
func (c *closing) check(err error) {
	if errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) || errors.Is(err, unix.ENOMEM) {
		c.failed = err
	}
}

// Close looks at what the command had not finished with, and writes the manifest.
// The log stays, so that the entry can be locked until the store has filed it.
func (l *Log) Close(end End) error {
	l.Finished = end.Finished
	return l.close(math.MaxInt64, time.Now())
}

// Preview returns the rows so far, and writes nothing.
func (l *Log) Preview() (*manifest.Manifest, error) {
	c := closing{log: l, limit: math.MaxInt64, preview: true}
	return c.reduce(time.Now())
}

func (l *Log) close(limit int64, until time.Time) error {
	c := closing{log: l, limit: limit}
	m, err := c.reduce(until)
	if err != nil {
		return err
	}
	if limit == math.MaxInt64 && !l.Closed {
		m.Surveys = l.results.git.Survey(c.paths())
	}
	use := c.usedCopies()
	if m.Bytes = use.bytes; !m.Empty() { // else the store deletes the entry
		if err := m.Write(); err != nil {
			return err
		}
		// The last number is that of a copy whose record may never have come.
		for number := uint64(1); number <= min(l.Copies, mostCopies)+1; number++ {
			if !use.needs(number) {
				_ = unix.Unlink(CopyPath(l.Dir, number))
			}
		}
		l.deleteHeld()
	}
	l.Manifest, l.Bytes, l.Closed = m, m.Bytes, true
	return nil
}

func (c *closing) reduce(until time.Time) (*manifest.Manifest, error) {
	l := c.log
	if c.reducer = newReducer(&l.Header, l.arriving); l.format == 1 || l.Partial {
		c.unlisted = "/"
	}
	if !c.preview { // the rows of a preview are read after its log is released
		c.seals = &seals{frames: l.Frames, maxRows: l.MaxRows}
	}
	if err := l.Frames(c.apply); err != nil {
		return nil, err
	}
	if l.Partial && !l.Closed {
		if err := c.compare(); err != nil {
			return nil, err
		}
	}
	if !l.Closed { // a closed log of format 1 says how all was left
		c.folder(disk.ByPath("/"), &c.top)
		c.releaseHeld(until)
	}
	c.dropUnsettled(&c.top, "/")
	c.totals.Finished, c.totals.Gap, c.totals.Until = l.Finished, l.Gap, until.UnixNano()
	m := manifest.New(l.Dir, l.Header, c.totals, c.finish())
	if c.seals != nil {
		c.failed = errors.Join(c.failed, c.seals.err)
	}
	return m, c.failed
}

func (c *closing) paths() (paths []string) {
	for _, w := range c.rows {
		for _, path := range [...]string{w.path, w.from} {
			if path != "" {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// A copyUse says by number which copies the rows need, and adds up their sizes.
type copyUse struct {
	needed []bool
	bytes  int64
}

// mostCopies is more than a log of the largest size can name.
const mostCopies = 1 << 26

func (u *copyUse) needs(number uint64) bool {
	return number < uint64(len(u.needed)) && u.needed[number]
}

func (u *copyUse) add(number uint64, size int64) {
	const block = 4 << 10
	if number == 0 || number > mostCopies+1 || u.needs(number) {
		return
	}
	u.needed = append(u.needed, make([]bool, max(int(number)+1-len(u.needed), 0))...)
	u.needed[number], u.bytes = true, u.bytes+(size+block-1)/block*block
}

func (c *closing) usedCopies() copyUse {
	use := c.seals.copies
	for _, w := range c.rows {
		for _, side := range [...]*manifest.Side{w.before, w.after} {
			if side != nil && w.kind != manifest.Move {
				use.add(side.Copy, side.Size)
			}
		}
	}
	return use
}

// compare applies the records that a partial entry's command would have caused.
func (c *closing) compare() error {
	var cursor disk.Cursor
	defer cursor.Close()
	var gone string
	return c.log.Frames(func(records []Record) {
		for _, r := range records {
			if r.Kind != Touch && r.Kind != Absent || disk.Within(r.Path, gone) {
				continue
			}
			now, err := cursor.Look(r.Path)
			if err != nil || now.Type() == r.State.Type() && now.Target == r.State.Target {
				continue
			}
			if gone = r.Path; r.State.Exists() {
				c.apply([]Record{{Kind: Remove, Path: r.Path, State: r.State}})
			}
			if now.Exists() {
				c.apply([]Record{{Kind: Create, Path: r.Path, State: now}})
			}
		}
	})
}

// needsLook reports whether the close has anything to learn at or below a node.
func (n *node) needsLook() bool {
	if !n.settled || n.made && n.isFolder {
		return true
	}
	for _, inner := range n.below {
		if inner.needsLook() {
			return true
		}
	}
	return false
}

// folder settles what is in a folder.
func (c *closing) folder(name disk.Name, n *node) {
	if disk.Within(name.Path, c.unlisted) && n.made {
		c.check(name.Each(func(inner disk.Name) error {
			c.entry(inner, place{n, inner.Base, inner.Path})
			return nil
		}))
		return
	}
	if n.made { // no record names a socket
		name.EachSocket(func(base string) {
			if n.below[base] == nil {
				c.create(place{n, base, disk.Join(name.Path, base)}, false)
			}
		})
	}
	fd, err := name.Pin()
	if c.check(err); err != nil {
		return
	}
	defer unix.Close(fd)
	for _, base := range n.names() {
		if inner := n.below[base]; inner.needsLook() {
			path := disk.Join(name.Path, base)
			c.entry(disk.Name{Dir: fd, Base: base, Path: path}, place{n, base, path})
		}
	}
}

func (c *closing) entry(name disk.Name, p place) {
	state, _ := name.Look()
	late := state.Changed > c.limit
	if !state.Exists() || late && p.node() == nil && name.Born() > c.limit {
		return
	}
	n := c.nodeAt(p, state.IsFolder())
	if !n.settled {
		c.leave(p, c.result(name, state, n.change.before), false)
	}
	if !n.isFolder {
		return
	}
	// A folder can become rebuildable after it was made, by a marker or an ignore file.
	if n.made && Skips(c.header, name.Path, &c.ignorer) && n.allMade() {
		c.skip(&Record{Kind: Skip, Path: name.Path})
		return
	}
	// The command may have shut itself out of a folder that it has changed.
	if !c.preview && c.header.Covers(name.Path) {
		defer name.Admit(state)()
	}
	c.folder(name, n)
}

// result returns the side after a change. before is nil for a new file.
func (c *closing) result(name disk.Name, state disk.State, before *manifest.Side) *manifest.Side {
	left := &manifest.Side{State: state, Unknown: state.Changed > c.limit && !state.IsFolder()}
	switch summed := before != nil && before.Sum != ""; {
	case left.Unknown, before != nil && !hasContent(before):
	case !c.preview:
		left.Sum, left.Copy = c.log.KeepResult(name, state, summed)
	case summed && state.IsRegular():
		left.Sum = Sum(name, name.Path)
	}
	return left
}

// releaseHeld ends the open rows of jobs that were killed with their supervisor.
func (c *closing) releaseHeld(at time.Time) {
	if c.preview {
		return
	}
	var cursor disk.Cursor
	defer cursor.Close()
	c.now = max(c.now, at.UnixNano())
	for _, path := range HeldFiles(c.log.Dir) {
		if path = c.log.rebased(path); c.header.Covers(path) {
			state, _ := cursor.Look(path)
			c.release(path, &manifest.Side{State: state, Unknown: state.Changed > c.limit})
		}
	}
}
