package audit

import "golang.org/x/sys/unix"

// searchFlags open a folder to look up names in it, even one that may not be listed.
const searchFlags = unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC
