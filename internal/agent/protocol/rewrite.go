package protocol

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"

	"github.com/guardrun/guardrun/internal/agent/rawjson"
)

// MaxAnswer bounds each output of a hook, in bytes. An answer may hold a whole call.
const MaxAnswer = maxEvent

// A Rewrite is the way in which the answer to an event gives a call another input.
type Rewrite struct {
	path    []string // of the input, in the answer
	partial bool     // the agent lays it over the call's own
}

// RewriteOf returns the Rewrite of the named event, if it has one.
func RewriteOf(event string) (Rewrite, bool) {
	const specific = "hookSpecificOutput"
	r, ok := map[string]Rewrite{
		EventBefore:     {path: []string{specific, "updatedInput"}},
		EventPermission: {path: []string{specific, "decision", "updatedInput"}},
		"BeforeTool":    {path: []string{specific, "tool_input"}, partial: true},
	}[event]
	return r, ok
}

// Input returns the input that an answer has, or nil. Agents differ in what they take for
// JSON, so text that is no object is an error if it could spell an input, by escapes too.
func (r Rewrite) Input(answer []byte) (rawjson.Object, error) {
	object, err := rawjson.Parse(answer)
	if err != nil {
		if regexp.MustCompile(`(?s)hookSpecificOutput.*(updatedInput|updatedPermissions|tool_input)|\\u00[4-7]`).Match(answer) {
			return nil, errors.New("its answer is not one JSON object")
		}
		return nil, nil
	}
	for _, name := range r.path {
		value := object[name]
		if value == nil || string(value) == "null" {
			return nil, nil
		}
		if object, err = rawjson.Parse(value); err != nil {
			return nil, fmt.Errorf("%s in its answer is not an object", name)
		}
	}
	return object, nil
}

// Events returns an event as one before a call: as it is, and with the input of an answer.
func (r Rewrite) Events(d Dialect, text []byte, input rawjson.Object) (before, after Event, err error) {
	event, err := rawjson.Parse(text)
	if err != nil {
		return before, after, err
	}
	event["hook_event_name"] = rawjson.Of(EventBefore)
	if before, err = ParseEvent(d, rawjson.Of(event)); err != nil {
		return before, after, err
	}
	whole := rawjson.Object{}
	if r.partial {
		if whole, err = rawjson.Parse(event["tool_input"]); err != nil {
			return before, after, err
		}
	}
	maps.Copy(whole, input)
	event["tool_input"] = rawjson.Of(whole)
	if text, err = ReadInput(bytes.NewReader(rawjson.Of(event))); err == nil {
		after, err = ParseEvent(d, text)
	}
	return before, after, err
}

// With returns an answer in which Input has found an input, with another in its place.
func (r Rewrite) With(answer, input json.RawMessage) json.RawMessage {
	if len(r.path) == 0 {
		return input
	}
	object, _ := rawjson.Parse(answer) // Input has parsed it
	object[r.path[0]] = Rewrite{path: r.path[1:]}.With(object[r.path[0]], input)
	return rawjson.Of(object)
}

// WithoutPermissions returns an answer without the rules and the mode that it would have the
// agent adopt, and whether it had any.
func WithoutPermissions(answer []byte) ([]byte, bool) {
	const key = "updatedPermissions"
	at := Rewrite{path: []string{"hookSpecificOutput", "decision"}}
	decision, _ := at.Input(answer) // the look for an input has refused an unreadable answer
	if decision[key] == nil {
		return answer, false
	}
	delete(decision, key)
	return append(at.With(answer, rawjson.Of(decision)), '\n'), true
}
