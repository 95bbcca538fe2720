//go:build unix

package entry

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/journal/disk"
)

// A place is a folder in which the log names something. Unlike a Tree it takes
// a few bytes for each file.
type place struct {
	below map[string]*place
	names []byte // each ends in a zero byte
	made  bool   // by the command, so the log does not name all that is in it
}

func (p *place) at(path string) *place {
	for name := range strings.SplitSeq(path, "/") {
		if name == "" {
			continue
		}
		if p.below[name] == nil {
			p.put(name, &place{made: p.made})
		}
		p = p.below[name]
	}
	return p
}

func (p *place) put(name string, below *place) {
	if p.below == nil {
		p.below = map[string]*place{}
	}
	p.below[strings.Clone(name)] = below
}

// take detaches the place at path, which is nil for what is no folder.
func (p *place) take(path string, state disk.State) *place {
	if !state.IsFolder() {
		return nil
	}
	dir, base := disk.Split(path)
	taken := p.at(path)
	delete(p.at(dir).below, base)
	return taken
}

func (p *place) note(path string, folder *place) {
	dir, base := disk.Split(path)
	parent := p.at(dir)
	parent.names = append(append(parent.names, base...), 0)
	if folder != nil {
		parent.put(base, folder)
	}
}

func (p *place) apply(records []Record) {
	for i, r := range records {
		switch {
		case r.Kind == Create && r.State.IsFolder():
			p.note(r.Path, &place{made: true})
		case r.Kind == Create, r.Kind == Touch:
			p.note(r.Path, nil)
		case r.Kind == Remove, r.Kind == Drop:
			p.take(r.Path, r.State)
		case r.Kind == Move:
			p.note(r.To, p.take(r.Path, r.State))
		case r.Kind == Swap && i > 0: // it follows the Touch of its other side
			one, other := p.take(r.Path, r.State), p.take(r.To, records[i-1].State)
			p.note(r.To, one)
			p.note(r.Path, other)
		}
	}
}

// Close notes how the command has left each path, and ends the log.
func (l *Log) Close(end End) error {
	return l.close(end, math.MaxInt64)
}

// CloseAbandoned closes a log whose writer is gone. What has changed after the
// writer's last sign of life is someone else's work.
func (l *Log) CloseAbandoned() error {
	// The command can write a little longer than its supervisor is seen alive.
	const grace = 150 * time.Millisecond
	info, err := l.file.Stat()
	if err != nil {
		return err
	}
	limit := info.ModTime().Add(grace).UnixNano()
	if l.Partial {
		limit, err = math.MaxInt64, l.compare()
	} else {
		err = l.settleLast()
	}
	if err == nil {
		err = l.close(End{Bytes: max(SizeOf(l.Dir)-l.size, 0), Finished: l.Partial}, limit)
	}
	if err != nil {
		l.Vouch(info.ModTime()) // for the next attempt
	}
	return err
}

// SizeOf returns the bytes of all files in an entry's folder.
func SizeOf(dir string) (bytes int64) {
	_ = disk.ByPath(dir).Each(func(name disk.Name) error {
		state, _ := name.Look()
		bytes += state.Size
		return nil
	})
	return bytes
}

// settleLast retracts the last frame if its call was never made. It also drops
// what an earlier attempt to close the log has written.
func (l *Log) settleLast() error {
	var last []Record
	var closing int64
	var copies uint64
	err := l.Frames(func(records []Record) {
		if kind := records[0].Kind; closing == 0 && (kind == Leave || kind == Late) {
			closing = l.last
		}
		for _, r := range records {
			copies = max(copies, r.Copy)
		}
		last = append(last[:0], records...)
	})
	if err != nil {
		return err
	}
	_ = unix.Unlink(CopyPath(l.Dir, copies+1)) // its record never came
	if closing != 0 {
		l.last = closing
		return l.Retract()
	}
	if happened(last) {
		return l.file.Truncate(l.size)
	}
	for _, r := range last {
		if r.Copy != 0 {
			_ = unix.Unlink(CopyPath(l.Dir, r.Copy)) // a second name of a file that is still in place
		}
	}
	return l.Retract()
}

// happened reports whether the disk shows a sign of the call.
func happened(records []Record) bool {
	var cursor disk.Cursor
	defer cursor.Close()
	undone := false
	for _, r := range records {
		if r.Kind == Restore {
			continue // it has no path
		}
		now, err := cursor.Look(r.Path)
		switch r.Kind {
		case Remove, Drop, Move, Swap:
			if err != nil || now.Inode != r.State.Inode || now.Type() != r.State.Type() {
				return true
			}
			// Another file may have been given the inode since.
			if r.Kind == Remove && !now.IsFolder() && now.Version != r.State.Version && now.Links < 2 {
				return true
			}
			undone = true
		case Create:
			undone = undone || err == nil && !now.Exists()
		}
	}
	return !undone
}

// compare adds the records that a partial entry's command would have caused.
func (l *Log) compare() error {
	var cursor disk.Cursor
	defer cursor.Close()
	var gone string
	err := l.Frames(func(records []Record) {
		for _, r := range records {
			if r.Kind != Touch && r.Kind != Absent || within(r.Path, gone) {
				continue
			}
			now, err := cursor.Look(r.Path)
			if err != nil || now.Type() == r.State.Type() && now.Target == r.State.Target {
				continue
			}
			if gone = r.Path; r.State.Exists() {
				l.buffer(Record{Kind: Remove, Path: r.Path, State: r.State})
			}
			if now.Exists() {
				l.buffer(Record{Kind: Create, Path: r.Path, State: now})
			}
		}
	})
	if err != nil {
		l.out.data = nil
		return err
	}
	return errors.Join(l.file.Truncate(l.size), l.flush())
}

// A closing is one walk over the places of a log.
type closing struct {
	*Log
	limit   int64 // a later change is not the command's
	summer  Summer
	ignorer gitfile.Ignorer
	err     error
}

func (l *Log) close(end End, limit int64) error {
	var top place
	if err := l.Frames(top.apply); err != nil {
		return err
	}
	c := closing{Log: l, limit: limit}
	c.folder(disk.ByPath("/"), &top)
	l.out.end(end)
	if err := errors.Join(c.err, l.flush()); err != nil {
		return err
	}
	l.End, l.Closed, l.size = end, true, l.size-endSize
	return nil
}

func (c *closing) add(r Record) {
	if c.buffer(r); len(c.out.data) > 64<<10 {
		if err := c.flush(); err != nil {
			c.err = err
		}
	}
}

func (c *closing) folder(name disk.Name, p *place) {
	named := strings.Split(string(p.names), "\x00")
	named = slices.AppendSeq(named[:len(named)-1], maps.Keys(p.below))
	slices.Sort(named)
	p.names = nil
	if p.made {
		_ = name.Each(func(inner disk.Name) error {
			_, known := slices.BinarySearch(named, inner.Base)
			c.entry(inner, p, known)
			return nil
		})
		return
	}
	fd, err := name.Pin()
	if err != nil {
		return
	}
	defer unix.Close(fd)
	for _, base := range slices.Compact(named) {
		c.entry(disk.Name{Dir: fd, Base: base, Path: disk.Join(name.Path, base)}, p, true)
	}
}

func (c *closing) entry(name disk.Name, parent *place, known bool) {
	state, _ := name.Look()
	late := state.Changed > c.limit
	if !state.Exists() || late && !known && name.Born() > c.limit {
		return
	}
	inner := parent.below[name.Base]
	if inner == nil && parent.made {
		inner = &place{made: true}
	}
	enter := state.IsFolder() && inner != nil
	if enter && inner.made && len(inner.names)+len(inner.below) == 0 && c.Skips(name.Path, &c.ignorer) {
		c.add(Record{Kind: Skip, Path: name.Path})
		return
	}
	covered := c.Covers(name.Path) // else it is a folder above the roots
	if covered && late && !state.IsFolder() {
		c.add(Record{Kind: Late, Path: name.Path, State: state})
	} else if covered {
		state.Sum = c.summer.Sum(name, name.Path, state)
		c.add(Record{Kind: Leave, Path: name.Path, State: state})
	}
	if !enter {
		return
	}
	// The command may have shut itself out of a folder that it has changed.
	if covered {
		defer name.Admit(state)()
	}
	c.folder(name, inner)
}
