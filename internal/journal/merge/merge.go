// Package merge combines two edits of one text, line by line.
package merge

import (
	"bytes"
	"slices"
	"strings"
)

// IsText reports whether content can be merged by lines.
func IsText(content []byte) bool { return bytes.IndexByte(content, 0) < 0 }

// Text returns base with the edits that made ours and those that made theirs.
// It fails if one is not text, or if both change the same lines in different
// ways. A line's end is part of the line.
//
// To take a change back, base is the content after it, ours the present one and
// theirs the content before it.
func Text(base, ours, theirs []byte) (merged []byte, ok bool) {
	switch {
	case bytes.Equal(base, ours):
		return theirs, true
	case bytes.Equal(base, theirs), bytes.Equal(ours, theirs):
		return ours, true
	case !IsText(base) || !IsText(ours) || !IsText(theirs):
		return nil, false
	}
	old := split(base)
	a, b := newSide(old, split(ours)), newSide(old, split(theirs))
	var out []string
	done := 0
	for len(a.edits)+len(b.edits) > 0 {
		start, end, inA, inB := nextGroup(a.edits, b.edits)
		fromA, fromB := a.take(inA, start, end), b.take(inB, start, end)
		if inA == 0 {
			fromA = fromB
		} else if inB > 0 && !slices.Equal(fromA, fromB) {
			return nil, false
		}
		out, done = append(append(out, old[done:start]...), fromA...), end
	}
	return join(append(out, old[done:]...))
}

func split(text []byte) []string { return slices.Collect(strings.Lines(string(text))) }

// join fails if a line without an end is not the last: two lines would become one.
func join(lines []string) (text []byte, ok bool) {
	text = []byte{}
	for i, line := range lines {
		if i < len(lines)-1 && !strings.HasSuffix(line, "\n") {
			return nil, false
		}
		text = append(text, line...)
	}
	return text, true
}

// A side is one edited text, with the edits that are not yet merged.
type side struct {
	lines []string
	edits []edit
}

func newSide(old, lines []string) *side { return &side{lines, diff(old, lines)} }

// take consumes n edits, and returns what they make of the base's lines from start to end.
func (s *side) take(n, start, end int) []string {
	if n == 0 {
		return nil
	}
	first, last := s.edits[0], s.edits[n-1]
	s.edits = s.edits[n:]
	return s.lines[first.ReplStart-(first.Start-start) : last.ReplEnd+(end-last.End)]
}

// nextGroup finds the first run of edits that overlap. It returns their lines in
// the base, and how many edits of each side belong to it.
func nextGroup(a, b []edit) (start, end, inA, inB int) {
	if len(a) == 0 || len(b) > 0 && before(b[0], a[0]) {
		start, end, inB, inA = nextGroup(b, a)
		return start, end, inA, inB
	}
	start, end, inA = a[0].Start, a[0].End, 1
	for {
		switch {
		case inB < len(b) && overlap(a[inA-1], b[inB]):
			end, inB = max(end, b[inB].End), inB+1
		case inA < len(a) && inB > 0 && overlap(a[inA], b[inB-1]):
			end, inA = max(end, a[inA].End), inA+1
		default:
			return start, end, inA, inB
		}
	}
}

func before(a, b edit) bool { return a.Start < b.Start || a.Start == b.Start && a.End < b.End }

// overlap reports whether two edits share a line, or meet where both add lines
// in an order that nothing decides. Edits of neighbouring lines do not overlap.
func overlap(a, b edit) bool {
	if a.Start < b.End && b.Start < a.End {
		return true
	}
	meet := a.End == b.Start || b.End == a.Start
	return meet && grows(a) && grows(b)
}

func grows(e edit) bool { return e.ReplEnd-e.ReplStart > e.End-e.Start }
