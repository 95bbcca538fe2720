package approval

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/internal/base/display"
)

// A style is the parameters of a "select graphic rendition" sequence.
type style string

const (
	plain   style = "0"
	bold    style = "0;1"
	faint   style = "0;2"
	inverse style = "0;7"
	warning style = "0;1;33"
)

// A row is one line of a screen. The label comes from guardrun and fills the
// left margin, where the text of a command never appears.
type row struct {
	label, text string
	style       style
}

const margin = 9

// Bounds on the rows of the sections that sum up. The command is never cut.
const (
	maxWhyRows = 3
	maxListed  = 4
)

// receipt is what approve ID prints.
func (q *question) receipt(width int) []row {
	return slices.Concat(
		[]row{{text: "Approved for one run within the next hour:"}, {}},
		q.commandRows(width), []row{{}}, q.findings(width))
}

func (q *question) findings(width int) []row {
	width -= margin
	place := q.Dir
	switch {
	case q.Project == "":
		place += " (no project)"
	case q.Dir != q.Project && !strings.HasPrefix(q.Dir, q.Project+"/"):
		place += " (project " + q.Project + ")"
	}
	var files []string
	for _, line := range q.Files {
		files = append(files, display.Clip(line, width))
	}
	return slices.Concat(
		section("in", []string{display.Clip(place, width)}, plain),
		section("why", display.Fold(strings.TrimSuffix(q.Why, "; "+q.Access), width, maxWhyRows), plain),
		section("asks", listed(q.Parts, "in the command", width), warning),
		section("files", files, warning),
		section("stakes", whole(q.Stakes, width), warning),
		section("access", whole(q.Access, width), warning),
	)
}

// whole wraps a text that is never cut, between words where it can.
func whole(text string, width int) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && display.Width(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, display.Wrap(word, width)...)
		}
	}
	return lines
}

// commandRows numbers each line, so that a wrapped line cannot pass for two.
// Runs of blank lines shrink to one row.
func (q *question) commandRows(width int) []row {
	var rows []row
	for i := 0; i < len(q.Lines); i++ {
		blanks := 0
		for i+blanks < len(q.Lines) && strings.TrimLeft(q.Lines[i+blanks], " ") == "" {
			blanks++
		}
		if blanks > 2 {
			rows = append(rows, row{fmt.Sprintf("%*s ┆ ", margin-3, ""), fmt.Sprintf("(%d blank lines)", blanks), faint})
			i += blanks - 1
			continue
		}
		number := strconv.Itoa(i + 1)
		for _, text := range display.Wrap(q.Lines[i], width-margin) {
			rows = append(rows, row{fmt.Sprintf("%*s │ ", margin-3, number), text, bold})
			number = ""
		}
	}
	return rows
}

// listed gives the first items a row each, and counts the rest.
func listed(items []string, rest string, width int) []string {
	var lines []string
	for i, item := range items {
		if i == maxListed-1 && len(items) > maxListed {
			return append(lines, display.Clip(fmt.Sprintf("and %d more %s", len(items)-i, rest), width))
		}
		lines = append(lines, display.Clip(item, width))
	}
	return lines
}

func section(title string, lines []string, s style) []row {
	var rows []row
	for _, line := range lines {
		rows = append(rows, row{fmt.Sprintf("%*s   ", margin-3, title), line, s})
		title = ""
	}
	return rows
}
