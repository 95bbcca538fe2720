//go:build unix

package gate

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/paths"
)

// userMayWrite reports whether the user could write or create a path with no sandbox.
func userMayWrite(path string) bool {
	for step := range paths.Upward(path) {
		if err := unix.Access(step, unix.W_OK); !errors.Is(err, unix.ENOENT) {
			return err == nil
		}
	}
	return false
}
