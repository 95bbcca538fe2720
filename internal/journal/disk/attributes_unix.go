//go:build unix

package disk

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// CopyAttributes gives a new file the extended attributes and the ACL of another, as far as its
// filesystem takes them. Security labels stay those that the system has given it.
func CopyAttributes(to, from *os.File) {
	const most = 64 << 10 // for all names, and for each value
	size, err := unix.Flistxattr(int(from.Fd()), nil)
	if err != nil || size == 0 {
		return
	}
	buffer := make([]byte, most)
	if size, err = unix.Flistxattr(int(from.Fd()), buffer); err != nil {
		return
	}
	names := strings.Split(strings.TrimSuffix(string(buffer[:size]), "\x00"), "\x00")
	// An ACL sets the mode, and may take away the right to set the others.
	for _, acl := range []bool{false, true} {
		for _, name := range names {
			if strings.HasPrefix(name, "security.") || strings.HasPrefix(name, "system.") != acl {
				continue
			}
			if size, err := unix.Fgetxattr(int(from.Fd()), name, buffer); err == nil {
				_ = unix.Fsetxattr(int(to.Fd()), name, buffer[:size], 0)
			}
		}
	}
}
