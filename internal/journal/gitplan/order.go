package gitplan

import (
	"cmp"
	"slices"
)

// deltas cuts the work's rows of files into deltas, the latest first.
func deltas(work []Entry) (list []*delta) {
	times, net := timesOf(work), make([]Entry, len(work))
	for i, e := range work {
		net[i].Rows = slices.DeleteFunc(joined(e.Rows, times), isFolder)
	}
	times = timesOf(net)
	for i, e := range work {
		parts, surveyed := parts(net[i].Rows, times), parseSurvey(e.Survey)
		for n, rows := range parts {
			d := &delta{rows: map[string]Row{}, key: rows[0].Key, at: rows[0].At, survey: surveyed, continued: n < len(parts)-1}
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

// timesOf returns the times of each path's rows, in order.
func timesOf(work []Entry) map[string][]int64 {
	times := map[string][]int64{}
	for _, row := range inOrder(work) {
		times[row.Path] = append(times[row.Path], row.At)
	}
	return times
}

// joined makes one row of a command's rows of a path that follow each other
// directly, as they do when git renames a file by way of a temporary name.
func joined(rows []Row, times map[string][]int64) (list []Row) {
	type open struct {
		at    int // in list
		until int64
	}
	last := map[string]open{}
	for _, row := range rows {
		n, _ := slices.BinarySearch(times[row.Path], row.At)
		if o, seen := last[row.Path]; seen && list[o.at].Intact && (n == 0 || times[row.Path][n-1] <= o.until) {
			list[o.at].After, list[o.at].Intact, last[row.Path] = row.After, row.Intact, open{o.at, row.At}
		} else {
			last[row.Path], list = open{len(list), row.At}, append(list, row)
		}
	}
	return list
}

// parts cuts a command's rows before each one that follows another change of its
// path within the part's time, be that the command's own or an overlapping one's.
// A cut is at the longest pause between the two changes, which keeps the files of
// one run of git together.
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
