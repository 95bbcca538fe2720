// Package protocol reads the events that agents send to their hooks. Its model is
// Claude Code's format, which most agents copy; a Dialect supplies what differs.
package protocol

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/guardrun/guardrun/config"
)

// A Dialect is one agent's variant of the protocol.
type Dialect interface {
	// Decode fills in what the agent's JSON text has under other names than raw's.
	Decode(text []byte, raw *RawEvent) error
	// Tools lists the agent's tools that guardrun judges.
	Tools() []Tool
	// SplitMCP recognises the name of an MCP tool that does not start with mcp_.
	SplitMCP(name string) (server, tool string, ok bool)
}

// The names of the events.
const (
	EventStart      = "SessionStart"
	EventBefore     = "PreToolUse"
	EventPermission = "PermissionRequest"
	EventRan        = "PostToolUse"
	EventFailed     = "PostToolUseFailure"
	EventBatch      = "PostToolBatch"
	EventPrompt     = "UserPromptSubmit"
	EventStop       = "Stop"
	EventEnd        = "SessionEnd"
	EventNotice     = "Notification"
	EventInterrupt  = "Interrupt"
)

// Phase says what an event is about.
type Phase int

// The phases.
const (
	BeforeCall   Phase = iota // a tool is about to be used
	CallRan                   // a tool was used
	AfterCalls                // some calls have ended, or were refused
	BetweenTurns              // no call or question of an earlier turn is still open
	Start                     // the model starts with no memory of earlier turns
	Asking                    // the agent shows a dialog of its own
)

// An Event is what an agent tells its hook.
type Event struct {
	Phase    Phase
	Session  string
	Subagent string // which one makes the call, if the agent says
	Mode     string // the agent's own permission mode, if it says
	Dir      string // absolute, or "" if the agent gave none
	Calls    []Call // exactly one for BeforeCall, CallRan and Asking
}

// A RawCall is a call as the agent's JSON has it.
type RawCall struct {
	ID    string          `json:"tool_use_id"`
	Tool  string          `json:"tool_name"`
	Input json.RawMessage `json:"tool_input"`
	MCP   struct {
		Server string `json:"server_name"`
		Tool   string `json:"tool_name"`
	} `json:"mcp_context"`
}

// A RawEvent is an event as the agent's JSON has it.
type RawEvent struct {
	RawCall
	Name     string    `json:"hook_event_name"`
	Session  string    `json:"session_id"`
	Subagent string    `json:"agent_id"`
	Mode     string    `json:"permission_mode"`
	Source   string    `json:"source"`
	Dir      string    `json:"cwd"`
	Calls    []RawCall `json:"tool_calls"`
	Shown    string    `json:"-"` // the command that a notification's dialog asks about
}

// ParseEvent reads what ReadInput has returned.
func ParseEvent(d Dialect, text []byte) (_ Event, err error) {
	var raw RawEvent
	if err = json.Unmarshal(text, &raw); err == nil {
		err = d.Decode(text, &raw)
	}
	if err != nil {
		return Event{}, fmt.Errorf("the input is not a hook's JSON: %w", err)
	}
	if max(len(raw.Dir), len(raw.Session), len(raw.Name), len(raw.Subagent)) > maxName {
		return Event{}, fmt.Errorf("cwd, agent_id, session_id or hook_event_name is over %d KiB", maxName>>10)
	}
	if raw.Dir != "" && !filepath.IsAbs(raw.Dir) {
		return Event{}, fmt.Errorf("cwd %q is not absolute", raw.Dir)
	}
	event := Event{Session: raw.Session, Subagent: raw.Subagent, Mode: raw.Mode, Dir: raw.Dir}
	switch raw.Name {
	case "", EventBefore:
		call, err := readCall(d, raw.RawCall)
		event.Calls = []Call{call}
		return event, cmp.Or(err, call.checkSize())
	case EventRan, EventFailed:
		// A call that cannot be read was refused, so nothing waits for it.
		call, _ := readCall(d, raw.RawCall)
		event.Phase, event.Calls = CallRan, []Call{call}
	case EventBatch:
		if len(raw.Calls) > maxCalls {
			return Event{}, tooLarge(fmt.Sprintf("the input has over %d calls", maxCalls))
		}
		event.Phase = AfterCalls
		for _, c := range raw.Calls {
			if call, err := readCall(d, c); err == nil {
				event.Calls = append(event.Calls, call)
			}
		}
	case EventNotice:
		event.Phase, event.Calls = Asking, []Call{{Kind: KindShell, Command: raw.Shown}}
	case EventPrompt, EventStop, EventInterrupt, EventEnd:
		event.Phase = BetweenTurns
	case EventStart:
		if event.Phase = Start; strings.EqualFold(raw.Source, "resume") {
			event.Phase = BetweenTurns
		}
	default:
		return Event{}, fmt.Errorf("%q is not an event that comes before a tool, or another that the hook takes", raw.Name)
	}
	return event, nil
}

// An Answer is the hook's decision about a call. The zero value leaves it to the agent.
type Answer struct {
	Behavior config.Behavior
	Reason   string
	Input    json.RawMessage // if set, the tool is to get this in place of the call's
}
