package gitplan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A planner takes deltas back one by one, the latest first.
type planner struct {
	*view
	Result
	objects *objects
	refs    *store          // as they will be; nil until they have been read
	touched map[string]bool // the names that were set in refs
	// byValue is set once the files of refs and logs are no longer those that the
	// deltas left. Until then the old files come back as they were.
	byValue  bool
	indexes  map[string]*staging
	removed  map[string]bool       // linked checkouts that the work made, and that go
	standing map[string][]standing // by ref, the latest first
	changed  map[string]bool       // paths that someone else has changed since the delta at hand

	movedOn   map[string]bool // the checkouts that have moved on since any delta
	takenBack []commit        // the earliest first
}

// Plan says how to take back the work in the git directory that now lies at dir.
// The earliest entry is the first.
func Plan(dir string, work []Entry) (Result, error) {
	p := &planner{
		view: openView(dir), removed: map[string]bool{}, touched: map[string]bool{}, indexes: map[string]*staging{},
		changed: map[string]bool{}, standing: map[string][]standing{}, movedOn: map[string]bool{},
	}
	defer p.close()
	rows, first := inOrder(work), map[string]Row{}
	slices.Reverse(rows)
	for _, row := range rows {
		first[row.Path] = row
	}
	if _, known := first["objects"]; !known && !p.onDisk("objects").Exists {
		return Result{Ordinary: keys(work, func(Row) bool { return true })}, nil // the repository is gone
	}
	p.restoreObjects(rows)
	p.objects = newObjects(p.view)
	present, _ := loadStore(p.view)
	for _, d := range deltas(work) {
		if err := p.undo(d); err != nil {
			return Result{}, fmt.Errorf("%s: %w", dir, err)
		}
	}
	for path, row := range first {
		// A lock that the work itself took never comes back, whatever lies between its rows.
		if strings.HasSuffix(path, ".lock") && !row.Before.Exists && p.planned[path].file.Exists {
			delete(p.planned, path)
		}
	}
	if err := p.finish(present); err != nil {
		return Result{}, fmt.Errorf("%s: %w", dir, err)
	}
	switch head, known := first["HEAD"]; {
	case !known || head.Before.Exists:
		p.settleFolders(work, first)
	case p.isEmpty():
		p.removeRepository(work, first)
	default:
		return p.keepRepository(dir, work)
	}
	p.Steps = p.steps()
	for _, step := range p.Steps {
		if lock := step.Path + ".lock"; p.file(lock).Exists {
			return Result{}, fmt.Errorf("git is at work: wait for it, or remove %s/%s if it has crashed", dir, lock)
		}
	}
	return p.Result, nil
}

func keys(work []Entry, wanted func(Row) bool) (list []int) {
	for _, e := range work {
		for _, row := range e.Rows {
			if wanted(row) {
				list = append(list, row.Key)
			}
		}
	}
	return list
}

// restoreObjects brings back each object that the work removed or overwrote. The
// caches that describe objects come back only with the whole folder.
func (p *planner) restoreObjects(latestFirst []Row) {
	whole := !p.onDisk("objects").Exists
	for _, row := range latestFirst {
		kind := kindOf(row.Path)
		if (kind == object || kind == cache && whole) && row.Before.Exists && (row.Intact && row.After.Exists || !p.file(row.Path).Exists) {
			p.restore(row)
		}
	}
}

func (p *planner) undo(d *delta) (err error) {
	for path, row := range d.rows {
		p.changed[path] = p.changed[path] || !row.Intact
	}
	rows := d.sorted(kind.holdsRefs)
	exact := !p.byValue && !slices.ContainsFunc(rows, func(row Row) bool { return p.changed[row.Path] })
	if p.refs == nil {
		p.refs, err = loadStore(p.view)
	}
	if err == nil {
		err = d.compare(p.view)
	}
	var stays map[string]string
	moved := map[string]bool{}
	switch {
	case err == nil:
		stays, moved = p.judge(d)
		for checkout, hasMoved := range moved {
			p.movedOn[checkout] = p.movedOn[checkout] || hasMoved
		}
		p.noteTakenBack(d, stays)
		if err := p.undoRefs(d, stays, moved); err != nil {
			return err
		}
		// A stack of reftables only grows, so that the undo's own table names every ref that it changes.
		exact = exact && (len(rows) == 0 || len(stays) == 0) && !slices.ContainsFunc(rows, isStackChange)
	case exact:
		p.refs = nil // the command damaged them; its files can come back all the same
	default:
		p.leave("the refs", "they have changed since, and cannot be compared: "+err.Error(), d.key)
		for _, checkout := range p.checkouts() {
			moved[checkout] = true
		}
	}
	p.byValue = !exact
	for _, row := range rows {
		checkout, _ := split(row.Path)
		head, known := d.rows[checkout+"HEAD"]
		worktree := known && checkout != "" && !moved[checkout]
		if exact || worktree && !head.After.Exists {
			p.restore(row)
		}
		if worktree {
			p.removed[checkout] = !head.Before.Exists
		}
	}
	p.undoCheckouts(d, moved)
	return nil
}

func isStackChange(row Row) bool {
	_, inside := split(row.Path)
	return inside == tablesList && row.Before.Exists && row.After.Exists
}

func isFolder(row Row) bool { return !row.Before.isFile() && !row.After.isFile() }

// undoCheckouts takes back the index, the state of an operation, and housekeeping.
func (p *planner) undoCheckouts(d *delta, moved map[string]bool) {
	for _, row := range d.sorted(func(k kind) bool { return k == index || k == operation || k == housekeeping }) {
		checkout, inside := split(row.Path)
		switch kind := kindOf(row.Path); {
		case kind == index:
			p.index(checkout).undo(row, moved[checkout])
		case p.changed[row.Path], moved[checkout] && (kind == operation || inside == "ORIG_HEAD"), inside == "shallow" && len(p.standing) > 0:
			p.changed[row.Path] = true
		default:
			p.restore(row)
		}
	}
}

// operationChanged reports whether someone has since put another state of a merge
// or a rebase in the place of the command's.
func (d *delta) operationChanged(v *view, checkout string) bool {
	for path, row := range d.rows {
		if owner, _ := split(path); owner == checkout && kindOf(path) == operation && !row.Intact && v.file(path).isFile() {
			return true
		}
	}
	return false
}

// finish plans the writes that the restored files leave to do.
func (p *planner) finish(present *store) error {
	for _, name := range slices.Sorted(maps.Keys(p.standing)) {
		for _, change := range p.standing[name] {
			p.leave(change.What, change.Why, change.key)
		}
	}
	for _, checkout := range slices.Sorted(maps.Keys(p.indexes)) {
		p.finishIndex(checkout, p.indexes[checkout])
	}
	if p.refs == nil {
		return nil
	}
	p.leaveMerged()
	names := slices.Sorted(maps.Keys(p.touched))
	for _, name := range names {
		if to := p.refs.refs[name].Value; present != nil && to != present.refs[name].Value && (!quiet(name) || !followsHead(name)) {
			p.Refs = append(p.Refs, RefChange{name, present.refs[name].Value, to})
		}
	}
	restored, err := loadStore(p.view)
	if err != nil {
		return err
	}
	err = restored.become(p.refs, names)
	for checkout, removed := range p.removed {
		for _, path := range p.files(strings.TrimSuffix(checkout, "/")) {
			if removed && kindOf(path) != ordinary {
				p.remove(path)
			}
		}
	}
	return err
}
