//go:build unix

package plan

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/disk"
	logs "github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/journal/manifest"
	"github.com/guardrun/guardrun/internal/journal/store"
)

// MaxText is the size up to which a file is merged, or shown in a patch.
const MaxText = 16 << 20

// Content is a state of a file, and where its bytes are. The zero value stands for no file.
type Content struct {
	*disk.State
	Origin   manifest.Origin // the row whose Before it is or stands for, if there is one
	of       *object
	entry    *entry
	copy     uint64 // in the entry, or 0
	original bool   // the copy is the file itself, and so still has its time
	data     []byte // if it was put together in memory
}

// Exists reports whether there is a file.
func (c Content) Exists() bool { return c.State != nil }

// Merged reports whether no file has had this content before.
func (c Content) Merged() bool { return c.data != nil }

func (c Content) isLive() bool { return c.of != nil && c.State == c.of.now && c.entry == nil }

// Stored returns the file in the store that has the bytes, if they are there.
func (c Content) Stored() (disk.Name, bool) {
	if c.copy == 0 {
		return disk.Name{}, false
	}
	name, err := c.entry.Ref.Content(c.copy)
	return name, err == nil
}

// with calls use with the file that has the bytes.
func (c Content) with(use func(disk.Name) error) error {
	if name, ok := c.Stored(); ok {
		return use(name)
	} else if !c.isLive() {
		return errNoCopy
	}
	var cursor disk.Cursor
	defer cursor.Close()
	name, err := cursor.Name(c.of.home.path())
	if err != nil {
		return err
	}
	return use(name)
}

func (c Content) open(use func(*os.File) error) error {
	return c.with(func(name disk.Name) error {
		file, err := name.OpenAsOwner(unix.O_RDONLY)
		if err != nil {
			return err
		}
		return errors.Join(use(file), file.Close())
	})
}

// WriteTo fills an empty file.
func (c Content) WriteTo(out *os.File) error {
	if c.Merged() {
		_, err := out.Write(c.data)
		return err
	}
	return c.open(func(in *os.File) error { return disk.Fill(out, in) })
}

// Recreate is WriteTo for a new file, which gets the attributes too. A merge has those of the present file.
func (c Content) Recreate(out *os.File) error {
	if c.Merged() {
		_ = c.of.present().open(func(in *os.File) error {
			disk.CopyAttributes(out, in)
			return nil
		})
		return c.WriteTo(out)
	}
	return c.open(func(in *os.File) error {
		disk.CopyAttributes(out, in)
		return disk.Fill(out, in)
	})
}

// withData returns the same file with other bytes.
func (c Content) withData(data []byte) Content {
	state := disk.State{Mode: c.Mode, UID: c.UID, GID: c.GID, Version: disk.Version{Size: int64(len(data))}}
	return Content{State: &state, of: c.of, data: append([]byte{}, data...)}
}

func (c *change) old() Content {
	if c.before == nil {
		return Content{}
	}
	old := Content{State: &c.before.State, of: c.was, entry: c.entry, copy: c.before.Copy, original: c.before.Original}
	if !c.entry.Ref.Open { // or its rows may still be joined
		old.Origin = manifest.Origin{Entry: c.entry.At, Row: c.index}
	}
	return old
}

func (c *change) new() Content {
	if c.after == nil {
		return Content{}
	}
	return Content{State: &c.after.State, of: c.is, entry: c.entry, copy: c.after.Copy}
}

func (o *object) present() Content {
	if o == nil || o.now == nil {
		return Content{}
	}
	return Content{State: o.now, of: o}
}

func (o *object) lastSeen() Content { return Content{State: o.last, of: o} }

// digest reads the bytes where the content says they are, and returns "" if it cannot.
func (c Content) digest() (sum string) {
	if c.isLive() && c.Sum != "" {
		return c.Sum
	}
	_ = c.with(func(name disk.Name) error {
		sum = logs.Sum(name, c.of.home.path())
		return nil
	})
	if c.isLive() {
		c.Sum = sum
	}
	return sum
}

// compare tells two contents apart without reading a copy, if it can.
func (h *history) compare(a, b Content) (same, known bool) {
	switch {
	case a.State == b.State:
		return true, true
	case !a.Exists(), !b.Exists(), a.Type() != b.Type(), a.Target != b.Target:
		return false, true
	case !a.IsRegular():
		return true, true
	case a.Merged() || b.Merged():
		return false, a.Size != b.Size
	}
	if b.isLive() {
		a, b = b, a
	}
	if b.Sum != "" && (a.Sum != "" || a.isLive() && a.Size <= MaxText && a.digest() != "") {
		return a.Sum == b.Sum, true
	}
	if a.of.unsteady || b.of.unsteady || a.isLive() && a.of.touched {
		same = a.Version == b.Version && a.Changed == b.Changed
	} else {
		same = h.first(a.Version) == h.first(b.Version)
	}
	return same, same || a.Size != b.Size
}

// same reports whether two contents are known to have the same type and bytes.
func (h *history) same(a, b Content) bool {
	if same, known := h.compare(a, b); known {
		return same
	}
	if a.Merged() || b.Merged() {
		x, failed := h.bytes(a)
		y, err := h.bytes(b)
		return failed == nil && err == nil && bytes.Equal(x, y)
	}
	sum := func(c Content) string {
		if c.Sum != "" {
			return c.Sum
		}
		c, _ = h.locate(c)
		return c.digest()
	}
	first := sum(a)
	return first != "" && first == sum(b)
}

var (
	errNoCopy  = errors.New("it has been changed since, and there is no copy")
	errDamaged = errors.New("its copy is missing from the store, or damaged")
)

// check returns why the content's own copy cannot be used, or nil.
func (c Content) check() error {
	if c.copy == 0 {
		return errNoCopy
	}
	name, err := c.entry.Ref.Content(c.copy)
	if dropped, ok := errors.AsType[*store.Dropped](err); ok {
		return dropped
	}
	state, _ := name.Look()
	if err != nil || !state.IsRegular() || state.Size != c.Size || c.Sum != "" && c.digest() != c.Sum ||
		c.Sum == "" && c.original && state.Modified != c.Modified && !c.entry.Ref.IsShared(c.copy) {
		return errDamaged
	}
	return nil
}

// locate returns the content with a place where its bytes are sound: its own
// copy, that of another change to the file, or the disk.
func (h *history) locate(want Content) (Content, error) {
	if want.Exists() && !slices.Contains([]uint32{disk.Regular, disk.Folder, disk.Symlink, disk.Pipe}, want.Type()) {
		return Content{}, errors.New("a socket or a device cannot be made again")
	}
	if !want.Exists() || !want.IsRegular() || want.Merged() || want.isLive() {
		return want, nil
	}
	err := want.check()
	if err == nil {
		return want, nil
	}
	for _, c := range want.of.changes {
		for _, found := range []Content{c.old(), c.new()} {
			if found.copy == 0 || found.State == want.State {
				continue
			}
			if same, _ := h.compare(want, found); same && found.check() == nil {
				want.entry, want.copy, want.original = found.entry, found.copy, false
				return want, nil
			}
		}
	}
	if same, _ := h.compare(want, want.of.present()); same {
		return want.of.present(), nil
	}
	if i := slices.IndexFunc(want.of.changes, func(c *change) bool { return c.before != nil && &c.before.State == want.State }); i >= 0 && want.entry.Ref.Expired {
		err = errors.New("its entry has expired")
	} else if i >= 0 {
		err = errors.New(cmp.Or(want.of.changes[i].before.Lost, err.Error()))
	}
	return Content{}, err
}

// bytes reads a regular file's content from wherever it is.
func (h *history) bytes(c Content) (data []byte, err error) {
	if c, err = h.locate(c); err != nil || c.Merged() {
		return c.data, err
	}
	err = c.open(func(in *os.File) (err error) {
		data, err = io.ReadAll(in)
		return err
	})
	return data, err
}
