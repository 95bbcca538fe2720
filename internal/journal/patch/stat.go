package patch

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/guardrun/guardrun/internal/base/display"
)

// Count returns how many lines of some Hunks are added and how many removed.
func Count(lines []string) (added, removed int) {
	for _, line := range lines {
		switch line[0] {
		case '+':
			added++
		case '-':
			removed++
		}
	}
	return added, removed
}

// Stat is a Sink that writes a line for each file, as git diff --stat does.
type Stat struct {
	w     *Writer
	files []statLine
}

type statLine struct {
	name           string
	added, removed int
	binary         string // the sizes of a file that has no lines
}

// NewStat returns a Stat, which writes the files when it is flushed.
func NewStat(out io.Writer, style Style) *Stat { return &Stat{w: NewWriter(out, style)} }

// Remark writes a line that is about no counted file.
func (s *Stat) Remark(text string) { s.w.Remark(text) }

// Aside counts a change like any other.
func (s *Stat) Aside(before, after File) { s.Change(before, after) }

// Change counts the difference between two files, if there is any.
func (s *Stat) Change(before, after File) {
	same := bytes.Equal(before.Content, after.Content)
	if same && before.Name == after.Name && before.mode() == after.mode() {
		return
	}
	file := statLine{name: cmp.Or(after.Name, before.Name)}
	if before.Name != "" && before.Name != file.name {
		file.name = before.Name + " => " + after.Name
	}
	if file.name = display.Visible(file.name); !same && Binary(before, after) {
		file.binary = fmt.Sprintf("Bin %d -> %d bytes", len(before.Content), len(after.Content))
	} else {
		file.added, file.removed = Count(Hunks(before.Content, after.Content))
	}
	s.files = append(s.files, file)
}

// Flush writes the files and their sum.
func (s *Stat) Flush() error {
	const maxName, maxBar = 48, 24
	var nameWidth, most, added, removed int
	for _, f := range s.files {
		nameWidth, most = max(nameWidth, min(display.Width(f.name), maxName)), max(most, f.added+f.removed)
		added, removed = added+f.added, removed+f.removed
	}
	bar := func(colour, sign string, lines int) string {
		if most > maxBar {
			lines = (lines*maxBar + most - 1) / most
		}
		if lines == 0 || s.w.style != Coloured {
			return strings.Repeat(sign, lines)
		}
		return "\x1b[" + colour + "m" + strings.Repeat(sign, lines) + "\x1b[m"
	}
	for _, f := range s.files {
		counts := fmt.Sprintf("%*d %s%s", len(fmt.Sprint(most)), f.added+f.removed, bar(green, "+", f.added), bar(red, "-", f.removed))
		padding := strings.Repeat(" ", max(nameWidth-display.Width(f.name), 0))
		fmt.Fprintf(s.w.out, " %s%s | %s\n", f.name, padding, strings.TrimRight(cmp.Or(f.binary, counts), " "))
	}
	if len(s.files) > 0 {
		fmt.Fprintf(s.w.out, " %s changed, %s(+), %s(-)\n", display.Count(len(s.files), "file"), display.Count(added, "insertion"), display.Count(removed, "deletion"))
	}
	return s.w.Flush()
}
