//go:build unix

package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/realshell"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// A userEvent is what guardrun needs from the input of one of the user's own hooks.
type userEvent struct {
	Name       string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Transcript string `json:"transcript_path"`
}

// decides reports whether the hook can stop something, which goes ahead unless its status is 2.
func (e userEvent) decides() bool {
	return slices.Contains([]string{protocol.EventBefore, protocol.EventPrompt, "BeforeTool", "BeforeAgent", "BeforeModel"}, e.Name)
}

// RunUsers runs one of the user's own hooks in the sandbox, for the agent of a launch.
func RunUsers(f launchdir.Folder, helper agent.Helper) error {
	if words := agent.OwnHook(helper.Name); words != nil {
		self, err := os.Executable()
		if err == nil {
			err = syscall.Exec(self, words, os.Environ())
		}
		return exit.With(exit.HookBlocked, err)
	}
	text, err := protocol.ReadInput(os.Stdin)
	if err != nil {
		return exit.With(exit.HookBlocked, fmt.Errorf("%s: %w", helper.Shown(), err))
	}
	text, captured := bytes.CutPrefix(text, []byte(capturedMark))
	var event userEvent
	_ = json.Unmarshal(text, &event) // a status line gets no event
	if rewrite, ok := protocol.RewriteOf(event.Name); ok && !captured {
		return checkUsers(f, helper, rewrite, text)
	}
	outcome, err := runUsers(f, helper, event, text)
	switch {
	case err != nil && event.decides():
		return exit.With(exit.HookBlocked, errors.New(helper.Shown()+" could not be run: "+err.Error()))
	case err != nil:
		return err
	case event.decides() && mayHaveErred(outcome):
		notice.Say("the call is stopped, since that hook might have stopped it", "")
		return exit.Status(int(exit.HookBlocked))
	}
	return pipeline.EndLike(outcome)
}

// mayHaveErred reports whether a block may have changed a hook's answer. One that succeeds
// though it could not write, as to a log, has still seen all that it looked at. One that was
// killed, as by a job or as the OOM killer's first choice, has not answered.
func mayHaveErred(outcome policy.Outcome) bool {
	ended := []int{128 + int(syscall.SIGKILL), 128 + int(syscall.SIGTERM)} // as its shell reports that
	return outcome.Signal != 0 || slices.Contains(ended, outcome.Status) || slices.ContainsFunc(outcome.Blocked, func(b vocab.Blocked) bool {
		return outcome.Status != 0 || !slices.Contains([]vocab.WantKind{vocab.WantContent, vocab.WantFolder, vocab.WantEntry}, b.Want.Kind)
	})
}

func runUsers(f launchdir.Folder, helper agent.Helper, event userEvent, text []byte) (outcome policy.Outcome, err error) {
	a := agent.Launched(f)
	h := hook{agent: a, profile: a.Profile(), folder: f}
	if h.Setup, err = pipeline.Load(nil); err != nil {
		return outcome, err
	}
	// Hooks run side by side. The entry of the tool must end before a formatter changes its file.
	if h.event, err = protocol.ParseEvent(a, text); err == nil && h.event.Phase != protocol.Asking {
		h.endCalls()
	}
	if err := replaceInput(text); err != nil {
		return outcome, err
	}
	// Such a hook could answer the dialog that guardrun has opened for the person.
	if event.Name == protocol.EventPermission && agent.QuestionsOf(a, h.Project.Dir, event.Session, h.Session).Any() {
		if err := discardOutput(); err != nil {
			return outcome, err
		}
	}
	argv := slices.Clone(helper.Argv)
	if !filepath.IsAbs(argv[0]) { // the first one on PATH is guardrun
		shell, err := realshell.Find(argv[0], h.Settings.Shell, h.Roots)
		if err != nil {
			return outcome, err
		}
		argv[0] = shell.Path
	}
	id := h.RecordHelper(helper)
	if h.Exempts(helper) {
		return outcome, syscall.Exec(argv[0], argv, f.WithoutLinks(os.Environ()))
	}
	if filepath.IsAbs(event.Transcript) {
		helper.Reads = append(helper.Reads, event.Transcript)
	}
	run, err := h.PrepareHelper(helper)
	if err != nil {
		return outcome, err
	}
	if !run.Supervised && event.decides() { // nobody sees the blocks, so any failure may be one
		argv = append([]string{"/bin/sh", "-c", `"$@" || exit 2`, "sh"}, argv...)
	}
	if outcome, err = run.Run(policy.Audit{Decision: id}, argv); err != nil {
		return outcome, err
	}
	for _, line := range h.ExplainHelper(helper, id, outcome.Blocked) {
		fmt.Fprintln(os.Stderr, line)
	}
	return outcome, nil
}

// replaceInput makes stdin a file with the text that has been read from it.
func replaceInput(text []byte) error {
	file, err := os.CreateTemp("", "guardrun-event")
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := os.Remove(file.Name()); err != nil {
		return err
	}
	if _, err := file.WriteAt(text, 0); err != nil {
		return err
	}
	return unix.Dup2(int(file.Fd()), unix.Stdin)
}

func discardOutput() error {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer func() { _ = null.Close() }()
	return unix.Dup2(int(null.Fd()), unix.Stdout)
}
