//go:build unix

package approval

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/internal/state/running"
)

// watchCaller returns a function that reports whether the caller has since given
// up without ending this process: the parent is gone, nobody reads the output any
// more, or the launch is over.
func watchCaller(r Request) (gone func() bool) {
	launched := func() bool { return slices.Contains(running.Sessions(r.Project), r.Session) }
	parent, wasLaunched := os.Getppid(), r.Launched && launched()
	return func() bool {
		output := []unix.PollFd{{Fd: 1, Events: unix.POLLOUT}}
		_, _ = unix.Poll(output, 0)
		return os.Getppid() != parent || output[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 || wasLaunched && !launched()
	}
}

// waitingIn returns the questions of a session that wait at a console. The caller
// must have none there itself.
func waitingIn(session string) (list []*question) {
	for _, stem := range held(state.Waiting) {
		if q, err := readQuestion(stem + heldEnding); err == nil && q.Session == session {
			list = append(list, q)
		}
	}
	return list
}

// Waiting returns the commands of a session that wait at a console, by their
// decision's id. Each is one line of visible text.
func Waiting(session string) map[string]string {
	commands := map[string]string{}
	for _, q := range waitingIn(session) {
		commands[q.ID] = (&entry{dialog: dialog{question: q}}).oneLine()
	}
	return commands
}

// hasTwin reports whether the same question waits already. An agent that stops
// waiting for a command may leave it running, and send it again.
func hasTwin(q *question) bool {
	return slices.ContainsFunc(waitingIn(q.Session), func(other *question) bool { return other.Key == q.Key && other.Dir == q.Dir })
}

// Withdraw takes a session's questions off the console. Their commands are refused.
func Withdraw(session string) {
	for _, stem := range held(state.Waiting) {
		if q, err := readQuestion(stem + heldEnding); err == nil && q.Session == session {
			_ = os.Remove(stem + heldEnding)
		}
	}
}
