package audit

import (
	"fmt"
	"strings"
	"time"

	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/vocab"
)

const (
	textColumn = len("15:04:05  unavailable  ")
	// maxTextRows bounds each text in the table. The JSON has the rest.
	maxTextRows = 3
)

// A Table turns records, in the order they were read, into text for people.
type Table struct {
	width      int
	heading    string
	lastID     string
	session    string
	principals map[string]string // of that session's decisions, by id
}

// NewTable returns a table of at most width columns.
func NewTable(width int) *Table {
	return &Table{width: max(width, 2*textColumn)}
}

// Rows returns the lines for r, after a heading if the session or day is new.
func (t *Table) Rows(r Record) string {
	var out strings.Builder
	at := time.UnixMilli(r.At)
	if heading := at.Format(time.DateOnly) + "  session " + display.Visible(r.Session); heading != t.heading {
		if t.heading != "" {
			out.WriteString("\n")
		}
		out.WriteString(strings.Join(display.Wrap(heading, t.width), "\n") + "\n")
		t.heading, t.lastID = heading, ""
	}
	if t.principals == nil || r.Session != t.session {
		t.session, t.principals = r.Session, map[string]string{}
	}
	result, texts := t.describe(r)
	t.lastID = r.ID
	lead := at.Format(time.TimeOnly) + "  " + display.Clip(display.Visible(result), len(Unavailable))
	for _, text := range texts {
		for _, row := range t.fit(text) {
			fmt.Fprintf(&out, "%-*s%s\n", textColumn, lead, strings.TrimRight(row, " "))
			lead = ""
		}
	}
	if lead != "" {
		out.WriteString(lead + "\n")
	}
	return out.String()
}

func (t *Table) describe(r Record) (result string, texts []string) {
	switch r.Kind {
	case KindDecision:
		t.principals[r.ID] = r.Principal
		texts = []string{r.Principal, labelled("arguments", r.Arguments)}
		if strings.Contains(r.Command, "<<") { // a principal leaves out the command's input
			texts = append(texts, labelled("command", r.Command))
		}
		if r.Behavior != vocab.Allow {
			texts = append(texts, labelled("why", r.Reason))
		}
		if r.Behavior == vocab.Ask {
			texts = append(texts, labelled("id", r.ID))
		}
		return string(r.Behavior), append(texts, labelled("changed", r.Changed), ending(r))
	case KindEnd:
		result, texts = "ended", []string{ending(r)}
	case KindAnswer:
		result, texts = string(r.Outcome), []string{labelled("by", r.By), labelled("remembered", r.Remembered)}
		if r.Outcome == Unavailable {
			texts = []string{"to allow it once: guardrun approve " + r.ID}
		}
	case KindBlocked:
		result, texts = "blocked", []string{r.Act + " " + r.Target, labelled("why", r.Reason)}
	default:
		result = string(r.Kind)
	}
	if r.ID != t.lastID {
		texts = append(texts, labelled("for", strings.TrimSpace(r.ID+" "+t.principals[r.ID])))
	}
	return result, texts
}

func ending(r Record) string {
	if r.Status == nil {
		return ""
	}
	return fmt.Sprintf("status: %d, after %v", *r.Status, time.Duration(r.Duration)*time.Millisecond)
}

func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + ": " + text
}

func (t *Table) fit(text string) []string {
	if text == "" {
		return nil
	}
	return display.Fold(display.Visible(text), t.width-textColumn, maxTextRows)
}
