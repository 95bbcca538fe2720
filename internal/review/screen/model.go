//go:build unix

package screen

import (
	"slices"
	"time"

	"github.com/guardrun/guardrun/internal/review"
)

// A model is the state of the screen.
type model struct {
	session     *review.Session
	steps       []*review.Step // those that are listed
	onlyChanges bool
	cursor      int // counts the flags, and then the steps
	flagsTop    int
	stepsTop    int

	inDetail  bool // the keys are for the selected step's files
	detail    *detail
	row, top  int // the cursor in the detail, and its first row on the screen
	diffs     map[*review.Step]*diff
	page      *page  // if set, it covers the rest
	pending   func() // slow work, which waits until message is on the screen
	message   string // in place of the keys, until the next one
	done      []string
	quit      bool
	listRows  int // on the last frame
	paneRows  int
	paneWidth int
}

func newModel(session *review.Session) *model {
	m := &model{paneWidth: 78}
	m.show(session)
	return m
}

// show lists a session, and keeps the cursor on its flag or step, or else the nearest one.
func (m *model) show(session *review.Session) {
	onFlag, was := m.session == nil || m.cursor < len(m.session.Flags), m.selected()
	if session != m.session {
		m.diffs = map[*review.Step]*diff{}
	}
	m.session = session
	m.steps = slices.DeleteFunc(slices.Clone(session.Steps), func(step *review.Step) bool { return m.onlyChanges && step.Entry == nil })
	if !onFlag && was != nil {
		m.cursor = len(session.Flags) + m.indexOf(was)
	}
	m.cursor = clamp(m.cursor, m.entries()-1)
}

// indexOf returns where a step is listed, or would be.
func (m *model) indexOf(step *review.Step) int {
	at, _ := slices.BinarySearchFunc(m.steps, step, func(a, b *review.Step) int { return a.Number - b.Number })
	return at
}

func (m *model) entries() int { return len(m.session.Flags) + len(m.steps) }

func (m *model) selected() *review.Step {
	switch {
	case m.session == nil || m.cursor >= m.entries():
		return nil
	case m.cursor < len(m.session.Flags):
		return m.session.Flags[m.cursor].Step
	}
	return m.steps[m.cursor-len(m.session.Flags)]
}

// wantsDiff returns the selected step if its diff is still to be loaded.
func (m *model) wantsDiff() *review.Step {
	if step := m.selected(); step != nil && step.Entry != nil && m.diffs[step] == nil {
		return step
	}
	return nil
}

func (m *model) takeDiff(d *diff) {
	const maxCached = 32
	if len(m.diffs) >= maxCached {
		clear(m.diffs)
	}
	m.diffs[d.step] = d
}

// layOut brings the detail up to date. The cursor keeps its place in its file.
func (m *model) layOut() {
	step, old := m.selected(), m.detail
	if step == nil {
		m.detail = nil
		return
	}
	if old != nil && old.step == step && old.diff == m.diffs[step] && old.width == m.paneWidth && old.whole == m.inDetail {
		return
	}
	d := newDetail(step, m.diffs[step], m.paneWidth, m.inDetail)
	if m.detail = d; old == nil || old.step.ID != step.ID || !m.inDetail {
		m.row, m.top = 0, 0
	} else if file := old.fileAt(m.row); file >= 0 && file < len(d.starts) {
		end := append(slices.Clip(d.starts), len(d.rows))[file+1]
		row := min(d.starts[file]+m.row-old.starts[file], end-1)
		m.row, m.top = row, m.top+row-m.row
	}
	m.row = clamp(m.row, len(d.rows)-1)
}

// later shows a message, and then does the work.
func (m *model) later(message string, work func()) { m.message, m.pending = message, work }

// work does what waits, and reports whether there was anything.
func (m *model) work() bool {
	work := m.pending
	if work != nil {
		m.message, m.pending = "", nil
		work()
	}
	return work != nil
}

// press takes a key that arrived at a time.
func (m *model) press(k key, at time.Time) {
	if k == keyInterrupt {
		m.quit = true
	}
	if m.pending != nil || m.quit {
		return
	}
	m.message = ""
	if m.layOut(); m.page != nil {
		m.pressOnPage(k, at)
		return
	}
	switch k {
	case "q":
		m.quit = true
	case "?":
		m.page = helpPage()
	case "!":
		m.page = problemsPage(m.session.Problems)
	case "c":
		m.onlyChanges, m.inDetail = !m.onlyChanges, false
		m.show(m.session)
	case keyRefresh:
		m.later("Reading the session…", m.reload)
	case "u", "U", "r", "R":
		m.begin(k == "r" || k == "R", k == "U" || k == "R")
	default:
		if m.inDetail {
			m.pressInDetail(k)
		} else {
			m.pressInList(k)
		}
	}
}

func (m *model) reload() {
	if session, err := m.session.Reload(); err != nil {
		m.page = errorPage(err)
	} else {
		m.show(session)
	}
}

func (m *model) pressInList(k key) {
	flags := len(m.session.Flags)
	switch {
	case m.selected() == nil:
	case k == keyEnter || k == keyRight:
		m.inDetail = true
		if m.layOut(); len(m.detail.starts) > 0 && m.detail.starts[0] < m.paneRows {
			m.row = m.detail.starts[0]
		}
	case k == keyTab && m.cursor < flags:
		m.cursor = clamp(flags+m.indexOf(m.selected()), m.entries()-1)
	case k == keyTab:
		m.cursor = 0
	default:
		m.cursor = moved(k, m.cursor, m.listRows, m.entries()-1)
	}
}

func (m *model) pressInDetail(k key) {
	d := m.detail
	switch file := d.fileAt(m.row); {
	case k == keyLeft || k == keyEscape || k == keyEnter || k == keyTab:
		m.inDetail = false
	case k == "n" && file+1 < len(d.starts):
		m.row, m.top = d.starts[file+1], d.starts[file+1]
	case k == "p" && file > 0:
		m.row, m.top = d.starts[file-1], d.starts[file-1]
	case k == keyPageUp || k == keyPageDown:
		m.row, m.top = moved(k, m.row, m.paneRows, len(d.rows)-1), moved(k, m.top, m.paneRows, len(d.rows)-1)
	default:
		m.row = moved(k, m.row, m.paneRows, len(d.rows)-1)
	}
}

// file returns the file that the keys are about, if any.
func (m *model) file() (file review.File, chosen bool) {
	if !m.inDetail || m.detail.fileAt(m.row) < 0 {
		return file, false
	}
	return m.detail.files[m.detail.fileAt(m.row)], true
}

// moved returns a position after a key.
func moved(k key, at, page, last int) int {
	page = max(page-1, 1)
	return clamp(at+map[key]int{keyUp: -1, keyDown: 1, keyPageUp: -page, keyPageDown: page, keyHome: -at, keyEnd: last}[k], last)
}

func clamp(at, last int) int { return max(min(at, last), 0) }

// scrolled returns the first of count rows to show in height, so that the one at cursor is among them.
func scrolled(top, cursor, height, count int) int {
	return clamp(max(min(top, cursor), cursor-height+1), count-height)
}
