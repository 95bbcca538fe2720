//go:build unix

package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/journal"
	"github.com/guardrun/guardrun/internal/journal/patch"
	"github.com/guardrun/guardrun/internal/state/audit"
)

// Step is one command or one use of a tool.
type Step struct {
	Number   int // from 1
	ID, Text string
	At       time.Time
	Decision audit.Record // with its end; empty if the trail lacks it
	Blocks   []Block
	Entry    *journal.Reviewed // nil if nothing was kept

	outcome         audit.Outcome
	answeredBy      string
	project         *project
	undone, touched bool // all of it has been taken back, and any of it
}

// Block is an act that the sandbox refused to a step.
type Block struct{ Act, Reason string }

// Tone says how a word is to strike the reader.
type Tone int

// The tones.
const (
	Quiet Tone = iota
	Good
	Warning
	Bad
	Reverted
)

// Status returns how the step ended, in a word or two.
func (s *Step) Status() (string, Tone) {
	switch d := s.Decision; {
	case d.Behavior == vocab.Deny:
		return "refused", Bad
	case s.outcome == audit.Denied:
		return "denied", Bad
	case s.Stopped():
		return "no answer", Bad
	case d.Status != nil && *d.Status == 0:
		return "ok", Good
	case d.Status != nil:
		return fmt.Sprint("exit ", *d.Status), Warning
	case s.Entry != nil && s.Entry.Running:
		return "running", Warning
	case s.Entry != nil && s.Entry.Killed && !s.Entry.Partial:
		return "killed", Warning
	case d.Tool == "bash" && d.Level == string(vocab.LevelSupervised) && d.Project != "": // a trail without projects has no ends
		return "no end", Warning
	case d.Behavior == vocab.Ask:
		return "approved", Quiet
	}
	return "allowed", Quiet
}

// Stopped reports whether the step was refused, or asked and got no yes. An agent's
// own dialog may not have reported the yes to a call that has changed files.
func (s *Step) Stopped() bool {
	ran := s.outcome == audit.Allowed || s.outcome == "" && (s.Entry != nil || s.Decision.Status != nil)
	return s.Decision.Behavior == vocab.Deny || s.Decision.Behavior == vocab.Ask && !ran
}

// Undone reports whether all that the step changed has been taken back.
func (s *Step) Undone() bool { return s.undone }

// PartlyUndone reports whether some of it has, and some has not.
func (s *Step) PartlyUndone() bool { return s.touched && !s.undone }

// File is a change of a step's outside git's directories.
type File struct {
	journal.Change
	Undone, NotInGit bool
}

// Files returns what the step changed, and whether it changed a git directory too.
func (s *Step) Files() (files []File, git bool) {
	if s.Entry == nil {
		return nil, false
	}
	for i, change := range s.Entry.Files {
		if change.InGit() {
			git = true
			continue
		}
		_, lacks := slices.BinarySearch(s.Entry.NotInGit, change.Path)
		files = append(files, File{change, s.undone || s.project.undone[changeRef{s.ID, i}] != "", lacks && change.Kind == journal.Deleted})
	}
	return files, git
}

// Name returns the file's path, with the one from which it was moved.
func (f File) Name() string {
	name := f.Path
	if f.Folder {
		name += "/"
	}
	if f.From != "" {
		return f.From + " → " + name
	}
	return name
}

// Duration returns how long the step took, or "".
func (s *Step) Duration() string {
	took := time.Duration(s.Decision.Duration) * time.Millisecond
	switch {
	case s.Decision.Status == nil:
		return ""
	case took >= time.Minute:
		return took.Round(time.Second).String()
	case took >= time.Second:
		return took.Round(100 * time.Millisecond).String()
	}
	return fmt.Sprint(s.Decision.Duration, "ms")
}

// Note is something to know about a step.
type Note struct {
	Label, Text string
	Tone        Tone
	Quotes      bool // a command could have chosen some of the text
}

// Notes returns what there is to say about the step besides its status and its files.
func (s *Step) Notes() (notes []Note) {
	add := func(holds bool, label, text string, tone Tone) {
		if holds {
			notes = append(notes, Note{Label: label, Text: text, Tone: tone})
		}
	}
	quote := func(holds bool, label, text string, tone Tone) {
		if holds {
			notes = append(notes, Note{label, text, tone, true})
		}
	}
	d := s.Decision
	reason := strings.TrimPrefix(d.Reason, d.Subject()+": ") // which is shown already
	quote(d.Arguments != "", "arguments", d.Arguments, Quiet)
	quote(d.Behavior == vocab.Deny, "refused", reason, Bad)
	quote(d.Behavior == vocab.Ask, "asked", reason, Warning)
	add(s.outcome == audit.Allowed, "answer", "yes, by "+cmp.Or(s.answeredBy, "the user"), Quiet)
	add(s.outcome == audit.Denied, "answer", "no, by "+cmp.Or(s.answeredBy, "the user"), Bad)
	add(s.outcome == audit.Unavailable, "answer", "none; within a day, guardrun approve "+s.ID+" lets it run once", Bad)
	add(s.isIrreversible(), "no undo", "what it did beyond the project's files cannot be taken back", Warning)
	for _, block := range s.Blocks {
		quote(true, "blocked", block.Act+": "+block.Reason, Bad)
	}
	e := s.Entry
	if e == nil {
		return notes
	}
	const maxLost = 10
	for _, lost := range e.NotKept[:min(len(e.NotKept), maxLost)] {
		quote(true, "not kept", lost.Path+": "+lost.Reason, Bad)
	}
	add(len(e.NotKept) > maxLost, "not kept", fmt.Sprint(len(e.NotKept)-maxLost, " more"), Bad)
	add(e.Incomplete, "not kept", "some of its changes were not recorded", Bad)
	add(e.Expired, "expired", "its copies have gone, so it cannot be undone", Warning)
	quote(len(e.Rebuildable) > 0, "changed, and left to be rebuilt", strings.Join(e.Rebuildable, ", "), Quiet)
	add(e.Partial && d.Tool == "bash", "partial", "only the paths that were known beforehand are kept", Warning)
	return notes
}

func (s *Step) isIrreversible() bool { return s.Decision.Irreversible && !s.Stopped() }

// Diff gives out what the step changed. It may run beside any call but another Diff.
func (s *Step) Diff(out patch.Sink) error {
	return s.project.history.ShowEntry(out, s.ID)
}
