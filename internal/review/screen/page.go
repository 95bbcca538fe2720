//go:build unix

package screen

import (
	"time"

	"github.com/guardrun/guardrun/internal/base/hint"
)

// A page covers the steps until it is closed: a plan, a result or the help.
type page struct {
	title   string
	text    []line
	choices []choice
	since   time.Time // a key from before this was typed without the page in sight
	top     int

	rows  []line // the text, wrapped
	width int
}

// A choice is a key that a page offers.
type choice struct {
	key  key
	what string
	take func()
}

func (p *page) say(s style, text string) { p.text = append(p.text, line{say(s, text)}) }

func (p *page) wrapped(width int) []line {
	if p.rows == nil || p.width != width {
		p.rows, p.width = nil, width
		for _, text := range p.text {
			p.rows = append(p.rows, text.wrap(width, say(plain(), "    "), true)...)
		}
	}
	return p.rows
}

func (m *model) pressOnPage(k key, at time.Time) {
	p := m.page
	for _, c := range p.choices {
		if c.key == k && !p.since.IsZero() && at.After(p.since) {
			m.page = nil
			c.take()
			return
		}
	}
	if k == "n" || k == "q" || k == keyEscape || k == keyLeft || len(p.choices) == 0 && (k == keyEnter || k == "?") {
		m.page = nil
	}
	p.top = moved(k, p.top, m.paneRows, len(p.rows)-m.paneRows)
}

func errorPage(err error) *page {
	p := &page{title: "That did not work"}
	if p.say(in(red), err.Error()); hint.Of(err) != "" {
		p.say(plain(), "hint: "+hint.Of(err))
	}
	return p
}

func problemsPage(problems []string) *page {
	if len(problems) == 0 {
		return nil
	}
	p := &page{title: "Missing from this review"}
	for _, problem := range problems {
		p.say(plain(), problem)
	}
	return p
}

func helpPage() *page {
	p := &page{title: "Keys"}
	for _, row := range [][2]string{
		{"↑ ↓  j k", "move; Space and b by a page, g and G to the ends"},
		{"Tab", "go between the steps and what is worth a look"},
		{"Enter  →", "open a step's diff; Esc or ← goes back"},
		{"n  p", "there, go to the next or the previous file"},
		{"u  r", "undo or redo the step, or in its diff the file"},
		{"U  R", "undo or redo the step and all later ones"},
		{"c", "list only the steps that changed something"},
		{"!", "show what could not be read"},
		{"Ctrl+L", "read the session again"},
		{"q", "quit"},
		{},
		{"refused", "guardrun did not let it run"},
		{"denied", "it asked, and the answer was no"},
		{"no answer", "it asked, and nobody answered, so it did not run"},
		{"allowed", "it could run; a read or a file tool leaves no status"},
		{"blocked", "it ran, and the sandbox stopped a part of it"},
		{"no undo", "it ran, and undo cannot take all of it back"},
		{"deleted", "git has no copy of these files; undo has, for some days"},
		{"partly", "some of the step is undone"},
		{},
		{"", "Nothing changes before you have seen the plan and typed y."},
	} {
		p.text = append(p.text, append(line{say(bold(), row[0])}.fit(11), say(plain(), row[1])))
	}
	return p
}
