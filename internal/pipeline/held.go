package pipeline

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/base/quote"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/hostpattern"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/internal/state/trust"
	"github.com/guardrun/guardrun/sandbox"
)

// HoldObstacle returns why reversible mode must ask here as auto does, if it must.
func (s *Setup) HoldObstacle() error {
	if err := sandbox.CanHold(s.Settings.Level); err != nil {
		return err
	}
	if !s.Settings.Undo {
		return errors.New("undo is switched off")
	}
	return s.storeObstacle()
}

// withdrawPromise is for a command that will not run in guardrun's sandbox.
func (s *Setup) withdrawPromise() (err error) {
	if s.keeps {
		s.keeps = false
		s.Gate, err = gate.New(s.gatePolicy())
	}
	return err
}

// A stop is something that a command tried, and that a yes would allow.
type stop struct {
	Tried string `json:"tried"`
	Host  string `json:"host,omitempty"` // the entry of held_hosts that would allow it too
}

// stopsName names the record of a command's stops. An agent's wrapper differs with
// every call, and its hook sees only the command inside.
func (s *Setup) stopsName(text string) string {
	if wrapped, ok := agent.Unwrap(text); ok {
		text = wrapped.Command
	}
	return trust.Key(s.Project.Dir + "\x00" + strings.TrimSpace(text))
}

// noteStops makes the same text ask next time, if it was stopped, and says so.
func (s *Setup) noteStops(text string, blocked []vocab.Blocked) {
	var stops []stop
	for _, b := range blocked {
		if b.Want.Asks() {
			stops = append(stops, stop{display.Clip(b.Act+" "+b.Target, 120), b.Want.Target})
		}
	}
	if len(stops) == 0 {
		return
	}
	// The goroutine that ran the command stays on its confined thread.
	written := make(chan error)
	go func() { written <- s.writeStops(text, stops) }()
	if err := <-written; err != nil {
		notice.Say("reversible mode stopped part of this command, and cannot note that: "+err.Error(), "ask the user for an allow rule")
		return
	}
	notice.Say("reversible mode stopped part of this command, so its result may be incomplete",
		"run exactly the same command again: the user will be asked, and a yes lets it through")
}

func (s *Setup) writeStops(text string, stops []stop) error {
	state.Stops.Expire()
	record, err := json.Marshal(stops)
	if err != nil {
		return err
	}
	return state.Stops.Write(s.stopsName(text), record)
}

// Reconsider returns the verdict on a command's text, which asks if reversible mode
// has lately stopped that text at an edge that is still closed.
func (s *Setup) Reconsider(text string, v gate.Verdict) gate.Verdict {
	if s.Settings.Mode != config.ModeReversible || s.nested || v.Behavior != config.Allow || v.Covered || v.Reach != gate.ReachRoots {
		return v
	}
	var tried []string
	for _, stop := range s.readStops(text) {
		if !s.opensToHeld(stop.Host) && !slices.Contains(tried, stop.Tried) {
			tried, v.Needs = append(tried, stop.Tried), s.withDaemons(v.Needs, stop.Tried)
		}
	}
	if len(tried) == 0 {
		return v
	}
	const named = 3
	list := strings.Join(tried[:min(len(tried), named)], ", ")
	if len(tried) > named {
		list += fmt.Sprintf(" and %d more", len(tried)-named)
	}
	v.Behavior, v.Source, v.Held, v.MustKeep = config.Ask, gate.SourceMode, false, false
	v.Reason, v.Hint = "when it last ran, it tried to "+list+", which undo cannot take back; a yes lets it through", ""
	if access := v.Access(); access != "" {
		v.Reason += "; " + access
	}
	return v
}

// CheckLine returns the verdict that running a line, with $0 and on, would get.
func (s *Setup) CheckLine(line string, args []string) gate.Verdict {
	return s.Reconsider(withArguments(line, args), s.Gate.Line(s.Context(), line, args))
}

// CheckProgram returns the verdict that running an argument list would get.
func (s *Setup) CheckProgram(argv []string) gate.Verdict {
	return s.Reconsider(quote.Words(argv...), s.Gate.Program(s.Context(), argv))
}

// withArguments returns a line as a person is shown it.
func withArguments(line string, args []string) string {
	if len(args) == 0 {
		return line
	}
	return line + "\n# with $0, $1...: " + quote.Words(args...)
}

// readStops returns none for a damaged record: the command is then stopped again.
func (s *Setup) readStops(text string) (stops []stop) {
	path := state.Stops.Path(s.stopsName(text))
	if info, err := os.Stat(path); err != nil || time.Since(info.ModTime()) > state.Stops.Life() {
		return nil
	}
	if record, err := os.ReadFile(path); err != nil || json.Unmarshal(record, &stops) != nil {
		return nil
	}
	return stops
}

func (s *Setup) opensToHeld(text string) bool {
	host, err := hostpattern.ParseHost(text)
	return err == nil && slices.ContainsFunc(s.Settings.HeldHosts, func(listed string) bool {
		pattern, err := hostpattern.Parse(listed)
		return err == nil && pattern.Match(host)
	})
}
