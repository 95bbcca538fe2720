package trap

import "golang.org/x/sys/unix"

// largeFile is the kernel's O_LARGEFILE, which x/sys gives as 0.
const largeFile = 0o400000

// olderCall has nothing to do: arm64 has only the general forms.
func (c *call) olderCall() error {
	return unix.ENOSYS
}
