package filepolicy

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/protected"
)

// An index finds the protected paths that bear on one path, where the settings
// name too many to go through for each. Its keys are paths in lower case.
type index struct {
	all             protected.Paths
	entries, hidden lookup
}

type lookup struct {
	at    map[string][]int // what lies exactly there
	below map[string]int   // the shortest path at or below
}

func newIndex(all protected.Paths) *index {
	const few = 100
	if len(all.Entries)+len(all.Hidden) <= few {
		return nil
	}
	entries := make([]string, len(all.Entries))
	for i, entry := range all.Entries {
		entries[i] = entry.Path
	}
	return &index{all, newLookup(entries), newLookup(all.Hidden)}
}

func newLookup(list []string) lookup {
	l := lookup{map[string][]int{}, map[string]int{}}
	for i, path := range list {
		key := strings.ToLower(path)
		l.at[key] = append(l.at[key], i)
		for dir := range paths.Upward(key) {
			if known, ok := l.below[dir]; !ok || len(path) < len(list[known]) {
				l.below[dir] = i
			}
		}
	}
	return l
}

func (l lookup) near(path string) (found []int) {
	key := strings.ToLower(path)
	if i, ok := l.below[key]; ok {
		found = append(found, i)
	}
	for dir := range paths.Upward(key) {
		found = append(found, l.at[dir]...)
	}
	slices.Sort(found)
	return found
}

// Near returns protected paths that give the same answers about path as all of
// them do.
func (p *Policy) Near(path string) protected.Paths {
	if p.index == nil {
		return p.Protected
	}
	var near protected.Paths
	for _, i := range p.index.entries.near(path) {
		near.Entries = append(near.Entries, p.index.all.Entries[i])
	}
	for _, i := range p.index.hidden.near(path) {
		near.Hidden = append(near.Hidden, p.index.all.Hidden[i])
	}
	return near
}
