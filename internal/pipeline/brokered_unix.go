//go:build unix

package pipeline

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/state/audit"
	"github.com/guardrun/guardrun/sandbox"
)

// brokerVariable holds the number of the socket on which a line reaches its broker.
const brokerVariable = "GUARDRUN_BROKER"

// A brokeredCall has its texts as bytes, since a path need not be UTF-8.
type brokeredCall struct {
	Dir  []byte
	Args [][]byte
}

func (c brokeredCall) words() (args []string) {
	for _, arg := range c.Args {
		args = append(args, string(arg))
	}
	return args
}

// CallBroker has a subcommand answered outside the sandbox, if it needs that and the line has
// a broker. args start with the subcommand.
func CallBroker(args []string) (called bool, err error) {
	socket, err := strconv.Atoi(os.Getenv(brokerVariable))
	if err != nil || !program.NeedsRecords(args[0]) || !sandbox.Confined() {
		return false, nil
	}
	conn, theirs, err := socketPair()
	if err != nil {
		return true, err
	}
	err = unix.Sendmsg(socket, []byte{0}, unix.UnixRights(int(theirs.Fd()), unix.Stdout, unix.Stderr), nil, 0)
	if closeAll(theirs); err != nil {
		return false, nil // the line has ended, or a program has closed the socket
	}
	call := brokeredCall{Dir: []byte(currentDir())}
	for _, arg := range args {
		call.Args = append(call.Args, []byte(arg))
	}
	var status [1]byte
	if err = json.NewEncoder(conn).Encode(call); err == nil {
		_, err = io.ReadFull(conn, status[:])
	}
	if err != nil {
		return true, fmt.Errorf("guardrun %s got no answer, as its line has ended: %w", args[0], err)
	}
	return true, exit.Status(int(status[0]))
}

// answerCall runs a subcommand for a broker. Before its words come the line's entry, whether the
// line was approved, and the caller's folder. The gate judges the real arguments.
func answerCall(args []string, server Server) error {
	const head = 3
	if len(args) <= head || server(args[head]) == nil {
		return errors.New(BrokerProcess + " is started only by guardrun")
	}
	entry, approved, dir, words := args[0], args[1] == "true", args[2], args[head:]
	s, err := Load(nil)
	if err != nil {
		return err
	}
	if s.Project.Dir != "" && os.Chdir(dir) == nil { // paths are relative to it, and the project stays the line's
		s.Dir = dir
	}
	r := s.Judge(Call{Argv: append([]string{"guardrun"}, words...)})
	if r.Verdict.Behavior != config.Allow && (r.Verdict.Behavior != config.Ask || !approved) {
		return refusal(r.Verdict.Reason, r.Verdict.Hint)
	}
	caller := Caller{Setup: s, Entry: entry}
	if words[0] == "undo" { // its entry needs a decision of its own
		r.Tool, r.Verdict.Behavior, r.Verdict.Reason = audit.ToolPart, config.Allow, "it is part of a line that was let through"
		trail := s.OpenTrail()
		defer trail.Close()
		caller.Decision = s.Record(trail, r)
	}
	return server(words[0])(caller, words)
}
