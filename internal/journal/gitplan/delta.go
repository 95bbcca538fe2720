package gitplan

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/git/gitrefs"
)

// A delta is what one command did in a git directory, by value. A command has
// several if somebody else worked there between its changes.
type delta struct {
	rows      map[string]Row // of files
	key       int            // that of one of them
	at        int64
	survey    survey
	continued bool // the command has later deltas
	refs      map[string]refChange
	logs      map[string]logChange
}

type refChange struct {
	before, after gitrefs.Ref
	unknown       bool // what the command found or left was not kept
}

// A logChange may leave out entries that both sides have.
type logChange struct{ before, after []gitrefs.LogEntry }

// sorted returns the rows of the kinds that are wanted.
func (d *delta) sorted(wanted func(kind) bool) (rows []Row) {
	for _, path := range slices.Sorted(maps.Keys(d.rows)) {
		if wanted(kindOf(path)) {
			rows = append(rows, d.rows[path])
		}
	}
	return rows
}

// compare fills in the refs and logs. What neither the rows nor the survey say is
// taken from v.
func (d *delta) compare(v *view) error {
	d.refs, d.logs = map[string]refChange{}, map[string]logChange{}
	rows, tables := d.sorted(kind.holdsRefs), v.file(tablesList).Exists
	for _, row := range rows {
		if checkout, inside := split(row.Path); inside == tablesList {
			if err := d.compareStack(v, checkout); err != nil {
				return err
			}
			tables = true
		}
	}
	if tables {
		return nil // HEAD and refs/heads are placeholders there
	}
	for _, row := range rows {
		if checkout, inside := split(row.Path); kindOf(row.Path) == reflog {
			before, err := row.Before.content()
			if err != nil {
				return err
			}
			if after, err := row.After.content(); err == nil {
				d.logs[checkout+strings.TrimPrefix(inside, "logs/")] = compareLogs(before, after)
			}
		}
	}
	return d.compareFiles(v, rows)
}

func (d *delta) compareFiles(v *view, rows []Row) error {
	packed, repacked := d.rows["packed-refs"]
	old, errOld := packed.Before.content()
	left, errLeft := packed.After.content()
	if err := errors.Join(errOld, errLeft); err != nil {
		return err
	}
	before, after := gitrefs.ParsePacked(old), gitrefs.ParsePacked(left)
	for _, names := range []map[string]gitrefs.Ref{before, after} {
		for name := range names {
			if before[name].Value == after[name].Value {
				continue
			}
			if _, loose := d.survey.Refs[looseMark+name]; !loose && (d.survey.taken() || !v.file(name).isFile()) {
				d.refs[name] = refChange{before: before[name], after: after[name]}
			}
		}
	}
	for _, row := range rows {
		if kindOf(row.Path) != looseRef {
			continue
		}
		change := refChange{before: before[row.Path], after: after[row.Path]}
		if !repacked && row.Before.isFile() != row.After.isFile() {
			change.before, change.unknown = d.packedValue(v, row)
			change.after = change.before
		}
		if content, err := row.Before.content(); err != nil {
			return err
		} else if row.Before.isFile() {
			change.before = gitrefs.ParseLoose(content)
		}
		if content, err := row.After.content(); row.After.isFile() {
			change.after, change.unknown = gitrefs.ParseLoose(content), change.unknown || err != nil
		}
		d.set(row.Path, change)
	}
	return nil
}

func (d *delta) set(name string, change refChange) {
	if d.refs[name] = change; change.before.Value == change.after.Value && !change.unknown {
		delete(d.refs, name)
	}
}

// packedValue returns what packed-refs had for a loose ref that the command made
// or removed without changing packed-refs.
func (d *delta) packedValue(v *view, row Row) (ref gitrefs.Ref, unknown bool) {
	content, _ := row.After.content()
	left := gitrefs.ParseLoose(content)
	for _, name := range []string{coverName(row.Path, left), underMark + row.Path} {
		if ref, surveyed := d.survey.Refs[name]; surveyed {
			return ref, false
		}
	}
	log, logged := d.logs[row.Path]
	if len(log.before) > 0 && !row.Before.Exists {
		return gitrefs.Ref{Value: log.before[len(log.before)-1].New}, false
	}
	content, _ = v.read("packed-refs")
	if ref = gitrefs.ParsePacked(content)[row.Path]; ref.Value != left.Value || ref.Value == "" {
		return ref, false
	}
	// Git writes no loose ref with the packed value, so it was packed later. Only a new reflog shows that it is new.
	return gitrefs.Ref{}, !logged
}

// compareStack compares the reftables that left a checkout's stack with those
// that joined it. The older ones, which both lists have, lie under either.
func (d *delta) compareStack(v *view, checkout string) error {
	list := d.rows[checkout+tablesList]
	old, errOld := list.Before.content()
	left, errLeft := list.After.content()
	gone, added := tablePaths(checkout, old), tablePaths(checkout, left)
	var common []string
	for len(gone) > 0 && len(added) > 0 && gone[0] == added[0] {
		common, gone, added = append(common, gone[0]), gone[1:], added[1:]
	}
	file := func(side func(Row) File) func(string) File {
		return func(path string) File {
			if row, changed := d.rows[path]; changed {
				return side(row)
			}
			return v.file(path)
		}
	}
	before, errGone := readTables(gone, file(func(row Row) File { return row.Before }))
	after, errAdded := readTables(added, file(func(row Row) File { return row.After }))
	if err := errors.Join(errOld, errLeft, errGone, errAdded); err != nil {
		return err
	}
	var older *gitrefs.Table
	value := func(side *gitrefs.Table, name string) (ref gitrefs.Ref, err error) {
		if ref, ok := side.Refs[name]; ok {
			return ref, nil
		} else if ref, ok := d.survey.Refs[underMark+checkout+name]; ok {
			return ref, nil
		}
		if older == nil {
			if older, err = readTables(common, v.file); err != nil {
				return ref, err
			}
		}
		return older.Refs[name], nil
	}
	both := gitrefs.NewTable()
	both.Cover(before)
	both.Cover(after)
	for name := range both.Refs {
		from, errFrom := value(before, name)
		to, errTo := value(after, name)
		if err := errors.Join(errFrom, errTo); err != nil {
			return err
		}
		d.set(checkout+name, refChange{before: from, after: to})
	}
	for name := range both.Logs {
		log := func(side *gitrefs.Table) []gitrefs.LogEntry {
			whole := gitrefs.NewTable()
			whole.Logs[name] = map[uint64]gitrefs.LogEntry{}
			if older != nil {
				maps.Copy(whole.Logs[name], older.Logs[name])
			}
			maps.Copy(whole.Logs[name], d.survey.Logs[underMark+checkout+name])
			maps.Copy(whole.Logs[name], side.Logs[name])
			return whole.Log(name)
		}
		d.logs[checkout+name] = logChange{log(before), log(after)}
	}
	return nil
}
