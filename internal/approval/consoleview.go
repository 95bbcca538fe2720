//go:build unix

package approval

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/guardrun/guardrun/internal/base/display"
)

const (
	maxHistory = 100
	// dialogRoom is the height that the list of other requests leaves to the dialog.
	dialogRoom = 17
)

func (c *console) render(width, height int) []row {
	if c.current == nil {
		return c.renderIdle(width, height)
	}
	others := slices.DeleteFunc(slices.Clone(c.waiting), func(e *entry) bool { return e == c.current })
	const listFrame = 2 // a blank row and the heading
	room := min(len(others), max(height-dialogRoom-listFrame, 0))
	if len(others) == 0 || height < dialogRoom {
		return c.current.show(width, height, nil)
	}
	list := []row{{}, {}}
	for _, e := range others[:room] {
		list = append(list, e.listRow(width))
	}
	rows := c.current.show(width, height, list)
	shown := 0
	for _, e := range c.waiting {
		if !e.shownAt.IsZero() {
			shown++
		}
	}
	rows[len(rows)-room-1] = row{
		text:  fmt.Sprintf("%d more waiting   Tab next   * approve all that were shown (%d of %d)", len(others), shown, len(c.waiting)),
		style: bold,
	}
	return rows
}

func (e *entry) show(width, height int, extra []row) []row {
	rows := e.render(width, height, extra)
	if e.read {
		e.markShown()
	}
	return rows
}

// listRow counts as showing the request if its whole command fits, and it asks for no access.
func (e *entry) listRow(width int) row {
	label := fmt.Sprintf("  %s  ", display.Clip(e.Dir, width/4))
	room := width - display.Width(label)
	if len(e.Lines) == 1 && e.Access == "" && display.Width(e.Lines[0]) <= room {
		e.markShown()
	}
	if e.shownAt.IsZero() {
		return row{label, display.Clip("(not shown yet) "+e.oneLine(), room), faint}
	}
	return row{label, display.Clip(e.oneLine(), room), plain}
}

func (e *entry) markShown() {
	if e.shownAt.IsZero() {
		e.shownAt = time.Now()
	}
}

func (e *entry) oneLine() string {
	return strings.Join(e.Lines, `\n`)
}

func (c *console) renderIdle(width, height int) []row {
	status := "Waiting for requests. Commands that need approval will ask here."
	if len(c.waiting) > 0 {
		status = fmt.Sprintf("%s waiting…", count(int64(len(c.waiting)), "request"))
	}
	rows := []row{titleRow("guardrun: approval console", "q quit", width), {}, {text: status}, {}}
	return append(rows, c.history[max(len(c.history)-max(height-len(rows), 0), 0):]...)
}

func (c *console) note(result, text string) {
	const longest = 500
	label := fmt.Sprintf("%s  %-10s ", time.Now().Format(time.TimeOnly), result)
	c.history = append(c.history[max(len(c.history)-maxHistory, 0):], row{label: label, text: display.Clip(display.Visible(text), longest)})
}
