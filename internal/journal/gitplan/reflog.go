package gitplan

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/git/gitrefs"
)

// compareLogs parses the files of a log. If it has only grown, the old
// entries are left out, but for the last.
func compareLogs(before, after []byte) logChange {
	if len(before) > 0 && bytes.HasPrefix(after, before) {
		start := bytes.LastIndexByte(before[:len(before)-1], '\n') + 1
		before, after = before[start:], after[start:]
	}
	return logChange{gitrefs.ParseLog(before), gitrefs.ParseLog(after)}
}

// identity tells a reflog's entries apart. It leaves out the old value, which git
// rewrites when it drops the entry before.
func identity(e gitrefs.LogEntry) string { return e.New + e.Rest }

// without returns log less one entry for each of those, the latest of equal ones.
func without(log, those []gitrefs.LogEntry) (rest []gitrefs.LogEntry) {
	for len(log) > 0 && len(those) > 0 && identity(log[len(log)-1]) == identity(those[len(those)-1]) {
		log, those = log[:len(log)-1], those[:len(those)-1]
	}
	if len(those) == 0 {
		return slices.Clip(log)
	}
	count := map[string]int{}
	for _, e := range those {
		count[identity(e)]++
	}
	for _, e := range slices.Backward(log) {
		if count[identity(e)]--; count[identity(e)] < 0 {
			rest = append(rest, e)
		}
	}
	slices.Reverse(rest)
	return rest
}

// added returns the entries that the command added to a ref's log. Others append
// to the same file while it runs, so the ref's last value marks the end of its part.
func (d *delta) added(name string) []gitrefs.LogEntry {
	added := without(d.logs[name].after, d.logs[name].before)
	change, moved := d.refs[name]
	if !moved || d.continued || change.after.Value == "" || change.after.Target() != "" {
		return added
	}
	for len(added) > 0 && added[len(added)-1].New != change.after.Value {
		added = added[:len(added)-1]
	}
	return added
}

// withRemoved returns log with the entries that a command removed back in their places.
func withRemoved(log []gitrefs.LogEntry, change logChange, wanted func(gitrefs.LogEntry) bool) (whole []gitrefs.LogEntry) {
	key := func(e gitrefs.LogEntry) gitrefs.LogEntry {
		return gitrefs.LogEntry{New: e.New, Rest: e.Rest, Index: e.Index}
	}
	removed, present := map[string]int{}, map[gitrefs.LogEntry]int{}
	for _, e := range without(change.before, change.after) {
		removed[identity(e)]++
	}
	if len(removed) == 0 {
		return log
	}
	for _, e := range log {
		present[key(e)]++
	}
	next := func() {
		present[key(log[0])]--
		whole, log = append(whole, log[0]), log[1:]
	}
	for _, e := range change.before {
		for len(log) > 0 && log[0].Index < e.Index {
			next()
		}
		if present[key(e)] > 0 {
			for key(log[0]) != key(e) {
				next()
			}
			next()
		} else if removed[identity(e)]--; removed[identity(e)] >= 0 && wanted(e) {
			whole = append(whole, e)
		}
	}
	return append(whole, log...)
}

// chain gives each entry the value before it as its old one, as git stash keeps them.
// It returns the last value. In a reftable, an entry of zeros stands for an empty log.
func chain(log []gitrefs.LogEntry) (top gitrefs.Ref) {
	for i, e := range log {
		zeros := strings.Repeat("0", len(e.New))
		if log[i].Old = cmp.Or(top.Value, zeros); e.New != zeros {
			top.Value = e.New
		}
	}
	return top
}
