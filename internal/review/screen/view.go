//go:build unix

package screen

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/review"
)

// The widths from which the list stays in sight beside a step, and beside an opened one.
const (
	splitWidth = 64
	roomyWidth = 130
)

// A row of a frame has a line for each pane, which together are as wide as the screen.
type row []line

// frame returns the screen: two rows about the session, the panes under their titles, and the keys.
func (m *model) frame(width, height int) []row {
	const minWidth, minHeight = 24, 8
	if width < minWidth || height < minHeight {
		rows := slices.Repeat([]row{{line{}.fit(width)}}, height)
		rows[0] = row{line{say(plain(), "Too small. q quits.")}.fit(width)}
		if m.page != nil {
			m.page.since = time.Time{}
		}
		return rows
	}
	rows := []row{{m.title(width)}, {m.counts().fit(width)}}
	body := height - len(rows) - 1
	m.paneRows = body - 1
	split := width >= roomyWidth || width >= splitWidth && !m.inDetail
	switch {
	case m.page != nil:
		rows = append(rows, alone(m.pagePane(width, body))...)
	case m.selected() == nil || !split && !m.inDetail:
		rows = append(rows, alone(m.listPane(width, body))...)
	case !split:
		rows = append(rows, alone(m.detailPane(width, body))...)
	default:
		left := min(width*9/20, 60)
		list, detail := m.listPane(left, body), m.detailPane(width-left-1, body)
		for i := range body {
			joint := "│"
			if i == 0 {
				joint = "┬"
			} else if list[i][0].text == "─ " {
				joint = "┤"
			}
			rows = append(rows, row{list[i], {{joint, faint()}}, detail[i]})
		}
	}
	return append(rows, row{m.footer(width)})
}

func alone(pane []line) (rows []row) {
	for _, l := range pane {
		rows = append(rows, row{l})
	}
	return rows
}

// filled returns a pane of exactly that size.
func filled(rows []line, width, height int) []line {
	pane := make([]line, height)
	copy(pane, rows)
	for i := range pane {
		pane[i] = pane[i].fit(width)
	}
	return pane
}

func (m *model) title(width int) line {
	s := m.session
	title, when := line{say(bold(), " "+s.ID)}, line{say(faint(), "  "+s.Span()+" ")}
	if s.Agent != "" && !strings.HasPrefix(s.ID, s.Agent) {
		title = append(title, say(plain(), "  "+s.Agent))
	}
	if room := width - title.width() - when.width() - 2; room >= 8 {
		title = append(title, say(plain(), "  "+display.Clip(display.Visible(s.Place()), room)))
	} else if room < 0 {
		when = nil
	}
	return append(title.fit(width-when.width()), when...)
}

func (m *model) counts() line {
	s := m.session
	counts := line{say(plain(), " "+strings.Join(append([]string{display.Count(len(s.Steps), "step")}, s.Counts()...), " · "))}
	if len(s.Problems) > 0 {
		return append(line{say(in(red), " Incomplete: ! says why ·")}, counts...)
	}
	return counts
}

// listPane has the flags above the steps. Each list scrolls by itself.
func (m *model) listPane(width, height int) []line {
	var rows []line
	flags := m.session.Flags
	if shown := min(len(flags), max(height/3, 1)); shown > 0 {
		if m.cursor < len(flags) {
			m.flagsTop = scrolled(m.flagsTop, m.cursor, shown, len(flags))
		}
		m.flagsTop = clamp(m.flagsTop, len(flags)-shown)
		rows = append(rows, rule(width, say(bold(), "Worth a look"), position(m.flagsTop, shown, len(flags))))
		for i, flag := range flags[m.flagsTop:][:shown] {
			label, tone := flag.Label()
			var repeats string
			if flag.Repeats > 0 {
				repeats = fmt.Sprint("×", flag.Repeats+1)
			}
			rows = append(rows, m.listRow(width, m.flagsTop+i, flag.Step, say(toned(tone), label), firstLine(flag.Text)+flag.Rest(), repeats))
		}
	}
	m.listRows = height - len(rows) - 1
	at := m.cursor - len(flags)
	if at < 0 { // the steps around a flag show what led to it
		at = m.indexOf(m.selected())
		m.stepsTop = at - m.listRows/2
	}
	m.stepsTop = scrolled(m.stepsTop, at, m.listRows, len(m.steps))
	title := map[bool]string{false: "Steps", true: "Steps with changes"}[m.onlyChanges]
	rows = append(rows, rule(width, say(bold(), title), position(m.stepsTop, m.listRows, len(m.steps))))
	for i := m.stepsTop; i < min(m.stepsTop+m.listRows, len(m.steps)); i++ {
		rows = append(rows, m.stepRow(width, len(flags)+i, m.steps[i]))
	}
	if len(m.steps) == 0 {
		rows = append(rows, line{say(faint(), map[bool]string{false: " Nothing has run in this session.", true: " None. c lists all."}[m.onlyChanges])})
	}
	return filled(rows, width, height)
}

func (m *model) stepRow(width, index int, step *review.Step) line {
	status, tone := step.Status()
	if step.Undone() {
		status, tone = "undone", review.Reverted
	} else if step.PartlyUndone() {
		status, tone = "partly", review.Reverted
	}
	var changes string
	if files, git := step.Files(); len(files) > 0 {
		changes = fmt.Sprint("±", len(files))
	} else if git {
		changes = "git"
	}
	return m.listRow(width, index, step, say(toned(tone), status), step.Text, changes)
}

func (m *model) listRow(width, index int, step *review.Step, status span, text, tail string) line {
	digits, mark, textStyle := len(fmt.Sprint(len(m.session.Steps))), " ", plain()
	if index == m.cursor {
		mark = "›"
	} else if step == m.selected() {
		textStyle = bold()
	}
	end := line{say(in(cyan), " "+tail)}
	if tail != "" {
		end = append(end, say(plain(), " "))
	}
	l := slices.Concat(line{say(faint(), fmt.Sprintf("%s%*d ", mark, digits, step.Number))}, line{status}.fit(len("no answer ")), line{say(textStyle, firstLine(text))})
	if l = append(l.fit(width-end.width()), end...); index == m.cursor && !m.inDetail {
		return l.reversed()
	}
	return l
}

// firstLine returns as much of a text as a row could show.
func firstLine(text string) string {
	const maxBytes = 1000
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if first = first[:min(len(first), maxBytes)]; rest != "" {
		first += " …"
	}
	return first
}

// position says which rows are in sight, unless all are.
func position(top, height, count int) span {
	if count <= height {
		return span{}
	}
	return say(faint(), fmt.Sprintf(" %d-%d of %d", top+1, min(top+height, count), count))
}

func (m *model) detailPane(width, height int) []line {
	m.paneWidth = width - 2
	m.layOut()
	d := m.detail
	m.top = scrolled(m.top, m.row, height-1, len(d.rows))
	status, tone := d.step.Status()
	title := line{say(bold(), fmt.Sprint("Step ", d.step.Number)), say(faint(), " · "), say(toned(tone), status)}
	if took := d.step.Duration(); took != "" {
		title = append(title, say(faint(), " in "+took))
	}
	if d.step.Undone() {
		title = append(title, say(faint(), " · "), say(toned(review.Reverted), "undone"))
	} else if d.step.PartlyUndone() {
		title = append(title, say(faint(), " · "), say(toned(review.Reverted), "partly undone"))
	}
	if file, chosen := m.file(); chosen {
		title = append(title, say(faint(), fmt.Sprintf(" · file %d of %d: ", d.fileAt(m.row)+1, len(d.files))), say(plain(), file.Path))
	}
	if m.wantsDiff() != nil {
		title = append(title, say(faint(), " · reading…"))
	}
	rows := []line{rule(width, title...)}
	for i := m.top; i < min(m.top+height-1, len(d.rows)); i++ {
		if m.inDetail && i == m.row {
			rows = append(rows, append(line{say(plain(), "›")}, d.rows[i]...).fit(width).reversed())
		} else {
			rows = append(rows, append(line{say(plain(), " ")}, d.rows[i]...))
		}
	}
	if more := len(d.rows) - (height - 2); !m.inDetail && more > 1 {
		rows[height-1] = line{say(faint(), fmt.Sprintf(" … %d more rows: Enter shows them", more))}
	}
	return filled(rows, width, height)
}

func (m *model) pagePane(width, height int) []line {
	p := m.page
	if p.since.IsZero() {
		p.since = time.Now()
	}
	text := p.wrapped(width - 2)
	p.top = clamp(p.top, len(text)-height+1)
	rows := []line{rule(width, say(bold(), p.title), position(p.top, height-1, len(text)))}
	for _, l := range text[p.top:min(p.top+height-1, len(text))] {
		rows = append(rows, append(line{say(plain(), " ")}, l...))
	}
	return filled(rows, width, height)
}

// footer has the message, or else as many of the keys as fit, the last two among them.
func (m *model) footer(width int) line {
	if m.message != "" && m.page == nil {
		return line{say(bold(), " "+m.message)}.fit(width)
	}
	for keys := m.keys(); ; keys = slices.Delete(keys, max(len(keys)-3, 0), max(len(keys)-2, 1)) {
		var l line
		for _, k := range keys {
			l = append(l, say(bold(), " "+k[0]), say(faint(), " "+k[1]+" "))
		}
		if l.width() <= width || len(keys) == 1 {
			return l.fit(width)
		}
	}
}

func (m *model) keys() (keys [][2]string) {
	if p := m.page; p != nil {
		for _, c := range p.choices {
			keys = append(keys, [2]string{string(c.key), c.what})
		}
		if len(p.rows) > m.paneRows {
			keys = append(keys, [2]string{"↑↓", "scroll"})
		}
		return append(keys, [2]string{"Esc", map[bool]string{false: "back", true: "cancel"}[len(p.choices) > 0]})
	}
	step := m.selected()
	if step == nil {
		return [][2]string{{"?", "help"}, {"q", "quit"}}
	}
	object, undoable, redoable := "step", step.Entry != nil && !step.Undone(), step.Undone() || step.PartlyUndone()
	if file, chosen := m.file(); chosen {
		object, undoable, redoable = "file", !file.Undone, file.Undone
	}
	if keys = [][2]string{{"↑↓", "move"}, {"Enter", "open"}}; m.inDetail {
		keys = [][2]string{{"Esc", "back"}, {"↑↓", "move"}, {"n p", "file"}}
	}
	if undoable {
		keys = append(keys, [2]string{"u", "undo " + object})
	}
	if redoable {
		keys = append(keys, [2]string{"r", "redo " + object})
	}
	if step.Undone() {
		keys = append(keys, [2]string{"R", "redo from here"})
	} else {
		keys = append(keys, [2]string{"U", "undo from here"})
	}
	return append(keys, [2]string{"c", "only changes"}, [2]string{"?", "help"}, [2]string{"q", "quit"})
}
