//go:build unix

package screen

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/guardrun/guardrun/internal/journal/patch"
	"github.com/guardrun/guardrun/internal/review"
)

// Bounds on what is kept of one step's diff.
const (
	maxStepLines = 20_000
	maxFileLines = 5000
	maxLineBytes = 2000
	maxRemarks   = 50
)

// A diff is what a step did to its files. It is the patch.Sink that gathers that.
type diff struct {
	step    *review.Step
	remarks []string
	files   map[string]*fileDiff // by the name in a patch
	lines   int
	err     error
}

type fileDiff struct {
	hunks          []string
	added, removed int
	notes          []string // what the hunks do not show
}

// loadDiff runs beside the screen, where a panic would leave the terminal raw.
func loadDiff(step *review.Step) (d *diff) {
	d = &diff{step: step, files: map[string]*fileDiff{}}
	defer func() {
		if cause := recover(); cause != nil {
			d.err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	d.err = step.Diff(d)
	return d
}

func (d *diff) Remark(text string) {
	if len(d.remarks) < maxRemarks {
		d.remarks = append(d.remarks, text)
	} else if len(d.remarks) == maxRemarks {
		d.remarks = append(d.remarks, d.seeAll())
	}
}

func (d *diff) Aside(before, after patch.File) { d.Change(before, after) }

func (d *diff) Flush() error { return nil }

func (d *diff) Change(before, after patch.File) {
	name := cmp.Or(after.Name, before.Name)
	f := cmp.Or(d.files[name], &fileDiff{})
	d.files[name] = f
	note := func(holds bool, text string) {
		if holds {
			f.notes = append(f.notes, text)
		}
	}
	note(after.Symlink || before.Symlink && after.Name == "", "a symlink")
	note(after.Executable && !after.Symlink && !before.Executable, "made executable")
	note(before.Executable && !before.Symlink && after.Name != "" && !after.Executable, "no longer executable")
	switch {
	case bytes.Equal(before.Content, after.Content):
	case patch.Binary(before, after):
		note(true, fmt.Sprintf("binary: %d → %d bytes", len(before.Content), len(after.Content)))
	case d.lines >= maxStepLines:
		note(true, d.seeAll())
	default:
		hunks := patch.Hunks(before.Content, after.Content)
		added, removed := patch.Count(hunks)
		f.added, f.removed = f.added+added, f.removed+removed
		note(len(hunks) > maxFileLines, d.seeAll())
		for _, text := range hunks[:min(len(hunks), maxFileLines)] {
			if d.lines++; len(text) > maxLineBytes {
				text = fmt.Sprintf("%s…[%d bytes]", bytes.ToValidUTF8([]byte(text[:maxLineBytes]), nil), len(text)-maxLineBytes)
			}
			f.hunks = append(f.hunks, text)
		}
	}
}

func (d *diff) seeAll() string { return "too much to show: guardrun diff " + d.step.ID + " has it all" }
