//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/guardrun/guardrun/config"
)

// editLine changes one small file, and so leaves an entry.
const editLine = "echo $RANDOM$RANDOM > edited"

// withoutUndo returns the same world, with settings that switch undo off.
func (w *world) withoutUndo(ctx context.Context) (*world, error) {
	dir := filepath.Join(w.home, ".config-no-undo")
	const script = `mkdir -p "$1/guardrun"; printf '%s\n[undo]\nenabled = false\n' "$2" > "$1/guardrun/config.toml"`
	if _, err := w.shell(ctx, script, dir, userConfig); err != nil {
		return nil, err
	}
	off := *w
	off.env = append([]string{"XDG_CONFIG_HOME=" + dir}, w.env...)
	return &off, nil
}

// after returns a subject that first runs an untimed script.
func (w *world) after(script string, work subject) subject {
	return func(ctx context.Context) (time.Duration, error) {
		if _, err := w.shell(ctx, script, w.site.guardrun); err != nil {
			return 0, err
		}
		return work(ctx)
	}
}

func (w *world) bypassed(line string) subject {
	return w.timed(w.site.guardrun, "--mode", "bypass", "-c", line)
}

// confirmEntry returns an error unless the line has left an entry.
func (w *world) confirmEntry(ctx context.Context, line string) error {
	if _, err := w.bypassed(line)(ctx); err != nil {
		return err
	}
	if said, err := w.shell(ctx, `"$1" undo --dry-run`, w.site.guardrun); err != nil || !strings.Contains(said, line) {
		return errors.Join(err, fmt.Errorf("%s left no entry: %s", line, said))
	}
	return w.confirm(config.LevelSupervised)
}

func measureUndoLaunch(ctx context.Context, s *site, runs int) ([]figure, error) {
	on := s.usual
	off, err := on.withoutUndo(ctx)
	if err != nil {
		return nil, err
	}
	var subjects []subject
	for _, line := range []string{readOnlyLine, supervisedLine, editLine} {
		subjects = append(subjects, on.guarded(line), off.guarded(line))
	}
	t, err := interleave(ctx, runs, subjects...)
	if err != nil {
		return nil, err
	}
	return []figure{
		ratio("undo: read-only launch", t[0], t[1], "undo off", 1.02), // that much is noise
		ratio("undo: supervised launch", t[2], t[3], "undo off", 1.05),
		ratio("undo: launch that edits a file", t[4], t[5], "undo off", 1.15),
	}, on.confirmEntry(ctx, editLine)
}

// measureUndoScale times an edit and its undo with ten times the files, and with
// ten times the entries. Each run leaves the number of entries as it was.
func measureUndoScale(ctx context.Context, s *site, runs int) ([]figure, error) {
	const entries = 100
	const fill = `for ((i = 0; i < $2; i++)); do "$1" -c "echo $i > edited"; done`
	const trim = `ls -d ~/.local/state/guardrun/undo/*/*-dec_* | tail -n +%d | xargs -r rm -r`
	var subjects []subject
	for i, times := range [][2]int{{1, 1}, {10, 1}, {1, 10}} {
		n := usualSize()
		n.files *= times[0]
		w, err := s.newWorld(ctx, "undo"+strconv.Itoa(i), n)
		if err == nil {
			_, err = w.shell(ctx, fill, s.guardrun, strconv.Itoa(entries*times[1]))
		}
		if err != nil {
			return nil, err
		}
		reset := fmt.Sprintf(trim, entries*times[1]+1)
		subjects = append(subjects, w.after(reset, w.guarded(editLine)), w.after(reset+`; "$1" -c '`+editLine+`'`, w.timed(s.guardrun, "undo")))
	}
	t, err := interleave(ctx, runs, subjects...)
	if err != nil {
		return nil, err
	}
	return []figure{
		ratio("an edit, 10x project size", t[2], t[0], "usual", 1.05),
		ratio("an edit, 10x store", t[4], t[0], "usual", 1.05),
		ratio("its undo, 10x project size", t[3], t[1], "usual", 1.1),
		ratio("its undo, 10x store", t[5], t[1], "usual", 1.1),
	}, nil
}

func measureUndoTree(ctx context.Context, s *site, runs int) ([]figure, error) {
	on := s.usual
	off, err := on.withoutUndo(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := on.shell(ctx, `cp -r "$1/src" ../others/source; chmod -R u+w ../others/source`, s.goroot); err != nil {
		return nil, err
	}
	const (
		empty   = `"$1" changes forget --all; rm -rf unpacked; sync -f .`
		copying = "cp -r ../others/source unpacked"
		full    = empty + "; " + copying + "; sync -f ."
		remove  = "rm -rf unpacked"
	)
	t, err := interleave(ctx, runs,
		on.after(full, on.bypassed(remove)), on.after(full, off.bypassed(remove)),
		on.after(full+`; "$1" --mode bypass -c '`+remove+`'; sync -f .`, on.timed(s.guardrun, "undo")), on.after(empty, on.bare(copying)))
	if err != nil {
		return nil, err
	}
	if _, err := on.shell(ctx, full, s.guardrun); err != nil {
		return nil, err
	}
	return []figure{
		ratio("delete Go's source tree", t[0], t[1], "undo off", 1.2),
		ratio("undo that", t[2], t[3], "cp -r", 1),
	}, on.confirmEntry(ctx, remove)
}

// measureUndoMemory has one command create many files in folders that are older,
// and another delete them. The peak includes the closing of the entry.
func measureUndoMemory(ctx context.Context, s *site, _ int) ([]figure, error) {
	w, folders := s.usual, strconv.Itoa(max(s.calls/5000, 1))
	if _, err := w.shell(ctx, `mkdir many; cd many; mkdir $(seq "$1")`, folders); err != nil {
		return nil, err
	}
	var figures []figure
	for _, work := range [][2]string{
		{"creating", `for d in many/*; do (cd $d; for f in file-number-{1..1000}.txt; do : > $f; done); done`},
		{"deleting", "rm -rf many"},
	} {
		// The job keeps the supervisor alive, so that its peak can be read.
		said, err := w.shell(ctx, `"$1" --mode bypass -c "$2"'; sleep 600 >/dev/null 2>&1 & echo $PPID $!'`, s.guardrun, work[1])
		var supervisor, job int
		if _, failed := fmt.Sscan(said, &supervisor, &job); err != nil || failed != nil {
			return nil, errors.Join(err, failed, errors.New(said))
		}
		peak, err := procField(supervisor, "status", "VmHWM")
		if process, failed := os.FindProcess(job); failed == nil {
			err = errors.Join(err, process.Kill())
		}
		if err != nil {
			return nil, err
		}
		figures = append(figures, figure{fmt.Sprintf("peak memory, %s %s000 files", work[0], folders), float64(peak) * 1024 / 1e6, "MB RSS", 150, "the supervisor"})
	}
	_, err := w.shell(ctx, `"$1" changes forget --all`, s.guardrun)
	return figures, err
}

// measureUndoSession times the undo of a session with ten times the entries, under
// a limit on descriptors that is below the number of either's entries.
func measureUndoSession(ctx context.Context, s *site, runs int) ([]figure, error) {
	const (
		fill = `mkdir steps; for ((i = 0; i < $2; i++)); do "$1" --mode bypass --session long -c "echo $i > edited; echo $i > steps/$i"; done`
		redo = `test ! -s ../said || "$1" undo "$(sed -n 's/^To redo: guardrun undo //p' ../said)"`
		undo = `ulimit -n 256; "$0" undo --session long > ../said`
	)
	var subjects []subject
	entries := max(s.calls/2000, 1)
	for i, n := range []int{entries, 10 * entries} {
		w, err := s.newWorld(ctx, "session"+strconv.Itoa(i), usualSize())
		if err == nil {
			_, err = w.shell(ctx, fill, s.guardrun, strconv.Itoa(n))
		}
		if err != nil {
			return nil, err
		}
		subjects = append(subjects, w.after(redo, w.timed(s.bash, "-c", undo, s.guardrun)))
	}
	t, err := interleave(ctx, runs, subjects...)
	if err != nil {
		return nil, err
	}
	return []figure{ratio(fmt.Sprintf("undo of a session of %d entries", 10*entries), t[1], t[0], strconv.Itoa(entries)+" entries", 12)}, nil
}

// measureDiffMemory shows the patch of a command that deleted many files.
func measureDiffMemory(ctx context.Context, s *site, _ int) ([]figure, error) {
	const fill = `mkdir many; for d in $(seq "$2"); do mkdir many/$d; for f in many/$d/file-number-{1..1000}.txt; do echo $f > $f; done; done
		"$1" --mode bypass -c 'rm -rf many'`
	w, folders := s.usual, max(s.calls/10_000, 1)
	if _, err := w.shell(ctx, fill, s.guardrun, strconv.Itoa(folders)); err != nil {
		return nil, err
	}
	diff := w.command(ctx, s.guardrun, "diff")
	patch, err := diff.Output()
	if err != nil {
		return nil, err
	}
	usage, known := diff.ProcessState.SysUsage().(*syscall.Rusage)
	if shown := strings.Count(string(patch), "deleted file mode"); shown != folders*1000 || !known {
		return nil, fmt.Errorf("the patch has %d files of %d000", shown, folders)
	}
	_, err = w.shell(ctx, `"$1" changes forget --all`, s.guardrun)
	return []figure{{fmt.Sprintf("peak memory, diff of %d000 files", folders), float64(usage.Maxrss) * 1024 / 1e6, "MB RSS", 150, "guardrun diff"}}, err
}
