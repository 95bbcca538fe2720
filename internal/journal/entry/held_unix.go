//go:build unix

package entry

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/disk"
)

// heldFile lists, in an open entry's folder, the files that its jobs have open
// for writing. Each path ends in a zero byte.
const heldFile = "held"

// HeldFiles returns the files that the jobs of the open entry in dir have open
// for writing.
func HeldFiles(dir string) []string {
	list, _ := os.ReadFile(dir + "/" + heldFile)
	paths := strings.Split(string(list), "\x00")
	return paths[:len(paths)-1]
}

// SetHeld replaces that list.
func (l *Log) SetHeld(paths []string) error {
	name := l.Dir + "/" + heldFile
	if len(paths) == 0 {
		return os.Remove(name)
	}
	if err := os.WriteFile(name+".new", []byte(strings.Join(paths, "\x00")+"\x00"), 0o600); err != nil {
		return err
	}
	_ = os.Chmod(name+".new", 0o600) // whatever the umask
	return os.Rename(name+".new", name)
}

// Checkpoint names the latest copy of a held file in the open entry in dir, which
// later commands share for as long as the file does not change.
func Checkpoint(dir string, file disk.ID) disk.Name {
	return disk.ByPath(dir + "/" + heldFile + "-" + strconv.FormatUint(file.Device, 10) + "-" + strconv.FormatUint(file.Inode, 10))
}

func (l *Log) deleteHeld() {
	if !l.FollowUp && len(HeldFiles(l.Dir)) == 0 {
		return
	}
	_ = disk.ByPath(l.Dir).Each(func(name disk.Name) error {
		if strings.HasPrefix(name.Base, heldFile) {
			_ = unix.Unlinkat(name.Dir, name.Base, 0)
		}
		return nil
	})
}
