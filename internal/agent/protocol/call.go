package protocol

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/agent/rawjson"
)

// Kind says how a call is judged.
type Kind int

// The kinds.
const (
	// KindOwn is any other tool of the agent's own, such as its list of tasks.
	// Only a rule that names it has a say.
	KindOwn   Kind = iota
	KindShell      // runs Call.Command
	KindFile       // does Call.Uses
	KindMCP
	KindCode // is not known, and can run code
)

// A Call is one use of an agent's tool.
type Call struct {
	ID         string // the same in every event, if the agent gives one
	Kind       Kind
	Command    string
	Dir        string // where the command runs, if the call says; may be relative
	Background bool   // the call ends before its command does
	Uses       []Use  // for all kinds but KindShell
	Input      string // the JSON of its arguments, before the call
}

// A Use is a request to the gate.
type Use struct {
	Tool string // as a rule names it
	Arg  string // for KindFile a path, which may be relative
}

// Key returns a name for a question about the call, which no command's can equal.
func (c Call) Key() string { return "\x00" + c.ID }

// InputWith returns the call's input with another text in one field.
func (c Call) InputWith(field, text string) json.RawMessage {
	input, _ := rawjson.Parse([]byte(c.Input)) // ParseEvent has parsed it
	input[field] = rawjson.Of(text)
	return rawjson.Of(input)
}

// Identity is the same before and after a call. Where the agent gives no id,
// calls that do the same to the same paths share one.
func (c Call) Identity() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(cmp.Or(c.ID, fmt.Sprintf("%q %q", c.Command, c.Uses)))))
}

// Arguments returns the call's input as lines for a person, each after a line
// feed. Calls with different inputs get different text, so an approval can be
// tied to it. The order of the arguments and the spacing make no difference.
func (c Call) Arguments() string {
	input, err := rawjson.Parse([]byte(c.Input))
	if err != nil {
		return "\n  " + c.Input
	}
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(input)) {
		text.WriteString("\n  " + string(rawjson.Of(name)) + ": ")
		var value bytes.Buffer
		_ = json.Indent(&value, input[name], "  ", "  ") // it has been parsed
		text.WriteString(breakLines(value.String()))
	}
	return text.String()
}

// breakLines starts a new line after each \n in the strings of a JSON text, but
// for one that ends its string.
func breakLines(text string) string {
	return strings.NewReplacer(`\\`, `\\`, `\n"`, `\n"`, `\n`, "\\n\n      ").Replace(text)
}

// CompactInput returns the call's input on one line.
func (c Call) CompactInput() string {
	var text bytes.Buffer
	_ = json.Compact(&text, []byte(c.Input)) // it is JSON, or there is none
	return text.String()
}
