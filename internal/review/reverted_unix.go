//go:build unix

package review

import (
	"slices"

	"github.com/guardrun/guardrun/internal/journal"
)

// A changeRef names one of an entry's Files.
type changeRef struct {
	entry string
	index int
}

// reverted has the changes that are undone, each with the id of the undo that took it back.
type reverted map[changeRef]string

// A turn is what one undo did: it took changes back, or as a redo brought them back.
type turn struct {
	changes []changeRef
	reverts bool
}

// replay follows the undos among the entries, which are oldest first.
func replay(entries []journal.Entry) reverted {
	state, turns, files := reverted{}, map[string]turn{}, map[string][]journal.Change{}
	for _, e := range entries {
		if len(e.Undoes) == 0 {
			files[e.ID] = e.Files
			continue
		}
		// An undo names the entries that were chosen, the oldest last, and the undos of those.
		chosen := e.Undoes[len(e.Undoes)-1]
		earlier, isRedo := turns[chosen]
		now, named, partly := turn{reverts: !earlier.reverts}, names{}, map[string]bool{}
		for _, change := range e.Files {
			named.add(change)
		}
		for _, id := range e.Partly {
			partly[id] = true
		}
		take := func(ref changeRef, of string) {
			whole := !partly[of] && !e.Killed && !e.Running
			if (whole || named.follow(files[ref.entry][ref.index])) && (state[ref] == "") == now.reverts {
				now.changes = append(now.changes, ref)
			}
		}
		for _, ref := range earlier.changes {
			take(ref, chosen)
		}
		for _, id := range slices.Backward(e.Undoes) {
			for i := 0; i < len(files[id]) && !isRedo; i++ {
				take(changeRef{id, i}, id)
			}
		}
		for _, ref := range now.changes {
			if delete(state, ref); now.reverts {
				state[ref] = e.ID
			}
		}
		turns[e.ID] = now
	}
	return state
}

// of reports whether all of an entry is undone, and whether any of it is.
func (r reverted) of(e journal.Entry) (all, some bool) {
	count := 0
	for i := range e.Files {
		if r[changeRef{e.ID, i}] != "" {
			count++
		}
	}
	return e.Undone || count > 0 && count == len(e.Files) && !e.PartlyUndone, e.Undone || e.PartlyUndone || count > 0
}

// names is a set of paths. git's own files go back only all together, so one name stands for them.
type names map[string]bool

func (n names) add(c journal.Change) {
	for _, name := range namesOf(c) {
		n[name] = true
	}
}

// follow reports whether a change is to one of the paths, and if so adds the other end of a move.
func (n names) follow(c journal.Change) bool {
	found := slices.ContainsFunc(namesOf(c), func(name string) bool { return n[name] })
	if found {
		n.add(c)
	}
	return found
}

func namesOf(c journal.Change) []string {
	switch {
	case c.InGit():
		return []string{".git"}
	case c.From != "":
		return []string{c.Path, c.From}
	}
	return []string{c.Path}
}
