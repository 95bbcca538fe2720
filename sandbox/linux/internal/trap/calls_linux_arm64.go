package trap

import "golang.org/x/sys/unix"

// olderCall has nothing to do: arm64 has only the general forms.
func (c *call) olderCall() error {
	return unix.ENOSYS
}
