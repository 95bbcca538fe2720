// Package disk looks at files and copies them without following a symlink.
package disk

// The types of file, and the rest of a mode, as every Unix numbers them.
const (
	typeMask = 0o170000
	Pipe     = 0o010000
	Folder   = 0o040000
	Regular  = 0o100000
	Symlink  = 0o120000
	permMask = 0o7777
)

// State is what one look at a file shows. The zero value stands for no file.
type State struct {
	Mode, UID, GID uint32
	Device, Links  uint64
	Version
	Changed int64  // the inode's change time, in nanoseconds
	Target  string // of a symlink
	Sum     string // of the content, if it was worth reading
}

// Version tells one content of a file from another. It outlasts a rename and a
// reboot, which the change time and the device number do not.
type Version struct {
	Inode          uint64
	Size, Modified int64
}

// ID names an inode for as long as it exists.
type ID struct{ Device, Inode uint64 }

// Identity is what never changes about a file. The zero value stands for no file.
type Identity struct {
	ID
	Type uint32
	Born int64 // 0 if the filesystem does not say
}

// ID returns the file's inode.
func (s State) ID() ID { return ID{s.Device, s.Inode} }

// Exists reports whether there is a file.
func (s State) Exists() bool { return s.Mode != 0 }

// Type returns Folder, Regular, Symlink, Pipe or a rarer type.
func (s State) Type() uint32 { return s.Mode & typeMask }

// Perm returns the mode without the type.
func (s State) Perm() uint32 { return s.Mode & permMask }

// IsFolder reports whether the file is a folder.
func (s State) IsFolder() bool { return s.Type() == Folder }

// IsRegular reports whether the file has a content.
func (s State) IsRegular() bool { return s.Type() == Regular }

// SameAccess reports whether mode and owner agree.
func (s State) SameAccess(other State) bool {
	return s.Mode == other.Mode && s.UID == other.UID && s.GID == other.GID
}

// Filesystem lists the ways in which a write through a shared mapping can go unseen.
type Filesystem struct {
	SilentMaps bool // it changes no time of the file
	HiddenMaps bool // once its descriptor is closed, a lease does not show it
}
