package runaway

// A reading is the state of one resource at one look.
type reading struct {
	free int64
	// taken grows with what the command is known to take.
	taken int64
	// estimate grows with what it may take, such as bytes written to any file.
	estimate int64
}

// causedBy reports whether the command explains what has gone since an earlier reading,
// with at least so much. An estimate counts only if it is close.
func (r reading) causedBy(earlier reading, least int64) bool {
	lost, taken, estimate := earlier.free-r.free, r.taken-earlier.taken, r.estimate-earlier.estimate
	return taken >= max(least, lost/3) || estimate >= least && estimate >= lost*2/3 && estimate <= lost*3/2
}

// A trend follows one resource, and tells whether the command is exhausting it.
type trend struct {
	reserve int64 // what must stay free
	least   int64 // less growth than this is never a cause

	seen       bool
	most       int64   // that has been free
	base, last reading // base is the last one with room
}

// newTrend keeps a sixteenth of a resource in reserve, up to a bound.
func newTrend(total, bound, least int64) trend {
	return trend{reserve: min(total/16, bound), least: least}
}

// add takes a reading. It returns the room above the reserve, whether the command has grown,
// and whether it must be ended.
func (t *trend) add(now reading) (room int64, grew, exhausts bool) {
	if !t.seen {
		t.seen, t.base, t.last = true, now, now
		grew = true // so it may be
	}
	// A command that starts where little is free may use most of that.
	t.most = max(t.most, now.free)
	reserve, last := min(t.reserve, t.most/4), t.last
	t.last = now
	grew = grew || now.taken > last.taken || now.estimate > last.estimate && now.free < last.free
	switch {
	case now.free >= 2*reserve || now.free > t.base.free:
		t.base = now
	case now.free >= reserve:
	case grew && now.causedBy(t.base, max(reserve/2, t.least)) && (last.free < reserve || now.causedBy(last, 1)):
		exhausts = true
	case last.free >= reserve && !now.causedBy(last, 1):
		t.base = now // another has taken the last of the room
	}
	return now.free - reserve, grew, exhausts
}
