//go:build unix

package screen

import (
	"fmt"
	"strings"
	"time"

	"github.com/guardrun/guardrun/internal/journal"
	"github.com/guardrun/guardrun/internal/review"
)

// maxPreviewRows bounds a command beside the list, so that its diff is in sight.
const maxPreviewRows = 8

// A detail is a step, laid out for one width.
type detail struct {
	step  *review.Step
	diff  *diff // nil until it is loaded
	width int
	whole bool // it has all of a long command

	rows   []line
	files  []review.File
	starts []int // the row of each file's heading
}

func newDetail(step *review.Step, changes *diff, width int, whole bool) *detail {
	d := &detail{step: step, diff: changes, width: width, whole: whole}
	d.addCommand()
	for _, note := range step.Notes() {
		d.addProse(say(toned(note.Tone), note.Label+": "), say(plain(), note.Text))
	}
	var git bool
	d.files, git = step.Files()
	switch {
	case step.Entry == nil && !step.Stopped():
		d.add(nil)
		d.addProse(say(faint(), "No changes were recorded."))
	case step.Entry == nil:
	case changes == nil:
		if git {
			d.addProse(say(in(cyan), ".git: …"))
		}
	case changes.err != nil:
		d.addProse(say(in(red), "no diff: "), say(plain(), changes.err.Error()))
	default:
		for _, remark := range changes.remarks {
			d.addProse(say(in(cyan), remark))
		}
	}
	for _, file := range d.files {
		d.addFile(file)
	}
	return d
}

func (d *detail) add(rows ...line) { d.rows = append(d.rows, rows...) }

func (d *detail) addProse(spans ...span) {
	d.add(line(spans).wrap(d.width, say(plain(), "  "), true)...)
}

func (d *detail) addCommand() {
	prompt := "$ "
	if tool := d.step.Decision.Tool; tool != "bash" && tool != "" {
		prompt = ""
	}
	for text := range strings.SplitSeq(strings.TrimRight(d.step.Text, "\n"), "\n") {
		d.add(line{say(faint(), prompt), say(bold(), text)}.wrap(d.width, say(faint(), "↪ "), false)...)
		prompt = "> "
	}
	if more := len(d.rows) - maxPreviewRows + 1; !d.whole && more > 1 {
		d.rows = append(d.rows[:maxPreviewRows-1], line{say(faint(), fmt.Sprintf("… %d more rows: Enter shows them", more))})
	}
	d.addProse(say(faint(), d.step.At.Format(time.Stamp)+" · "+d.step.ID))
}

func (d *detail) addFile(file review.File) {
	changes := &fileDiff{}
	if d.diff != nil && d.diff.files[strings.TrimPrefix(file.Path, "/")] != nil {
		changes = d.diff.files[strings.TrimPrefix(file.Path, "/")]
	}
	kinds := map[journal.Kind]colour{journal.Created: green, journal.Modified: yellow, journal.Deleted: red, journal.Moved: cyan}
	heading := line{say(in(kinds[file.Kind]), string(file.Kind)+" "), say(bold(), file.Name())}
	mark := func(holds bool, s style, text string) {
		if holds {
			heading = append(heading, say(s, " "+text))
		}
	}
	mark(changes.added > 0, in(green), fmt.Sprint("+", changes.added))
	mark(changes.removed > 0, in(red), fmt.Sprint("-", changes.removed))
	mark(file.NotInGit, in(yellow), "(not in git)")
	mark(file.Undone && !d.step.Undone(), toned(review.Reverted), "(undone)")
	if len(d.starts) == 0 || len(d.rows) > d.starts[len(d.starts)-1]+1 {
		d.add(nil)
	}
	d.starts = append(d.starts, len(d.rows))
	d.addProse(heading...)
	for _, note := range changes.notes {
		d.addProse(say(faint(), "  "+note))
	}
	styles := map[byte]style{'+': in(green), '-': in(red), '@': in(cyan), '\\': faint()}
	for _, text := range changes.hunks {
		d.add(line{say(styles[text[0]], text)}.wrap(d.width, say(faint(), "↪"), false)...)
	}
}

// fileAt returns the index of the file to which a row belongs, or -1.
func (d *detail) fileAt(row int) int {
	i := len(d.starts) - 1
	for i >= 0 && d.starts[i] > row {
		i--
	}
	return i
}
