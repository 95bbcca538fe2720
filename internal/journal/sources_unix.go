//go:build unix

package journal

import (
	"cmp"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
)

const noCopy = "it has been changed since, and there is no copy"

// findSources looks for the content of each file that needs one. Where there is
// none, what stands in the file's place is left alone.
func (pl *plan) findSources(v *versions) {
	pl.sources, pl.shared = make(map[*entry.File]source, len(pl.tree.Files)), map[disk.Version]*entry.File{}
	for _, file := range pl.tree.Files {
		needed, survives := len(file.Names) == 0 && pl.whole && file.Copy != 0, false
		for _, n := range file.Names {
			needed = needed || pl.chosen[n] && (n.Gone() || n.Rewritten())
			survives = survives || n.Is.Folder != nil && !n.Rewritten()
		}
		restored := pl.whole || slices.ContainsFunc(file.Names, func(n *entry.Node) bool { return pl.chosen[n] })
		if restored && !file.Before.IsFolder() && (file.Before.Links > 1 || file.Last.Links > 1) {
			pl.shared[v.first(file.Last.Version)] = file
		}
		if !needed || !file.Before.IsRegular() {
			continue
		}
		if from := v.copyOf(pl.past, file); from.path != "" {
			pl.sources[file] = from
		} else if !survives {
			pl.giveUp(file)
		}
	}
	for _, r := range pl.tree.Lost {
		pl.problem(&pl.lost, r.Path, r.Lost)
	}
	if pl.gap {
		pl.lost = append(pl.lost, pl.unrecorded())
	}
	pl.spareRemains()
}

func (p *past) unrecorded() Problem {
	return Problem{"other changes of " + p.id(), "the log could not be continued"}
}

func (pl *plan) giveUp(file *entry.File) {
	reason := file.Lost
	if reason == "" && file.Copy == 0 {
		reason = noCopy
	} else if reason == "" {
		reason = "its copy is missing from the store, or damaged"
	}
	for _, n := range file.Names {
		if !pl.chosen[n] {
			continue
		}
		pl.problem(&pl.lost, n.Origin(), reason)
		pl.unkept = append(pl.unkept, n)
		if next := n.Successor(); n.Gone() && next != nil && next.Made() {
			pl.spare(next)
		}
		if n.Gone() || !n.Moved() && !n.AccessChanged() {
			delete(pl.chosen, n)
		}
	}
}

// spare leaves what the command made at and below n.
func (pl *plan) spare(n *entry.Node) {
	if n.Made() {
		delete(pl.chosen, n)
		for _, inner := range n.After {
			pl.spare(inner)
		}
	}
}

// spareRemains leaves what the command made wherever that may be the last of
// something that cannot come back.
func (pl *plan) spareRemains() {
	if len(pl.unkept) == 0 && !pl.gap {
		return
	}
	bySize, byName := map[int64]*entry.Node{}, map[string]*entry.Node{}
	for _, n := range pl.unkept {
		if n.Gone() && n.File.Before.Size > 0 {
			bySize[n.File.Before.Size], byName[n.Was.Name] = n, n
		}
	}
	inTheWay := map[*entry.Node]bool{}
	for _, n := range pl.tree.Present() {
		if !n.Made() || !pl.chosen[n] {
			continue
		}
		if inTheWay[n.Is.Folder] || pl.chosen[n.Predecessor()] {
			inTheWay[n] = !merges(n)
			continue
		}
		// A move or a copy has the size of its original, and gzip adds to the name.
		stem := n.Is.Name[:max(strings.LastIndexByte(n.Is.Name, '.'), 0)]
		switch original := cmp.Or(bySize[n.Left.Size], byName[stem]); {
		case pl.gap:
			pl.problem(&pl.stayed, "what is new after "+pl.id(), "it may be older, and have been moved there")
		case original != nil && n.Left.IsRegular():
			pl.problem(&pl.stayed, n.Path(), "it may be all that is left of "+relative(original.Origin(), pl.Header.Project))
		default:
			continue
		}
		delete(pl.chosen, n)
	}
}
