//go:build unix

package approval

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/display"
)

// minBody is the number of rows that the menu leaves to the body where it can.
const minBody = 5

// The settings that "remember" goes through, and what each means.
var ruleFiles = [...]struct {
	scope   config.Scope
	meaning string
}{
	{config.ScopeLocal, "local: only you, here"},
	{config.ScopeProject, "project: the shared file"},
	{config.ScopeUser, "user: all your projects"},
}

type choice struct {
	key   key
	label string
	reply reply
}

// A dialog is one question on the screen. It draws nothing and reads nothing.
//
// It gives no approval until its last row has been on the screen.
type dialog struct {
	*question
	selected int // in choices
	scope    int // in ruleFiles

	width, height int // that rows was made for
	rows          []row
	top, page     int // the first row shown, and how many are
	read          bool
	nagged        bool // an approving key came before the end was read
}

func (d *dialog) choices() []choice {
	scope := ruleFiles[d.scope]
	list := []choice{{"1", "approve once", reply{allow: true}}}
	if len(d.Scopes) > 0 {
		list = append(list, choice{"2", "approve the scope for this session", reply{allow: true, scope: config.ScopeSession, acts: true}})
	}
	// A rule grants no access, so it would only make the next run fail unasked.
	if len(d.Rules) > 0 && !d.AskRule && d.Access == "" {
		session, remember := "approve for this session", "approve & remember"
		if d.Untrusted {
			session += " (asks again until the project is trusted)"
			remember += ", and trust this project"
		}
		if len(d.Scopes) == 0 {
			list = append(list, choice{"2", session, reply{allow: true, scope: config.ScopeSession}})
		}
		list = append(list, choice{"A", remember + " (" + scope.meaning + ")", reply{allow: true, scope: scope.scope}})
		if len(d.Prefixes) > 0 {
			list = append(list, choice{"P", "the same for the prefix, with any further arguments", reply{allow: true, scope: scope.scope, prefix: true}})
		}
	}
	list = append(list, choice{"3", "deny", reply{}})
	if len(d.Rules) > 0 {
		list = append(list, choice{"D", "deny & remember (" + scope.meaning + ")", reply{scope: scope.scope}})
	}
	return list
}

// press acts on a key, and reports whether that answers the question.
func (d *dialog) press(k key) (reply, bool) {
	choices := d.choices()
	find := func(k key) int { return slices.IndexFunc(choices, func(c choice) bool { return c.key == k }) }
	switch k {
	case keyUp:
		d.selected = max(d.selected-1, 0)
	case keyDown:
		d.selected = min(d.selected+1, len(choices)-1)
	case "a":
		d.selected = find("1")
	case "d":
		d.selected = find("3")
	case "s":
		d.scope = (d.scope + 1) % len(ruleFiles)
	case keyPageUp:
		d.top -= d.page
	case keyPageDown:
		d.top += d.page
	case keyHome:
		d.top = 0
	case keyEnd:
		d.top = len(d.rows)
	case "n", keyEscape, keyInterrupt:
		return reply{}, true
	case keyEnter:
		return d.apply(choices[d.selected])
	default:
		if i := find(k); i >= 0 {
			d.selected = i
			return d.apply(choices[i])
		}
	}
	return reply{}, false
}

func (d *dialog) apply(c choice) (reply, bool) {
	if c.reply.allow && !d.read {
		d.nagged = true
		return reply{}, false
	}
	return c.reply, true
}

// render lays out the screen, with extra rows below the menu. The caller must
// show the result.
func (d *dialog) render(width, height int, extra []row) []row {
	menu := d.menu()
	foot := slices.Concat(menu, []row{{}, {text: d.help(), style: faint}}, extra)
	const frame = 3 // the title, the row below it, and the rule
	status := timeLeft(d.Deadline)
	if d.Session != "" && width >= 70 {
		status = "session " + display.Clip(d.Session, width-48) + "   " + status
	}
	head := []row{titleRow("guardrun: may this run?", status, width), {}}
	if height-frame-len(foot) < minBody {
		head, foot = head[:1], menu[d.selected:d.selected+1]
	}
	d.page = max(height-len(head)-1-len(foot), 1)
	if d.width != width || d.height != height {
		d.width, d.height, d.rows = width, height, d.body(width, d.page)
	}
	d.top = max(min(d.top, len(d.rows)-d.page), 0)
	end := min(d.top+d.page, len(d.rows))
	d.read = d.read || end == len(d.rows)
	return slices.Concat(head, d.rows[d.top:end], []row{d.rule(len(d.rows)-end, width)}, foot)
}

// body describes q. If that takes more than height rows, what was found in the
// command comes before the command, so that it is on the first screen.
func (q *question) body(width, height int) []row {
	command := q.commandRows(width)
	findings := q.findings(width)
	var rules []row
	for _, scope := range q.Scopes {
		rules = append(rules, section("scope", whole(scope, width-margin), plain)...)
	}
	rules = append(rules, section("rule", listed(q.Rules, "like these, for the other parts that ask", width-margin), plain)...)
	rules = append(rules, section("prefix", listed(q.Prefixes, "like these", width-margin), plain)...)
	gap := []row{{}}
	if all := slices.Concat(command, gap, findings, rules); len(all) <= height {
		return all
	}
	return slices.Concat(findings, gap, command, rules)
}

// rule separates the body from the menu, and says what is out of sight.
func (d *dialog) rule(below, width int) row {
	var text string
	s := faint
	switch {
	case below > 0 && d.nagged && !d.read:
		text, s = fmt.Sprintf(" read to the end first: %s below (Space, End) ", count(int64(below), "row")), inverse
	case below > 0:
		text, s = fmt.Sprintf(" %s below (Space, End) ", count(int64(below), "row")), warning
	case d.top > 0:
		text = fmt.Sprintf(" %s above (b, Home) ", count(int64(d.top), "row"))
	}
	return row{text: "──" + text + strings.Repeat("─", max(width-2-display.Width(text), 0)), style: s}
}

func (d *dialog) menu() []row {
	var rows []row
	for i, c := range d.choices() {
		if i == d.selected {
			rows = append(rows, row{text: fmt.Sprintf("> %s  %s ", c.key, c.label), style: inverse})
		} else {
			rows = append(rows, row{text: fmt.Sprintf("  %s  %s", c.key, c.label)})
		}
	}
	return rows
}

func (d *dialog) help() string {
	if len(d.Rules) == 0 {
		return "↑↓ move   Enter apply   Esc reject"
	}
	return "↑↓ move   Enter apply   s where to remember   Esc reject"
}

func titleRow(left, right string, width int) row {
	gap := width - display.Width(left) - display.Width(right)
	if gap < 1 {
		return row{text: left, style: bold}
	}
	return row{text: left + strings.Repeat(" ", gap) + right, style: bold}
}

// timeLeft changes every second. The redrawing that follows wipes out whatever
// else has written to the terminal.
func timeLeft(deadline time.Time) string {
	seconds := int(max(time.Until(deadline), 0).Seconds())
	return fmt.Sprintf("%d:%02d left", seconds/60, seconds%60)
}
