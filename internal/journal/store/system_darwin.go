package store

import "golang.org/x/sys/unix"

// keepsIdentities reports whether a folder keeps its inode number and birth time for life.
func keepsIdentities(dir string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(dir, &stat) == nil && unix.ByteSliceToString(stat.Fstypename[:]) == "apfs"
}

// allocate gives an empty file blocks, and leaves its size at zero.
func allocate(fd int, size int64) error {
	return unix.FcntlFstore(uintptr(fd), unix.F_PREALLOCATE, &unix.Fstore_t{Posmode: unix.F_PEOFPOSMODE, Length: size})
}
