//go:build unix

package approval

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/state"
)

// A console is the state of guardrun approve.
type console struct {
	*terminal
	waiting []*entry // oldest first
	current *entry   // nil between questions
	history []row    // newest last
	// unreadable holds the requests that were reported as such.
	unreadable map[string]bool
}

// An entry is a waiting question.
type entry struct {
	dialog
	stem    string
	shownAt time.Time // when all of its command had first been on the screen
}

// Console shows the requests of all projects on the terminal as they come, until
// the person quits.
func Console() error {
	return withTerminal(func(t *terminal) error {
		file, stem, err := hold(state.Consoles, nil)
		if err != nil {
			return fmt.Errorf("the console cannot start: %w", err)
		}
		defer func() {
			_ = os.Remove(stem + heldEnding)
			_ = file.Close()
		}()
		c := &console{terminal: t, unreadable: map[string]bool{}}
		for {
			if _, err := os.Lstat(stem + heldEnding); err != nil {
				return hint.Wrap(fmt.Errorf("the console can no longer be found: %w", err), "run guardrun approve again")
			}
			c.refresh()
			t.draw(c.render(t.size()))
			keys, err := t.keys()
			if err != nil {
				return err
			}
			for _, k := range keys {
				if k == "q" || k == keyInterrupt && len(c.waiting) == 0 {
					return nil
				}
				c.press(k)
			}
		}
	})
}

// refresh takes in new questions and drops those that no longer wait.
func (c *console) refresh() {
	stems := held(state.Waiting)
	for _, e := range slices.Clone(c.waiting) {
		if !slices.Contains(stems, e.stem) {
			c.drop(e, "withdrawn")
		}
	}
	var arrived []*entry
	for _, stem := range stems {
		if c.unreadable[stem] || slices.ContainsFunc(c.waiting, func(e *entry) bool { return e.stem == stem }) {
			continue
		}
		if q, err := readQuestion(stem + heldEnding); err == nil {
			arrived = append(arrived, &entry{dialog: dialog{question: q}, stem: stem})
		} else if !os.IsNotExist(err) {
			c.unreadable[stem] = true
			c.note("unreadable", err.Error())
		}
	}
	if len(arrived) > 0 {
		c.write(bell)
		if len(c.waiting) == 0 {
			c.mute()
		}
	}
	slices.SortFunc(arrived, func(a, b *entry) int { return a.Deadline.Compare(b.Deadline) })
	c.waiting = append(c.waiting, arrived...)
	// A pause comes before each question, so no key meant for another answers it.
	if c.current == nil && len(c.waiting) > 0 && !c.muted() {
		c.current = c.waiting[0]
	}
}

func (c *console) press(k key) {
	// A question that has just come up takes no keys until it has been drawn.
	if c.current == nil || c.current.height == 0 {
		return
	}
	switch k {
	case keyLeft, keyRight:
		step := 1
		if k == keyLeft {
			step = len(c.waiting) - 1
		}
		c.current = c.waiting[(slices.Index(c.waiting, c.current)+step)%len(c.waiting)]
	case "*":
		if len(c.waiting) < 2 {
			return
		}
		for _, e := range slices.Clone(c.waiting) {
			// What appeared a moment before the key was not what the person meant.
			if !e.shownAt.IsZero() && time.Since(e.shownAt) >= quietTime {
				c.answer(e, reply{allow: true})
			}
		}
	default:
		if got, answered := c.current.press(k); answered {
			c.answer(c.current, got)
		}
	}
}

func (c *console) answer(e *entry, r reply) {
	result := "denied"
	if r.allow {
		result = "approved"
	}
	switch err := r.send(e.stem); {
	case os.IsNotExist(err):
		c.drop(e, "withdrawn")
	case err != nil:
		c.note("failed", err.Error())
		c.current = nil
		c.mute()
	default:
		c.drop(e, result)
	}
}

func (c *console) drop(e *entry, result string) {
	c.waiting = slices.DeleteFunc(c.waiting, func(other *entry) bool { return other == e })
	c.note(result, e.oneLine())
	if e == c.current {
		c.current = nil
		c.mute()
	}
}
