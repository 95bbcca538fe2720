//go:build unix

package journal

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
)

// A view shows the disk as it will be once some plans have been carried out, so
// that a whole session can be checked before anything changes.
type view struct {
	*versions
	cursor *disk.Cursor
	plans  []*plan // in the order in which they are carried out
}

// look returns what is at path. known is false below a folder that is shut.
func (w view) look(path string) (seen sight, known bool) {
	if len(w.plans) == 0 {
		state, err := w.cursor.Look(path)
		return sight{state, path}, !errors.Is(err, unix.EACCES)
	}
	pl := w.plans[len(w.plans)-1]
	w.plans = w.plans[:len(w.plans)-1]
	n, rest, absent := pl.follow(path)
	switch {
	case absent:
		return sight{}, true
	case rest != "":
		seen, known = w.look(disk.Join(n.Path(), rest))
	case pl.chosen[n] && n.Gone():
		return pl.before(n), true
	default:
		seen, known = w.look(n.Path())
	}
	if rest == "" && pl.chosen[n] && n.File != nil {
		if n.Rewritten() && pl.sources[n.File].path != "" {
			return pl.before(n), true
		}
		if n.AccessChanged() {
			seen.Mode, seen.UID, seen.GID = n.File.Before.Mode, n.File.Before.UID, n.File.Before.GID
		}
	} else if file := pl.shared[w.first(seen.Version)]; file != nil && seen.Type() == file.Before.Type() {
		seen = sight{file.Before, cmp.Or(pl.sources[file].path, seen.at)}
		seen.Changed = 0
	}
	return seen, known
}

// names returns all that can be in a folder. Not each of them has to exist.
func (w view) names(dir string) (names []string) {
	if len(w.plans) == 0 {
		if folder, err := w.cursor.Name(dir); err == nil {
			_ = folder.Each(func(inner disk.Name) error {
				names = append(names, inner.Base)
				return nil
			})
		}
		return names
	}
	pl := w.plans[len(w.plans)-1]
	w.plans = w.plans[:len(w.plans)-1]
	n, rest, absent := pl.follow(dir)
	switch {
	case absent:
		return nil
	case rest != "":
		return w.names(disk.Join(n.Path(), rest))
	}
	names = slices.AppendSeq(w.names(n.Path()), maps.Keys(n.Before))
	slices.Sort(names)
	return slices.Compact(names)
}

func (pl *plan) before(n *entry.Node) sight {
	if n.File == nil {
		return sight{State: disk.State{Mode: disk.Folder | 0o755}}
	}
	seen := sight{n.File.Before, pl.sources[n.File].path}
	seen.Changed = 0
	return seen
}

// follow returns the last node on the way to where path will be after the plan,
// and the rest of the way.
func (pl *plan) follow(path string) (n *entry.Node, rest string, absent bool) {
	n = pl.tree.Top
	for rest = path[1:]; rest != ""; {
		name, after, _ := strings.Cut(rest, "/")
		holder := n
		if n.Gone() {
			if holder = n.Successor(); holder != nil && !merges(holder) {
				holder, absent = nil, true
			}
		}
		next := n.Before[name]
		if !pl.chosen[next] {
			if holder == nil || holder.After[name] == nil {
				return n, rest, absent
			}
			if next = holder.After[name]; pl.chosen[next] && (next.Moved() || after == "" || !next.IsFolder()) {
				return n, rest, true
			}
		}
		n, rest, absent = next, after, false
	}
	return n, "", false
}

func relative(path, project string) string {
	switch {
	case path == project:
		return "."
	case paths.Within(path, project):
		return paths.Below(path, project)
	}
	return path
}

func withinAny(path string, list []string) bool {
	for _, dir := range list {
		if paths.Within(path, dir) {
			return true
		}
	}
	return false
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// omit drops the changes that would be said to have been restored, and were not.
func (e *Entry) omit(lost []Problem) {
	paths := map[string]bool{}
	for _, p := range lost {
		paths[p.Path] = true
	}
	e.Files = slices.DeleteFunc(e.Files, func(c Change) bool { return c.Kind != Moved && c.Kind != Created && paths[c.Path] })
}
