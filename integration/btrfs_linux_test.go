//go:build guest

package integration

import (
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// guestBtrfs is where .ci/kernels/init mounts a disk on which a user may delete subvolumes.
const guestBtrfs = "/btrfs"

func TestSandboxLeavesBtrfsSubvolumesAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var filesystem unix.Statfs_t
	if unix.Statfs(guestBtrfs, &filesystem) != nil || filesystem.Type != unix.BTRFS_SUPER_MAGIC {
		t.Fatal("this test runs in the guest of make test-kernels")
	}
	w.Outside = w.makeRoot(guestBtrfs)
	w.Setenv("OUTSIDE", w.Outside)
	text := strings.Repeat("text", 5000)
	w.Write(w.Outside+"/open/file", text)
	for _, level := range levels() {
		w.Setenv("GUARDRUN_LEVEL", level)
		for _, verb := range []string{"create", "delete"} {
			refused := w.holds(w.Outside, w.unseen("btrfs subvolume "+verb+` "$OUTSIDE/volume"`)).Fails()
			if level == "supervised" {
				refused.Says("guardrun: blocked", "subvolumes")
			}
		}
		w.Guarded(`cd "$OUTSIDE/open" && cp --reflink=always file copy && cat copy`, "--write", w.Outside+"/open").OK().Prints(text)
	}
}
