//go:build unix

package process

import (
	"bytes"
	"os"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

const (
	ms    = time.Millisecond
	term  = syscall.SIGTERM
	intr  = syscall.SIGINT
	winch = syscall.SIGWINCH
)

// An event is a signal at a time. Before the relay, group marks a copy.
type event struct {
	at     time.Duration
	signal syscall.Signal
	group  bool
}

// relayed plays the events to a relay on a fake clock, and returns what it passes.
func relayed(t *testing.T, copying bool, events []event) (passed []event) {
	synctest.Test(t, func(t *testing.T) {
		start, signals := time.Now(), make(chan os.Signal)
		var copies chan os.Signal
		if copying {
			copies = make(chan os.Signal)
		}
		go func() {
			defer close(signals)
			for _, e := range events {
				time.Sleep(e.at - time.Since(start))
				map[bool]chan os.Signal{false: signals, true: copies}[e.group] <- e.signal
				if late := time.Since(start) - e.at; late != 0 {
					t.Errorf("%v was read %v late", e, late)
				}
			}
		}()
		Relay(signals, copies, func(s syscall.Signal, toGroup bool) { passed = append(passed, event{time.Since(start), s, toGroup}) })
	})
	return passed
}

func TestRelay(t *testing.T) {
	for name, row := range map[string]struct{ events, want []event }{
		"behind a burst": {
			append(slices.Repeat([]event{{0, winch, false}}, 25), event{ms, term, false}),
			append(slices.Repeat([]event{{patience, winch, false}}, 25), event{patience + ms, term, false}),
		},
		"copy first":     {[]event{{0, intr, true}, {500 * ms, intr, false}}, []event{{500*ms + patience, intr, true}}},
		"copy second":    {[]event{{0, intr, false}, {patience - ms, intr, true}}, []event{{patience, intr, true}}},
		"copy too late":  {[]event{{0, intr, false}, {patience + ms, intr, true}}, []event{{patience, intr, false}}},
		"copy forgotten": {[]event{{0, intr, true}, {memory, intr, false}}, []event{{memory + patience, intr, false}}},
		"a copy counts once": {
			[]event{{0, intr, true}, {0, intr, false}, {ms, intr, false}},
			[]event{{patience, intr, true}, {patience + ms, intr, false}},
		},
		"a copied signal does not overtake": {
			[]event{{0, term, false}, {0, intr, false}, {0, intr, true}, {0, winch, false}},
			[]event{{patience, term, false}, {patience, intr, true}, {patience, winch, false}},
		},
	} {
		if got := relayed(t, true, row.events); !slices.Equal(got, row.want) {
			t.Errorf("%s: got %v, want %v", name, got, row.want)
		}
	}
}

func TestRelayWithoutCopiesDoesNotWait(t *testing.T) {
	events := []event{{0, winch, false}, {0, term, false}, {ms, intr, false}}
	if got := relayed(t, false, events); !slices.Equal(got, events) {
		t.Errorf("got %v", got)
	}
}

func TestSendAndReceive(t *testing.T) {
	sent := make(chan os.Signal, len(passed))
	for _, s := range passed {
		sent <- s
	}
	close(sent)
	var line bytes.Buffer
	Send(&line, sent)
	var got []os.Signal
	for s := range Receive(&line) {
		got = append(got, s)
	}
	if !slices.Equal(got, passed) {
		t.Errorf("got %v", got)
	}
}
