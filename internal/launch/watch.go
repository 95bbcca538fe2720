//go:build unix

package launch

import (
	"fmt"
	"os"
	"time"

	"github.com/guardrun/guardrun/internal/approval"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/state/running"
)

const watchInterval = 300 * time.Millisecond

// Sequences that terminals know from xterm and iTerm2, or else ignore.
const (
	saveTitle    = "\x1b[22;0t"
	restoreTitle = "\x1b[23;0t"
	setTitle     = "\x1b]2;%s\x1b\\"
	notify       = "\a\x1b]9;%s\x1b\\"
)

// watch lists the session as running, and tells the agent's user of each question
// that waits at the console. session returns its id, which a resumed conversation
// changes.
func watch(project string, session func() string) (stop func()) {
	id := session()
	unlist := running.Announce(project, id)
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		var a announcer
		for {
			select {
			case <-stopping:
				a.show(nil)
				unlist()
				return
			case <-time.After(watchInterval):
			}
			if now := session(); now != id {
				unlist()
				id, unlist = now, running.Announce(project, now)
			}
			a.show(approval.Waiting(id))
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

// An announcer says that questions wait. A line would garble the screen of an
// agent that draws its own, so there it uses the bell, a notification and the title.
type announcer struct {
	told   map[string]string
	titled bool
}

func (a *announcer) show(waiting map[string]string) {
	const text = "waiting for your answer in guardrun approve"
	drawing := len(waiting) > 0 && agentDraws()
	for id, command := range waiting {
		switch message := text + ": " + display.Clip(command, maxWidth); {
		case a.told[id] != "":
		case drawing:
			fmt.Fprintf(os.Stderr, notify, "guardrun: "+message)
		default:
			notice.Say(message, "")
		}
	}
	switch {
	case drawing && !a.titled:
		fmt.Fprintf(os.Stderr, saveTitle+setTitle, text)
	case drawing: // the agent may have set its own again
		fmt.Fprintf(os.Stderr, setTitle, text)
	case a.titled:
		fmt.Fprint(os.Stderr, restoreTitle)
	}
	a.told, a.titled = waiting, drawing
}
