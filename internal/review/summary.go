package review

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/rivo/uniseg"

	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/state/audit"
)

// Summary is a session in a line. Its JSON form is what guardrun sessions --json prints.
type Summary struct {
	ID      string    `json:"session"`
	Agent   string    `json:"agent"`
	Project string    `json:"project"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended"`

	Calls     int `json:"calls"`
	Files     int `json:"files"`
	Questions int `json:"questions"`
	Refusals  int `json:"refusals"`
	Blocks    int `json:"blocks"`

	Undone       bool `json:"undone"`
	PartlyUndone bool `json:"partly_undone"`

	dir string // of the first decision, which in an old trail has no project
}

func (s *Summary) addRecord(r audit.Record) {
	s.addTime(time.UnixMilli(r.At))
	s.Agent, s.Project, s.dir = cmp.Or(s.Agent, r.Agent), cmp.Or(s.Project, r.Project), cmp.Or(s.dir, r.Cwd)
	if r.IsCall() {
		s.Calls++
	}
	switch {
	case r.Kind == audit.KindBlocked:
		s.Blocks++
	case r.Behavior == vocab.Ask:
		s.Questions++
	case r.Behavior == vocab.Deny:
		s.Refusals++
	}
}

func (s *Summary) addTime(at time.Time) {
	if at = at.Truncate(time.Millisecond); s.Started.IsZero() || at.Before(s.Started) {
		s.Started = at
	}
	if at.After(s.Ended) {
		s.Ended = at
	}
}

// Place returns the project as a person writes it.
func (s Summary) Place() string {
	if dir := home.Dir(); dir != "" && s.Project != dir && paths.Within(s.Project, dir) {
		return "~/" + paths.Below(s.Project, dir)
	}
	return s.Project
}

// Span returns the session's times in words.
func (s Summary) Span() string {
	const day, clock = "Jan 2 ", "15:04"
	switch from, to := s.Started.Format(day+clock), s.Ended.Format(day+clock); {
	case s.Started.IsZero():
		return ""
	case from == to:
		return from
	case s.Started.Format(time.DateOnly) == s.Ended.Format(time.DateOnly):
		return from + "-" + s.Ended.Format(clock)
	default:
		return from + " - " + to
	}
}

// Counts returns the session's figures in words, without those that are zero.
func (s Summary) Counts() []string {
	words := []string{display.Count(s.Files, "file") + " changed"}
	for i, n := range []int{s.Questions, s.Refusals, s.Blocks} {
		if n > 0 {
			words = append(words, display.Count(n, []string{"question", "refusal", "block"}[i]))
		}
	}
	if s.Undone {
		return append(words, "undone")
	} else if s.PartlyUndone {
		return append(words, "partly undone")
	}
	return words
}

// WriteJSON writes a line for each session.
func WriteJSON(out io.Writer, sessions []Summary) error {
	lines := json.NewEncoder(out)
	lines.SetEscapeHTML(false)
	for _, s := range sessions {
		if err := lines.Encode(s); err != nil {
			return err
		}
	}
	return nil
}

// WriteTable writes the sessions for people.
func WriteTable(out io.Writer, sessions []Summary) error {
	rows := [][]string{{"SESSION", "AGENT", "PROJECT", "TIME", "FILES", "ASKED", "REFUSED", "BLOCKED", "UNDONE"}}
	for _, s := range sessions {
		undone := "no"
		if s.Undone {
			undone = "yes"
		} else if s.PartlyUndone {
			undone = "partly"
		}
		rows = append(rows, []string{
			display.Visible(s.ID), display.Visible(cmp.Or(s.Agent, "-")), display.Visible(cmp.Or(s.Place(), "-")), s.Span(),
			fmt.Sprint(s.Files), fmt.Sprint(s.Questions), fmt.Sprint(s.Refusals), fmt.Sprint(s.Blocks), undone,
		})
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(cell))
		}
	}
	for _, row := range rows {
		for i, cell := range row[:len(row)-1] {
			row[i] += strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell))
		}
		if _, err := fmt.Fprintln(out, strings.Join(row, "  ")); err != nil {
			return err
		}
	}
	return nil
}
