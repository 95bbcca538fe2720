//go:build guest

package integration

import (
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// guestBtrfs is where .ci/kernels/init mounts a disk on which a user may delete subvolumes.
const guestBtrfs = "/btrfs"

func btrfsWorld(t *testing.T) *world {
	t.Parallel()
	w := newWorld(t)
	var filesystem unix.Statfs_t
	if unix.Statfs(guestBtrfs, &filesystem) != nil || filesystem.Type != unix.BTRFS_SUPER_MAGIC {
		t.Fatal("this test runs in the guest of make test-kernels")
	}
	w.Outside = w.makeRoot(guestBtrfs)
	w.Setenv("OUTSIDE", w.Outside)
	return w
}

func TestSandboxUndoTellsBtrfsSubvolumesApart(t *testing.T) {
	w := btrfsWorld(t)
	w.Bare(`set -e; cd "$OUTSIDE"; for d in one two; do btrfs subvolume create $d; echo old > $d/f; ln $d/f $d/g; done
		[ $(stat -c %i one/f) = $(stat -c %i two/f) ]`).OK()
	w.Guarded(`echo new >> "$OUTSIDE/one/f"; echo new >> "$OUTSIDE/two/f"`, "--write", w.Outside).OK()
	w.Guardrun("undo", w.Outside+"/one/f").OK()
	w.Bare(`cd "$OUTSIDE"; cat one/f one/g two/f two/g | xargs; rm one/? two/?; rmdir one two`).Prints("old old old new old new\n")
}

func TestSandboxLeavesBtrfsSubvolumesAlone(t *testing.T) {
	w := btrfsWorld(t)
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
