//go:build unix

package store

import (
	"errors"

	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/entry"
)

// Content is a regular file that a call is about to change.
type Content struct {
	Path  string
	State disk.State
	// Destroyed is set if all of it goes: it is deleted, replaced or truncated.
	Destroyed bool
	// Renamed is set if the file itself becomes the copy, which takes no new space.
	Renamed bool
}

var (
	errDiskFull  = errors.New("the disk is nearly full")
	errStoreFull = errors.New("the last day's changes leave no room for it within max_size under [undo]")
	errTooLarge  = errors.New("it is larger than max_copy under [undo]")
	errJobShare  = errors.New("background jobs have used up their share of the store")
	errAhead     = errors.New("the files to copy beforehand exceed max_copy under [undo]")
	errLogSize   = errors.New("the command made too many changes to record")
)

// A Budget decides which contents one entry keeps. It is not safe for concurrent use.
type Budget struct {
	store  Store
	header entry.Header

	spent  int64 // by this entry
	copied int64 // the part of that for files that are changed in place
	minor  int64 // what has been admitted as a small change to a full store

	measured  bool
	others    int64 // what the other entries take
	left      space
	lookAgain int64 // the value of spent at which the disk is measured again
	exhausted bool  // pruning can free nothing more
	crowds    bool
	made      *madeContents
}

// Budget returns the budget of an entry. It makes no system call.
func (s Store) Budget(h entry.Header) *Budget { return &Budget{store: s, header: h} }

// allowance is what a command may keep even in a full store, so that one large
// deletion does not stop all editing for a day.
func (s Store) allowance() int64 { return s.MaxSize / 100 }

// Admit decides on a content, and prunes the store if that makes room for it.
// An error says why it cannot be kept. Without one, a content that is not to be
// kept is OwnContent, and the change goes ahead.
func (b *Budget) Admit(c Content) (keep bool, err error) {
	size := c.State.Size
	if err := b.measure(size); err != nil {
		return false, err
	}
	err = b.overLimit(c)
	if err == nil && (b.fits(size) == nil || b.admitMinor(size)) {
		b.noteCopy(c)
		return true, nil
	}
	if b.made == nil {
		b.made = b.store.madeFor(b.header)
	}
	own := b.made.has(c.Path, c.State, disk.ByPath(c.Path))
	if err == nil && (!own || size <= b.store.MaxCopy) {
		err = b.makeRoom(c)
	} else if err == nil {
		err = errStoreFull
	}
	if err != nil && own {
		return false, nil
	}
	if err != nil && !b.mayExceed(c, err) {
		return false, err
	}
	b.noteCopy(c)
	b.crowds = b.crowds || errors.Is(err, errDiskFull) && !b.isUndo()
	return true, nil
}

// CrowdsDisk reports whether the entry keeps deleted files on a disk that is nearly
// full. Their deletion was probably meant to free space.
func (b *Budget) CrowdsDisk() bool { return b.crowds }

// overLimit checks the limits that do not depend on what the store holds.
func (b *Budget) overLimit(c Content) error {
	const jobShare, maxJobShare = 10, 256 << 20
	switch size := c.State.Size; {
	case b.header.Partial && b.spent+size > b.store.MaxCopy && size <= b.store.MaxCopy:
		return errAhead // the command waits for every byte
	case b.isUndo(), c.Destroyed && !b.header.Partial:
		return nil
	case size > b.store.MaxCopy:
		return errTooLarge
	case b.header.FollowUp && b.copied+size > min(b.store.MaxSize/jobShare, maxJobShare):
		return errJobShare
	}
	return nil
}

func (b *Budget) isUndo() bool { return len(b.header.Undoes) > 0 }

func (b *Budget) fits(size int64) error {
	switch {
	case size > b.left.room:
		return errDiskFull
	case b.others+b.spent+size > b.store.MaxSize:
		return errStoreFull
	}
	return nil
}

// admitMinor admits a small change although the store or the disk is at its limit.
func (b *Budget) admitMinor(size int64) bool {
	const shareOfFree = 16
	if b.minor+blocks(size) > min(b.store.allowance(), b.left.free/shareOfFree) {
		return false
	}
	b.minor += blocks(size)
	return true
}

// mayExceed reports whether a content is kept although it does not fit. An undo
// keeps all that it replaces. A command keeps what it destroys at any size,
// unless the store was over its size before the command, or a copy would fill the disk.
func (b *Budget) mayExceed(c Content, cause error) bool {
	if b.isUndo() {
		return true
	}
	return c.Destroyed && !b.header.Partial && b.others <= b.store.MaxSize && (c.Renamed || !errors.Is(cause, errDiskFull))
}

func (b *Budget) makeRoom(c Content) error {
	size := c.State.Size
	want := demand{store: b.spent + size, disk: size}
	if c.Renamed {
		want.disk = 0
	}
	if want.store > b.store.MaxSize {
		want.store = 0 // no pruning could make it fit
	}
	if !b.exhausted && !b.isUndo() {
		b.store.prune(want)
		b.measured = false
		if err := b.measure(size); err != nil {
			return err
		}
		b.exhausted = b.fits(size) != nil
	}
	return b.fits(size)
}

// measure reads the store's size once, and the disk's free space now and then.
func (b *Budget) measure(size int64) (err error) {
	const step = 16 << 20
	if !b.measured {
		b.measured, b.others = true, b.store.account(nil).Bytes
	} else if b.spent+size < b.lookAgain && size <= b.left.room {
		return nil
	}
	b.left, err = b.store.space()
	b.lookAgain = b.spent + step
	return err
}

func (b *Budget) noteCopy(c Content) {
	if !c.Destroyed {
		b.copied += c.State.Size
	}
}

// Spend notes that a content has been kept.
func (b *Budget) Spend(size int64) {
	size = blocks(size)
	b.spent += size
	b.left = space{b.left.free - size, b.left.room - size}
}

// Spent returns what the entry's contents take.
func (b *Budget) Spent() int64 { return b.spent }

// AdmitLog returns an error if a log of this size may grow no further. The
// largest holds about three million files.
func (b *Budget) AdmitLog(size int64) error {
	const largest, smallest = 512 << 20, 1 << 20
	if size > largest || !b.isUndo() && size > b.store.MaxSize+smallest {
		return errLogSize
	}
	return nil
}

// Forecast returns a function that guesses, file by file, what a command's budget
// would admit. It prunes nothing: a store within its size is taken to have
// older entries that can make room, and one above it to have none.
func (s Store) Forecast(partial bool) func(size int64, destroyed bool) bool {
	b := s.Budget(entry.Header{Partial: partial})
	if _ = b.measure(0); b.others <= s.MaxSize {
		b.others = 0
	}
	return func(size int64, destroyed bool) bool {
		c := Content{State: disk.State{Version: disk.Version{Size: size}}, Destroyed: destroyed}
		err := b.fits(size)
		if b.overLimit(c) != nil || err != nil && !b.admitMinor(size) && !b.mayExceed(c, err) {
			return false
		}
		b.Spend(size)
		return true
	}
}
