//go:build unix

package disk

import (
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const acl = "system.posix_acl_access"

// An Attribute is an extended attribute of a file. Its ACL is one too.
type Attribute struct{ Name, Value string }

// Attributes returns those of a file that can be read, without its security labels. The ACL comes
// last, since it sets the mode, and may take away the right to set the others.
func Attributes(file *os.File) (list []Attribute) {
	const most = 64 << 10 // for all names, and for each value
	size, err := unix.Flistxattr(int(file.Fd()), nil)
	if err != nil || size == 0 {
		return nil
	}
	buffer := make([]byte, most)
	if size, err = unix.Flistxattr(int(file.Fd()), buffer); err != nil {
		return nil
	}
	names := strings.Split(string(buffer[:size]), "\x00")
	slices.Sort(names)
	for _, name := range slices.Backward(names) { // user.* before system.*
		if name == "" || strings.HasPrefix(name, "security.") {
			continue
		}
		if size, err := unix.Fgetxattr(int(file.Fd()), name, buffer); err == nil {
			list = append(list, Attribute{name, string(buffer[:size])})
		}
	}
	return list
}

// CopyAttributes gives a new file the attributes of another, as far as its filesystem takes them.
func CopyAttributes(to, from *os.File) {
	_ = unix.Fremovexattr(int(to.Fd()), acl) // that of its folder
	for _, a := range Attributes(from) {
		_ = unix.Fsetxattr(int(to.Fd()), a.Name, []byte(a.Value), 0)
	}
}
