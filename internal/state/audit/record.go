package audit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/vocab"
)

// Kind says what a record is about.
type Kind string

// The kinds.
const (
	KindDecision Kind = "decision"
	KindAnswer   Kind = "answer"
	KindBlocked  Kind = "blocked"
	KindEnd      Kind = "end"
)

// Outcome is how a question ended.
type Outcome string

// The outcomes.
const (
	Allowed     Outcome = "allowed"
	Denied      Outcome = "denied"
	Unavailable Outcome = "unavailable"
)

// Record is one line of a trail. Fields that its kind lacks are empty.
type Record struct {
	Kind Kind   `json:"kind"`
	ID   string `json:"id"` // of the decision
	At   int64  `json:"at"` // milliseconds since the epoch

	Tool      string         `json:"tool"`
	Behavior  vocab.Behavior `json:"behavior"`
	Principal string         `json:"principal"`
	Arguments string         `json:"arguments"` // of an MCP tool or one that runs code, as JSON text
	Command   string         `json:"command"`   // as it was typed, if the principal does not say that
	Call      string         `json:"call"`      // the same for a call of a tool and its rewrite
	Agent     string         `json:"agent"`
	Project   string         `json:"project"`
	Mode      string         `json:"mode"`
	Cwd       string         `json:"cwd"`
	Source    string         `json:"source"`
	Level     string         `json:"level"`
	// Irreversible is set if the call may do something that undo cannot take back.
	Irreversible bool `json:"irreversible"`
	// Changed says what the command changed. It comes from the journal when a
	// trail is shown, and is not stored.
	Changed string `json:"-"`

	Outcome    Outcome `json:"outcome"`
	Remembered string  `json:"remembered"`
	By         string  `json:"by"`

	Act    string `json:"act"`
	Target string `json:"target"`
	Hint   string `json:"hint"`

	// These are stored in an end, which WithEnds moves into its decision.
	Status   *int  `json:"status"`
	Duration int64 `json:"duration"` // in milliseconds

	Reason  string `json:"reason"`
	Session string `json:"session"`
}

// The tools of the decisions that are no calls of an agent's.
const (
	ToolHook    = "hook"
	ToolRewrite = "rewrite" // a hook has made another call of one
	ToolSetup   = "setup"   // the agent has read its shell's environment
	ToolPart    = "part"    // a line has run guardrun undo
	ToolServer  = "server"
	ToolUndo    = "undo" // a person ran it
)

// IsCall reports whether the record is the decision on a command or on the use of a tool.
func (r Record) IsCall() bool {
	return r.Kind == KindDecision && !slices.Contains([]string{ToolHook, ToolRewrite, ToolSetup, ToolPart, ToolServer, ToolUndo}, r.Tool)
}

// Subject returns a decision's command as it was typed, and any other call as a rule names it.
func (r Record) Subject() string {
	if r.Command != "" {
		return r.Command
	}
	if command, ok := strings.CutPrefix(r.Principal, "Bash("); ok {
		return strings.TrimSuffix(command, ")")
	}
	return r.Principal
}

const formatVersion = "1"

// The most bytes that a field takes once encoded. They keep every line within
// 4096 bytes, which Linux writes to a FIFO whole or not at all.
const (
	wordLimit = 64
	nameLimit = 128
	noteLimit = 448
	textLimit = 2400
)

const irreversible = `,"irreversible":true`

type field struct {
	name, value string
	limit       int
}

// Line returns the record as a line of JSON. It is written out by hand because
// the first use of encoding/json would cost more than the rest of the audit.
func (r Record) Line() []byte {
	line := append(make([]byte, 0, 512), `{"kind":"`...)
	line = appendClipped(line, string(r.Kind), wordLimit)
	line = append(line, `","id":"`...)
	line = appendClipped(line, r.ID, wordLimit)
	line = append(line, `","at":`...)
	line = strconv.AppendInt(line, r.At, 10)
	// These share one limit, and each gets what those before it have left.
	shared := textLimit
	share := func(name, value string, limit int) field {
		if limit = min(limit, shared); value == "" || limit < wordLimit {
			return field{}
		}
		shared -= len(appendClipped(nil, value, limit)) + len(`,"":""`) + len(name)
		return field{name, value, limit}
	}
	if r.Irreversible {
		shared -= len(irreversible)
	}
	call, agent, project := share("call", r.Call, wordLimit), share("agent", r.Agent, wordLimit), share("project", r.Project, noteLimit)
	for _, field := range []field{
		{"tool", r.Tool, nameLimit},
		{"behavior", string(r.Behavior), wordLimit},
		share("principal", r.Principal, textLimit),
		share("arguments", r.Arguments, textLimit),
		share("command", r.Command, textLimit),
		{"outcome", string(r.Outcome), wordLimit},
		{"remembered", r.Remembered, textLimit},
		{"by", r.By, wordLimit},
		{"act", r.Act, wordLimit},
		{"target", r.Target, textLimit},
		{"mode", r.Mode, wordLimit},
		call,
		agent,
		project,
		{"cwd", r.Cwd, noteLimit},
		{"source", r.Source, wordLimit},
		{"reason", r.Reason, noteLimit},
		{"hint", r.Hint, noteLimit},
		{"level", r.Level, wordLimit},
		{"changed", r.Changed, noteLimit},
		{"session", r.Session, nameLimit},
	} {
		if field.value != "" {
			line = append(line, `,"`+field.name+`":"`...)
			line = append(appendClipped(line, field.value, field.limit), '"')
		}
	}
	if r.Irreversible {
		line = append(line, irreversible...)
	}
	if r.Status != nil {
		line = strconv.AppendInt(append(line, `,"status":`...), int64(*r.Status), 10)
		line = strconv.AppendInt(append(line, `,"duration":`...), r.Duration, 10)
	}
	return append(line, `,"version":`+formatVersion+"}\n"...)
}

// appendClipped appends the inside of a JSON string of at most limit bytes. Of
// a text that is too long it keeps both ends: wrappers put the command last.
func appendClipped(line []byte, text string, limit int) []byte {
	if len(text) <= limit {
		if whole := appendEscaped(line, text); len(whole)-len(line) <= limit {
			return whole
		}
	}
	const markRoom = len("…[9999999999 bytes]…")
	var scratch [12]byte
	start, end := 0, len(text)
	for room := (limit - markRoom) / 2; ; {
		r, size := utf8.DecodeRuneInString(text[start:])
		if room -= len(appendRune(scratch[:0], r)); room < 0 {
			break
		}
		start += size
	}
	for room := (limit - markRoom) / 2; ; {
		r, size := utf8.DecodeLastRuneInString(text[:end])
		if room -= len(appendRune(scratch[:0], r)); room < 0 {
			break
		}
		end -= size
	}
	line = appendEscaped(line, text[:start])
	line = fmt.Appendf(line, "…[%d bytes]…", end-start)
	return appendEscaped(line, text[end:])
}

func appendEscaped(line []byte, text string) []byte {
	for _, r := range text {
		line = appendRune(line, r)
	}
	return line
}

// appendRune escapes more than JSON requires, so that a trail is safe to cat.
func appendRune(line []byte, r rune) []byte {
	switch {
	case r == '"' || r == '\\':
		return append(line, '\\', byte(r))
	case r == '\n':
		return append(line, `\n`...)
	case display.Shows(r):
		return utf8.AppendRune(line, r)
	}
	for _, unit := range utf16.AppendRune(nil, r) {
		line = fmt.Appendf(line, `\u%04x`, unit)
	}
	return line
}
