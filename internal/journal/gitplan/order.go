package gitplan

import (
	"cmp"
	"slices"
)

// deltas cuts the work's rows of files into deltas, the latest first.
func deltas(work []Entry) (list []*delta) {
	times := map[string][]int64{}
	for _, row := range slices.DeleteFunc(inOrder(work), isFolder) {
		times[row.Path] = append(times[row.Path], row.At)
	}
	for _, e := range work {
		parts, surveyed := parts(slices.DeleteFunc(slices.Clone(e.Rows), isFolder), times), parseSurvey(e.Survey)
		for _, rows := range parts {
			d := &delta{rows: map[string]Row{}, at: rows[0].At, survey: surveyed, shared: len(parts) > 1}
			for _, row := range rows {
				d.rows[row.Path] = row
			}
			list = append(list, d)
		}
	}
	slices.SortStableFunc(list, func(a, b *delta) int { return cmp.Compare(a.at, b.at) })
	slices.Reverse(list)
	return list
}

// inOrder returns all rows of the work, the earliest first.
func inOrder(work []Entry) (rows []Row) {
	for _, e := range work {
		rows = append(rows, e.Rows...)
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(a.At, b.At) })
	return rows
}

// parts cuts a command's rows before each one that follows another change of its
// path within the part's time, be that the command's own or an overlapping one's.
// A cut is at the longest pause between the two changes, which keeps the files of
// one run of git together. Times has the times of each path's rows.
func parts(rows []Row, times map[string][]int64) (list [][]Row) {
	start, last := 0, map[string]int{}
	for i, row := range rows {
		from := i // the last row before that other change
		if own, seen := last[row.Path]; seen && own >= start {
			from = own
		} else if n, _ := slices.BinarySearch(times[row.Path], row.At); n > 0 && times[row.Path][n-1] > rows[start].At {
			for rows[from].At >= times[row.Path][n-1] {
				from--
			}
		}
		if last[row.Path] = i; from == i {
			continue
		}
		cut := i
		for at := i - 1; at > from; at-- {
			if rows[at].At-rows[at-1].At > rows[cut].At-rows[cut-1].At {
				cut = at
			}
		}
		list, start = append(list, rows[start:cut]), cut
	}
	if len(rows) > 0 {
		list = append(list, rows[start:])
	}
	return list
}
