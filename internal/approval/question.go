package approval

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/home"
)

const formatVersion = 1

// A question is a request as it is shown and stored. All its text is visible.
type question struct {
	Version  int       `json:"version"`
	ID       string    `json:"id"`
	Key      string    `json:"key"` // names the one-time approval
	Deadline time.Time `json:"deadline"`
	Session  string    `json:"session"`
	Project  string    `json:"project"`
	Dir      string    `json:"dir"`
	Lines    []string  `json:"lines"`
	Why      string    `json:"why"`
	Parts    []string  `json:"parts"` // the commands on the line that ask, risky ones first
	Files    []string  `json:"files"`
	Rules    []string  `json:"rules"`              // what remembering would store
	Prefixes []string  `json:"prefixes,omitempty"` // what it can store instead
	Scopes   []string  `json:"scopes,omitempty"`   // what approving for the session stores in place of Rules
	Access   string    `json:"access,omitempty"`   // what a yes grants; Why ends with it
	Stakes   string    `json:"stakes,omitempty"`

	AskRule   bool `json:"ask_rule"`
	Untrusted bool `json:"untrusted"`

	callerGone func() bool // set in the process that asks
}

func newQuestion(r Request, deadline time.Time) *question {
	q := &question{
		Version:   formatVersion,
		ID:        r.ID,
		Key:       onceKey(r.Project, r.subject()),
		Deadline:  deadline,
		Session:   display.Visible(r.Session),
		Project:   shortPath(r.Project, ""),
		Dir:       shortPath(r.Dir, ""),
		Why:       display.Visible(r.Verdict.Reason),
		Parts:     askingParts(r.Verdict.Commands),
		Files:     preview(r.Verdict.Changes, r.Dir),
		Access:    display.Visible(r.Verdict.Access()),
		Stakes:    display.Visible(r.Stakes),
		AskRule:   r.Verdict.AskRule,
		Untrusted: r.Verdict.Source == gate.SourceTrust,
	}
	for line := range strings.SplitSeq(strings.TrimSuffix(r.Text, "\n"), "\n") {
		code := strings.TrimLeft(line, "\t")
		q.Lines = append(q.Lines, strings.Repeat("    ", len(line)-len(code))+display.Visible(code))
	}
	for _, rule := range r.Verdict.Remember {
		q.Rules = append(q.Rules, display.Visible(rule))
	}
	for _, rule := range r.Verdict.Prefixes {
		q.Prefixes = append(q.Prefixes, display.Visible(rule))
	}
	for _, scope := range r.Verdict.Scopes {
		q.Scopes = append(q.Scopes, display.Visible(scope.String()))
	}
	return q
}

func askingParts(commands []gate.Command) []string {
	if len(commands) < 2 {
		return nil
	}
	var risky, unknown, others []string
	for _, command := range commands {
		if command.Behavior == config.Allow {
			continue
		}
		part := string(command.Class) + ": " + display.Visible(command.Text)
		switch command.Class {
		case gate.ClassRisky:
			risky = append(risky, part)
		case gate.ClassUnknown:
			unknown = append(unknown, part)
		default:
			others = append(others, part)
		}
	}
	return slices.Concat(risky, unknown, others)
}

// shortPath writes path as seen from dir or from the home folder, if it lies
// below one of them.
func shortPath(path, dir string) string {
	if rest, ok := strings.CutPrefix(path, dir+"/"); ok && dir != "" && rest != "" {
		if strings.HasPrefix(rest, "~") {
			rest = "./" + rest
		}
		return display.Visible(rest)
	}
	if top := home.Dir(); len(top) > 1 && (path == top || strings.HasPrefix(path, top+"/")) {
		path = "~" + path[len(top):]
	}
	return display.Visible(path)
}

func readQuestion(path string) (*question, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var q question
	if err := json.Unmarshal(data, &q); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if q.Version != formatVersion {
		return nil, fmt.Errorf("%s has format %d, and this guardrun reads format %d", path, q.Version, formatVersion)
	}
	return &q, nil
}
