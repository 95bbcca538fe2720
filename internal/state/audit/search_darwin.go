package audit

import "golang.org/x/sys/unix"

// searchFlags open a folder to look up names in it.
const searchFlags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC
