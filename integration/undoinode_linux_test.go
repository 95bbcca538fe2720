package integration

import "testing"

// A file is known by its inode, which can have several names, and whose number
// can go to another file.

// passOnNumber removes a, and makes b with its inode number. Ext4 hands a number out again at
// once. The pause is for the file clock to tick.
const passOnNumber = `number=$(stat -c %i a); sleep 0.03; rm a
	for i in {1..200}; do echo theirs > n$i; [ $(stat -c %i n$i) != $number ] || break; done
	mv n$i b; rm -f n[0-9]*`

func TestUndoOfAFileThatGotTheInodeNumberOfAnother(t *testing.T) {
	t.Parallel()
	for _, first := range []string{"echo more >> a", "chmod 600 a", "rm a; echo made > a"} {
		for _, last := range []string{"rm b", "echo new > b", "chmod 700 b", "mv README b", "mv b c; echo new > c"} {
			t.Run(first+", "+last, func(t *testing.T) {
				w := supervisedWorld(t)
				w.Bare("echo old > a").OK()
				w.interleave(first, passOnNumber, last)
				w.Guardrun("undo", "b").OK()
				w.Bare("cat b; stat -c %h b; find b -perm /100").Prints("theirs\n1\n")
			})
		}
	}
}

func TestUndoOfAChangeThroughANameThatIsGone(t *testing.T) {
	t.Parallel()
	const setup, open = "echo old > a; ln a gone; sleep 0.03", "exec 3< gone; rm gone; "
	for _, change := range []string{"echo more >> /proc/self/fd/3", "chmod 600 /proc/self/fd/3"} {
		t.Run(change+", and the number is used again", func(t *testing.T) {
			w := supervisedWorld(t)
			w.Bare(setup).OK()
			w.interleave(open+change+"; exec 3<&-", passOnNumber, "echo new > b")
			w.Guardrun("undo", "b").OK()
			w.Bare("cat b").Prints("theirs\n")
		})
		t.Run(change+", and the name is used again", func(t *testing.T) {
			w := supervisedWorld(t)
			w.Bare(setup).OK()
			before := w.Tree()
			w.Guarded(w.unseen("set -e; " + open + "echo new | tee gone 'gone (deleted)'; " + change + "; echo last >> a")).OK()
			w.Guardrun("undo").OK().Shows("Undid")
			w.WantTree(before, "after the undo")
		})
	}
}

func TestUndoOfAHardLinkThatTheLogDoesNotName(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Bare("echo old > a; ln a b; sleep 0.02").OK()
	before := w.Tree()
	w.Guarded("exec 3>> a; rm a; echo new >&3").OK()
	w.Guardrun("undo").OK()
	w.WantTree(before, "after a write through a descriptor")

	w.Guarded("echo new > a; rm a").OK()
	w.Bare("sleep 0.05; echo person >> b").OK()
	w.Guardrun("undo").OK()
	w.Bare("cat b; [ a -ef b ]").OK().Prints("old\nperson\n")
}

func TestUndoLeavesAnEditOfAHardLinkMadeWhileTheCommandRan(t *testing.T) {
	t.Parallel()
	const one, two = "echo one >> a", "echo two >> b"
	for _, c := range [][2]string{{one, "true"}, {one + "; " + two, "true"}, {one, two}, {one + "; " + two, one}, {one, "mv b c"}, {one, "rm b"}} {
		t.Run(c[0]+", "+c[1], func(t *testing.T) {
			w := sessionWorld(t, "seq 9 > a; ln a b")
			w.AgentAround("s", c[0], func() { w.Bare("printf P | dd of=b conv=notrunc status=none").OK() }, c[1])
			w.Guardrun("undo").OK().Silent()
			w.Bare("[ a -ef b ] && xargs < a").Prints("P 2 3 4 5 6 7 8 9\n")
		})
	}
}

func TestUndoOfEditsOfTwoLinksWithAPersonsBetween(t *testing.T) {
	w := sessionWorld(t, "seq 9 > a; ln a b")
	w.Agent("s", "echo one >> a")
	w.Bare("printf P | dd of=b conv=notrunc status=none").OK()
	w.Agent("s", "echo two >> b")
	w.Guardrun("undo", "--session", "s").OK().Silent()
	w.Bare("[ a -ef b ] && xargs < a").Prints("P 2 3 4 5 6 7 8 9\n")
}

func TestUndoAndRedoOfAFileWithALinkThatLeftTheProject(t *testing.T) {
	w := sessionWorld(t, "echo old > a")
	before := w.Tree()
	for _, line := range []string{"rm a; echo new > a", "echo more >> a; ln a b", `mv b "$TMPDIR"`} {
		w.Agent("s", line)
	}
	for range 2 {
		w.Guardrun("undo", "--session", "s").OK().Silent()
		w.WantTree(before, "after the undo")
		w.Guardrun("undo", w.LastChange().ID).OK().Silent()
		w.Bare("cat a").Prints("new\nmore\n")
	}
}

func TestUndoOfAReusedNumberFirstSeenWhereNothingIsKept(t *testing.T) {
	t.Parallel()
	for _, first := range []string{"chmod 644 node_modules/t", "ln node_modules/t c"} {
		t.Run(first, func(t *testing.T) {
			w := supervisedWorld(t)
			w.Bare("echo node_modules > .gitignore; mkdir node_modules; echo old > a; ln a gone").OK()
			w.interleave("rm gone", passOnNumber+"; ln b node_modules/t", first+"; echo new > b")
			w.Guardrun("undo", "b").OK()
			w.Bare("cat b").Prints("theirs\n")
		})
	}
}

func TestUndoOfAHardLinkMovedToAPathOfTheLog(t *testing.T) {
	t.Parallel()
	for _, change := range []string{"chmod 700 a", "echo more >> a"} {
		t.Run(change, func(t *testing.T) {
			w := supervisedWorld(t)
			w.Bare("echo old > a; ln a b; echo other > z; sleep 0.03").OK()
			w.Guarded(w.unseen(change + "; rm a; ln z y")).OK()
			w.Bare("mv b z").OK()
			w.Guardrun("undo").OK().Shows("Undid").Silent()
			w.Bare("cat z; find z -perm /100; [ a -ef z ]").OK().Prints("old\n")
		})
	}
}

func TestUndoOfAFileThatWasChangedUnderANewLink(t *testing.T) {
	t.Parallel()
	for _, last := range []string{"echo more >> b", "chmod 600 b"} {
		w := newWorld(t)
		w.Write("a", "old\n")
		before := w.Tree()
		w.Guarded("echo one >> a; sleep 0.1; mv a c; ln c b; rm c; sleep 0.02; " + last).OK()
		w.Guardrun("undo").OK().Silent()
		w.WantTree(before, "after undoing "+last)
	}
}

func TestUndoOfALinkThatOutlivedItsFileForAWhile(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Bare("echo old > a; mkdir d").OK()
	before := w.Tree()
	w.Guarded(w.unseen(`ln a d/b; sleep 0.1; mv d e; mv a "$TMPDIR"; rm e/b`)).OK()
	w.Guardrun("undo").OK().Silent()
	w.WantTree(before, "after the undo")
}
