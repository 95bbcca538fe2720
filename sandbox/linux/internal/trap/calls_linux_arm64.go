package trap

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_AARCH64

// largeFile is the kernel's O_LARGEFILE, which x/sys gives as 0.
const largeFile = 0o400000

// decodeOlder has nothing to do: arm64 has only the general forms.
func (c *call) decodeOlder() operation {
	return settle(fail(unix.ENOSYS))
}
