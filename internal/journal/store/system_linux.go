package store

import "golang.org/x/sys/unix"

// keepsIdentities reports whether a folder keeps its inode number and birth time
// for life. On an overlay, FUSE or the network they change with a mount or a write.
func keepsIdentities(dir string) bool {
	const zfsMagic = 0x2fc12fc1
	var stat unix.Statfs_t
	if unix.Statfs(dir, &stat) != nil {
		return false
	}
	switch stat.Type {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC,
		unix.F2FS_SUPER_MAGIC, unix.BCACHEFS_SUPER_MAGIC, zfsMagic:
		return true
	}
	return false
}

// allocate gives an empty file blocks, and leaves its size at zero.
func allocate(fd int, size int64) error {
	return unix.Fallocate(fd, unix.FALLOC_FL_KEEP_SIZE, 0, size)
}
