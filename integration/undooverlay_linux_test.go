package integration

import (
	"testing"
)

// onOverlay runs line guarded, and then script, with the project as the lower layer of an overlay.
func (w *world) onOverlay(line, script string) result {
	w.needMounts()
	w.Setenv("LINE", w.unseen("set -e; "+line))
	return w.Exec("unshare", "-rm", "bash", "-ec", `mount -t tmpfs none "$OUTSIDE"; mkdir "$OUTSIDE"/{upper,work}
		mount -t overlay -o "userxattr,lowerdir=$PROJECT,upperdir=$OUTSIDE/upper,workdir=$OUTSIDE/work" none "$PROJECT"
		cd "$PROJECT"; guardrun --mode bypass -c "$LINE"; `+script)
}

func TestUndoOnAnOverlay(t *testing.T) {
	w := supervisedWorld(t)
	w.UndoSettings(`max_copy = "1MiB"`)
	w.Bare("echo old | tee twice moved linked aliased one; ln one other; truncate -s 2M large; sleep 0.03").OK()
	w.onOverlay(`head -c 2M /dev/zero > twice; echo 2 >> twice; rm twice; ln large same
		mkdir new; chmod 600 moved; mv moved new; echo 1 >> new/moved; rm -r new
		ln linked second; echo 1 >> second; echo 2 >> linked
		ln aliased alias; echo 1 >> alias; mkdir new; mv one new; rm -r new`,
		"test ! -e twice; guardrun undo >/dev/null; ls | xargs; cat twice moved linked aliased one other | xargs",
	).OK().Silent().Prints("README aliased large linked moved one other twice\nold old old old old old\n")
}

func TestRedoOfHardLinksThatAnOverlaySplits(t *testing.T) {
	t.Parallel()
	const links = "ln a c; ln c d; rm c; echo new >> b"
	for name, line := range map[string]string{"by a link": links, "by a move": "mv a c; mv c a; " + links} {
		t.Run(name, func(t *testing.T) {
			w := supervisedWorld(t)
			w.Bare("echo old > a; ln a b; sleep 0.03").OK()
			w.onOverlay(line, `id=$(guardrun undo | sed -n 's/^To redo: guardrun undo //p'); grep . [a-d] | xargs
			guardrun undo "$id" >/dev/null; grep . [a-d] | xargs`,
			).OK().Silent().Prints("a:old b:old\na:old b:old b:new d:old\n")
		})
	}
}
