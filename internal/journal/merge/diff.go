package merge

import (
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// An edit replaces the old lines from Start to End by the new ones from ReplStart to ReplEnd.
type edit = lcs.Diff

// diff returns the edits from a to b, in order. The library's search gives up
// after about a hundred differences, which bounds its cost, so it is run only
// between the lines that anchor the two texts to each other.
func diff(a, b []string) (edits []edit) {
	var from pair
	for _, to := range append(anchors(a, b), pair{len(a), len(b)}) {
		if x, y := a[from.a:to.a], b[from.b:to.b]; !slices.Equal(x, y) {
			for _, e := range lcs.DiffLines(x, y) {
				edits = append(edits, edit{Start: from.a + e.Start, End: from.a + e.End, ReplStart: from.b + e.ReplStart, ReplEnd: from.b + e.ReplEnd})
			}
		}
		from = pair{to.a + 1, to.b + 1}
	}
	return widen(edits, a, b)
}

// widen makes each insertion or deletion cover the equal lines among which it
// could as well stand, so that no merge depends on the place that the search chose.
func widen(edits []edit, a, b []string) (wide []edit) {
	for i, e := range edits {
		if e.Start == e.End || e.ReplStart == e.ReplEnd {
			floor, ceiling := 0, len(a)
			if i > 0 {
				floor = edits[i-1].End
			}
			if i+1 < len(edits) {
				ceiling = edits[i+1].Start
			}
			up, down := 0, 0
			for e.Start-up > floor && a[e.End-up-1] == b[e.ReplEnd-up-1] {
				up++
			}
			for e.End+down < ceiling && a[e.Start+down] == b[e.ReplStart+down] {
				down++
			}
			e = edit{Start: e.Start - up, End: e.End + down, ReplStart: e.ReplStart - up, ReplEnd: e.ReplEnd + down}
		}
		if last := len(wide) - 1; last >= 0 && wide[last].End >= e.Start {
			wide[last].End, wide[last].ReplEnd = e.End, e.ReplEnd
		} else {
			wide = append(wide, e)
		}
	}
	return wide
}

// A pair is one line's place in both texts.
type pair struct{ a, b int }

// anchors returns the longest series of lines that occur once in each text, and
// in the same order.
func anchors(a, b []string) []pair {
	type tally struct{ inA, inB, atB int }
	lines := make(map[string]tally, len(a))
	for _, line := range a {
		lines[line] = tally{inA: lines[line].inA + 1}
	}
	for i, line := range b {
		if t, ok := lines[line]; ok {
			lines[line] = tally{t.inA, t.inB + 1, i}
		}
	}
	type link struct {
		pair
		previous *link
	}
	var ends []*link // of the best series of each length
	for i, line := range a {
		t := lines[line]
		if t.inA != 1 || t.inB != 1 {
			continue
		}
		next := &link{pair: pair{i, t.atB}}
		n := sort.Search(len(ends), func(n int) bool { return ends[n].b > t.atB })
		if n > 0 {
			next.previous = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, nil)
		}
		ends[n] = next
	}
	series := make([]pair, len(ends))
	for n := len(ends) - 1; n >= 0; n-- {
		series[n] = ends[n].pair
		if n > 0 {
			ends[n-1] = ends[n].previous
		}
	}
	return series
}
