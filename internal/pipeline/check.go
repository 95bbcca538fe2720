package pipeline

import (
	"encoding/json"
	"io"

	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/base/display"
)

// WriteVerdict prints a verdict for people.
func WriteVerdict(out io.Writer, v gate.Verdict) error {
	text := string(v.Behavior) + ": " + display.Visible(v.Reason) + "\n"
	if v.Hint != "" {
		text += "hint: " + display.Visible(v.Hint) + "\n"
	}
	_, err := io.WriteString(out, text)
	return err
}

// WriteVerdictJSON prints a verdict as a line of JSON.
func WriteVerdictJSON(out io.Writer, v gate.Verdict) error {
	if v.Commands == nil {
		v.Commands = []gate.Command{}
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}
