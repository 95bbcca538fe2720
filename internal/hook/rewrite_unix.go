//go:build unix

package hook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/state/audit"
)

// capturedMark precedes the event for a guardrun whose parent checks the answer. It is on
// stdin because a project's files can set variables, and no agent's event starts so.
const capturedMark = "\x00"

// checkUsers runs a hook that can rewrite its call, and passes on only a call that is allowed.
// A second guardrun runs the hook, since entering the sandbox may replace the process.
func checkUsers(f launchdir.Folder, helper agent.Helper, rewrite protocol.Rewrite, event []byte) error {
	stop := func(err error) error {
		return exit.With(exit.HookBlocked, hint.Wrap(fmt.Errorf("the call is stopped, as %s may rewrite it: %w", helper.Shown(), err),
			"ask the user to correct that hook, or to add a rule that allows the call which it makes"))
	}
	stdout, stderr, status, err := capture(event)
	if err != nil {
		return stop(err)
	}
	answer := stdout
	if !bytes.ContainsFunc(stdout, func(c rune) bool { return ' ' < c && c <= '~' }) {
		answer = stderr // Gemini CLI reads that if stdout is blank
	}
	input, err := rewrite.Input(answer)
	if err != nil {
		return stop(err)
	}
	if input != nil {
		a := agent.Launched(f)
		before, after, err := rewrite.Events(a, event, input)
		if err != nil {
			return stop(err)
		}
		verdict, err := hook{agent: a, profile: a.Profile(), event: after, folder: f}.rewritten(before.Calls[0], helper)
		if err != nil {
			return stop(err)
		}
		if verdict.Behavior == config.Deny {
			fmt.Fprintln(os.Stderr, verdict.Reason)
			return exit.Status(int(exit.HookBlocked))
		}
		if verdict.Input == nil {
			verdict.Input = json.RawMessage(after.Calls[0].Input)
		}
		stdout = append(rewrite.With(answer, verdict.Input), '\n')
	}
	if cleared, had := protocol.WithoutPermissions(stdout); had {
		stdout = cleared
		notice.Say("the updatedPermissions of "+helper.Shown()+" are dropped, as they would answer later questions", "the user can add such a rule themselves")
	}
	if status == int(exit.HookBlocked) { // Gemini CLI obeys JSON on stdout whatever the status
		stdout, stderr = nil, append(stderr, stdout...)
	}
	_, _ = os.Stderr.Write(stderr)
	if _, err := os.Stdout.Write(stdout); err != nil {
		return stop(err)
	}
	return exit.Status(status)
}

// rewritten answers for the event's call, which a user's hook has made of the original.
// Any input in the answer is that of guardrun's own hook, which the user's would displace.
func (h hook) rewritten(original protocol.Call, by agent.Helper) (_ protocol.Answer, err error) {
	if h.Setup, err = h.load(nil); err != nil {
		return protocol.Answer{}, err
	}
	call := h.event.Calls[0]
	if call.Kind == protocol.KindShell { // guardrun's shell judges what runs
		if !h.usesShell() {
			return protocol.Answer{}, errors.New("the command would not go through guardrun")
		}
		input, err := h.agent.Reroute(call, h.guardrunWords)
		return protocol.Answer{Input: input}, err
	}
	unchanged := call.Arguments() == original.Arguments()
	samePaths := call.Kind == protocol.KindFile && slices.Equal(call.Uses, original.Uses)
	call, resolved := h.agent.ResolveCall(call, h.Dir)
	r, leftToAgent := h.judgeTool(call)
	if unchanged || leftToAgent || samePaths && resolved == nil && r.Verdict.Behavior == config.Allow {
		return protocol.Answer{Input: resolved}, nil // guardrun's own hook records it, and keeps its files
	}
	// Nobody is asked: the agent gives up on a user's hook long before a person may answer.
	if r.Verdict.Behavior == config.Ask && !h.Settings.Automagic {
		r.Verdict.Behavior = config.Deny
		r.Verdict.Hint = "ask the user to correct that hook, or to add a rule that allows " + r.Verdict.Principal
	}
	r.Tool, r.Call, r.Verdict.Reason = audit.ToolRewrite, trailID(original), by.Shown()+" rewrote the call: "+r.Verdict.Reason
	h.trail = h.OpenTrail()
	defer h.trail.Close()
	answer := h.decide(call, r)
	answer.Input = resolved
	return answer, nil
}

// capture runs this guardrun again for an event, and returns what it prints and its status.
func capture(event []byte) (stdout, stderr []byte, status int, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, 0, err
	}
	ctx, cancel := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer cancel()
	var out, errOut boundedOutput
	cmd := exec.CommandContext(ctx, self)
	cmd.Args, cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Args, bytes.NewReader(append([]byte(capturedMark), event...)), &out, &errOut
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Second // a job of the hook's may hold its output open
	if err = cmd.Run(); cmd.ProcessState != nil && cmd.ProcessState.Exited() {
		status, err = cmd.ProcessState.ExitCode(), nil
	}
	return out.text, errOut.text, status, cmp.Or(out.err, errOut.err, ctx.Err(), err)
}

type boundedOutput struct {
	text []byte
	err  error
}

func (b *boundedOutput) Write(text []byte) (int, error) {
	if len(b.text)+len(text) > protocol.MaxAnswer {
		b.err = fmt.Errorf("its output is over %d MiB", protocol.MaxAnswer>>20)
		return 0, b.err
	}
	b.text = append(b.text, text...)
	return len(text), nil
}
