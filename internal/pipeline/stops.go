package pipeline

import (
	"encoding/json"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/internal/state/trust"
)

// stopsName names the record of a command's stops. An agent's wrapper differs with
// every call, and its hook sees only the command inside.
func (s *Setup) stopsName(text string) string {
	if wrapped, ok := agent.Unwrap(text); ok {
		text = wrapped.Command
	}
	return trust.Key(s.Project.Dir + "\x00" + strings.TrimSpace(text))
}

// stops returns what a command tried when reversible mode lately stopped it. A
// damaged record gives none, and the command is then stopped again.
func (s *Setup) stops(text string) (stops []vocab.Stop) {
	if s.Settings.Mode != config.ModeReversible || s.nested {
		return nil
	}
	if record, err := state.Stops.Read(s.stopsName(text)); err != nil || json.Unmarshal(record, &stops) != nil {
		return nil
	}
	return stops
}

// noteStops makes the same text ask next time, if it was stopped, and says so.
func (s *Setup) noteStops(text string, covered bool, blocked []vocab.Blocked) {
	var stops []vocab.Stop
	for _, b := range blocked {
		stop := vocab.Stop{Tried: display.Clip(b.Act+" "+b.Target, 120), Host: b.Want.Target, Argv: b.Argv, Covered: covered}
		if b.Want.Kind == vocab.WantLoss {
			stop.Loss = b.Reason
		}
		if b.Want.Asks() {
			stops = append(stops, stop)
		}
	}
	if len(stops) == 0 {
		return
	}
	if err := unconfined(func() error { return s.WriteStops(text, stops...) }); err != nil {
		notice.Say("reversible mode stopped part of this command, and cannot note that: "+err.Error(), "ask the user for an allow rule")
		return
	}
	notice.Say("reversible mode stopped part of this command, so its result may be incomplete",
		"run exactly the same command again: the user will be asked, and a yes lets it through")
}

// WriteStops makes a request with this text ask for a day.
func (s *Setup) WriteStops(text string, stops ...vocab.Stop) error {
	record, err := json.Marshal(stops)
	if err != nil {
		return err
	}
	return state.Stops.Put(s.stopsName(text), record)
}

// unconfined calls do on another thread. After a command, the goroutine that ran
// it stays on a thread that is confined.
func unconfined(do func() error) error {
	result := make(chan error)
	go func() { result <- do() }()
	return <-result
}
