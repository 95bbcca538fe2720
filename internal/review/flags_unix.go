//go:build unix

package review

import (
	"cmp"
	"fmt"
	"slices"
)

// Concern is why a step deserves a look.
type Concern int

// The concerns, in the order in which they are shown.
const (
	Refused Concern = iota
	Blocked
	Irreversible
	NotKept
	DeletedNotInGit
)

// Flag points at a step that deserves a look. The same refusal or block in later
// steps only counts as its Repeats.
type Flag struct {
	Concern Concern
	Text    string
	More    int // further acts or files, beside that in Text
	Step    *Step
	Repeats int
}

// Label returns the concern in a word or two.
func (f Flag) Label() (string, Tone) {
	switch f.Concern {
	case Refused:
		return f.Step.Status()
	case Blocked:
		return "blocked", Bad
	case Irreversible:
		return "no undo", Warning
	case NotKept:
		return "not kept", Bad
	case DeletedNotInGit:
	}
	if f.Restored() {
		return "restored", Reverted
	}
	return "deleted", Warning
}

// Rest returns the words that follow Text.
func (f Flag) Rest() string {
	if f.More == 0 {
		return ""
	}
	return fmt.Sprintf(" and %d more", f.More)
}

// Restored reports whether the flag is about deleted files that are all back.
func (f Flag) Restored() bool {
	if f.Concern != DeletedNotInGit {
		return false
	}
	files, _ := f.Step.Files()
	return !slices.ContainsFunc(files, func(file File) bool { return file.NotInGit && !file.Undone })
}

func flags(steps []*Step) (list []Flag) {
	type identity struct {
		label, text string
	}
	known := map[identity]int{}
	for _, step := range steps {
		add := func(concern Concern, text string, more int) {
			flag := Flag{Concern: concern, Text: text, More: more, Step: step}
			label, _ := flag.Label()
			if i, repeated := known[identity{label, text}]; repeated && concern <= Blocked && more == 0 {
				list[i].Repeats++
			} else {
				known[identity{label, text}], list = len(list), append(list, flag)
			}
		}
		if step.Stopped() {
			add(Refused, step.Text, 0)
		}
		if len(step.Blocks) > 0 {
			add(Blocked, step.Blocks[0].Act, len(step.Blocks)-1)
		}
		if step.isIrreversible() {
			add(Irreversible, step.Text, 0)
		}
		e := step.Entry
		if e == nil {
			continue
		}
		if len(e.NotKept) > 0 {
			add(NotKept, e.NotKept[0].Path, len(e.NotKept)-1)
		} else if e.Incomplete {
			add(NotKept, step.Text, 0)
		}
		if len(e.NotInGit) > 0 {
			add(DeletedNotInGit, e.NotInGit[0], len(e.NotInGit)-1)
		}
	}
	slices.SortStableFunc(list, func(a, b Flag) int { return cmp.Compare(a.Concern, b.Concern) })
	return list
}
