// Package approval asks a person whether a command may run: on the command's own
// terminal, on a console in another one, or afterwards by the decision's id.
//
// Processes talk through files in the state folder, and show that they are alive
// by write locks on them. A sandboxed command can neither change such a file nor
// take such a lock, so it cannot answer or pose as a console.
package approval

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/state/audit"
)

// Timeout is how long a question waits for its answer.
const Timeout = 5 * time.Minute

// The values of Answer.By.
const (
	ByTerminal = "terminal"
	ByConsole  = "console"
	ByOnce     = "one-time approval"
)

var (
	errNever     = errors.New(`ask is set to "never"`)
	errNobody    = errors.New("there is nobody to ask")
	errNoConsole = errors.New("no console is running")
	errAbandoned = errors.New("its caller no longer waits for it")
	errTwin      = errors.New("the same call already waits at the console, and runs if it is approved there")
)

// Request is a command that needs approval.
type Request struct {
	ID      string // of the decision
	Session string
	Project string
	Dir     string
	Text    string // what is shown, and what a one-time approval is tied to
	Verdict gate.Verdict
	Asker   config.Asker
	Stakes  string // what could be lost, in a line
	// Launched says that the caller is an agent under guardrun launch.
	Launched bool
}

// subject is what a one-time approval is tied to: the text, and the access that was shown.
func (r Request) subject() string {
	if access := r.Verdict.Access(); access != "" {
		return r.Text + "\x00" + access
	}
	return r.Text
}

// Answer is how a request ended.
type Answer struct {
	Outcome audit.Outcome
	// Remember tells the caller to store Verdict.Remember in Scope, as allow or
	// deny rules by Outcome.
	Remember bool
	Scope    config.Scope
	Prefix   bool   // the rules are Verdict.Prefixes instead
	Acts     bool   // Verdict.Scopes are to be stored, and no rule
	By       string // who answered; empty if nobody did
	Why      string // for a refusal, its cause
	// Approvable says that guardrun approve ID can now allow the command once.
	Approvable bool
}

// Ask uses up a one-time approval of the request if there is one, and otherwise
// asks whom r.Asker names. A signal that ends the process during the question
// does so after the terminal has been restored.
func Ask(r Request) Answer {
	return askUntil(r, time.Now().Add(Timeout))
}

func askUntil(r Request, deadline time.Time) Answer {
	if useOnce(r.Project, r.subject()) {
		return Answer{Outcome: audit.Allowed, By: ByOnce}
	}
	q := newQuestion(r, deadline)
	by, ask := route(r.Asker)
	if by == ByConsole && (r.Launched || agent.Calling()) && hasTwin(q) {
		return Answer{Outcome: audit.Unavailable, Why: errTwin.Error()}
	}
	q.callerGone = watchCaller(r)
	got, err := ask(q)
	if err == nil && got.allow && q.callerGone() {
		err = errAbandoned
	}
	if err == nil {
		return got.answer(by)
	}
	answer := Answer{Outcome: audit.Unavailable, Why: err.Error(), Approvable: true}
	if err := keepRefused(q); err != nil {
		answer.Why += fmt.Sprintf(", and the request could not be kept for later approval (%v)", err)
		answer.Approvable = false
	}
	return answer
}

func route(asker config.Asker) (by string, ask func(*question) (reply, error)) {
	nobody := func(why error) func(*question) (reply, error) {
		return func(*question) (reply, error) { return reply{}, why }
	}
	switch {
	case asker == config.AskNever:
		return "", nobody(errNever)
	case asker == config.AskTerminal:
		return ByTerminal, askTerminal
	case consoleRunning():
		return ByConsole, askConsole
	case asker == config.AskConsole:
		return "", nobody(errNoConsole)
	// A model can type into a terminal that its agent made.
	case isTerminal(os.Stdin) && isTerminal(os.Stderr) && !agent.Calling():
		return ByTerminal, askTerminal
	}
	return "", nobody(errNobody)
}

// isTerminal avoids File.Fd, which may change the flags of a descriptor that the
// command will inherit.
func isTerminal(file *os.File) (is bool) {
	conn, err := file.SyscallConn()
	return err == nil && conn.Control(func(fd uintptr) { is = term.IsTerminal(int(fd)) }) == nil && is
}

// A reply is what the person chose. It is remembered if it has a scope.
type reply struct {
	allow  bool
	scope  config.Scope
	prefix bool // what is remembered is the prefix, not the exact text
	acts   bool // it is the scopes that were shown, and no rule
}

func (r reply) answer(by string) Answer {
	answer := Answer{Outcome: audit.Allowed, Remember: r.scope != "", Scope: r.scope, Prefix: r.prefix, Acts: r.acts, By: by}
	if !r.allow {
		answer.Outcome, answer.Why = audit.Denied, "the user said no"
	}
	return answer
}
