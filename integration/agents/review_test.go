//go:build agents && linux

package agents

import (
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestAgentRunIsReviewedAndPartlyUndone(t *testing.T) {
	forEachAgent(t, func(t *testing.T, w *world, d driver) {
		w.write(w.project+"/notes", "the only copy\n")
		file := w.project + "/sub/file"
		_, output := d.launchIn("reversible", w,
			d.edit(file, "text", "edited"),
			d.shell("rm notes; echo wanted > report", ""),
			d.shell("./write-to ../outside/file", ""),
		)
		wantText(t, "the summary", output, "guardrun review test")
		wantText(t, "the list", w.run(guardrun, "sessions", "--json"), `"session":"test","agent":"`+strings.TrimSuffix(d.name, "2"), `"files":3`, `"blocks":1`)
		report := w.run(guardrun, "review", "last")
		wantText(t, "the report", report, "(sub/file)`", "modified `sub/file`", "**ok** `rm notes; echo wanted > report`", "**exit 2** `./write-to", "+edited")

		cmd := w.command(guardrun, "review", "last")
		terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
		if err != nil {
			t.Fatal(err)
		}
		screen := w.watch(cmd, terminal)
		screen.answer("Worth a look", "j")
		screen.answer("-the only copy", "\r")
		screen.answer("file 1 of 2: notes", "u")
		screen.answer("restore notes", "y")
		screen.answer("Undid notes in step", "q")
		screen.answer("To revert: guardrun undo", "")
		if got := read(w.project+"/notes") + read(w.project+"/report") + read(file); got != "the only copy\nwanted\nedited\n" {
			t.Errorf("after the undo of one file, the files hold %q", got)
		}
		wantText(t, "the list", w.run(guardrun, "sessions"), "partly")
	})
}
