// Package gitrefs reads and writes the forms in which git stores refs and their
// logs: loose files, packed-refs and reftables.
package gitrefs

import (
	"fmt"
	"strings"
)

// Ref is a ref's value. The zero value stands for no ref.
type Ref struct {
	Value  string // an object's id in hex, or "ref: " and a name
	Peeled string // for an annotated tag, if the storage says it
}

// Target returns the name that a symbolic ref points to, or "".
func (r Ref) Target() string {
	if name, ok := strings.CutPrefix(r.Value, "ref: "); ok {
		return name
	}
	return ""
}

// ParseLoose reads the file of one ref.
func ParseLoose(content []byte) Ref { return Ref{Value: strings.TrimSpace(string(content))} }

// ParsePacked reads packed-refs.
func ParsePacked(content []byte) map[string]Ref {
	refs, last := map[string]Ref{}, ""
	for line := range strings.Lines(string(content)) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if peeled, ok := strings.CutPrefix(id, "^"); ok && last != "" {
			refs[last] = Ref{refs[last].Value, peeled}
		} else if strings.HasPrefix(name, "refs/") {
			refs[name], last = Ref{Value: id}, name
		}
	}
	return refs
}

// WithoutPacked returns packed-refs without the named refs.
func WithoutPacked(content []byte, names map[string]bool) (rest []byte) {
	dropping := false
	for line := range strings.Lines(string(content)) {
		if !strings.HasPrefix(line, "^") {
			_, name, _ := strings.Cut(strings.TrimSpace(line), " ")
			dropping = names[name]
		}
		if !dropping {
			rest = append(rest, line...)
		}
	}
	return rest
}

// LogEntry is one entry of a reflog.
type LogEntry struct {
	Old, New string
	Rest     string // author, time and message, as the storage encodes them
	Message  string // the message once more, to be shown
	Index    uint64 // the entry's key in a reftable
}

// ParseLog reads a reflog's file. The earliest entry is the first.
func ParseLog(content []byte) (log []LogEntry) {
	for line := range strings.Lines(string(content)) {
		var e LogEntry
		e.Old, line, _ = strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		e.New, e.Rest, _ = strings.Cut(line, " ")
		_, e.Message, _ = strings.Cut(e.Rest, "\t")
		log = append(log, e)
	}
	return log
}

// FormatLog returns the file for entries that ParseLog has read.
func FormatLog(log []LogEntry) (content []byte) {
	for _, e := range log {
		content = fmt.Appendf(content, "%s %s %s\n", e.Old, e.New, e.Rest)
	}
	return content
}
