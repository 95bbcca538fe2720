package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/quote"
)

// codex is the adapter for Codex. It takes its shell from the passwd entry, so the
// hook rewrites each command.
type codex struct{ defaults }

func (codex) Profile() Profile {
	return Profile{
		Name: "codex", Programs: "codex", SessionVariable: "CODEX_THREAD_ID", Settings: ".codex",
		SkipsOwnQuestion: true, RunsBothHooks: true, AbandonsCommands: true,
		SerialCalls: true, // it sends no event for a patch that fails
	}
}

func codexTools() []protocol.Tool {
	return []protocol.Tool{protocol.AsPatch.Tool("apply_patch", "command"), protocol.AsRead.Tool("view_image", "path")}
}

func (codex) Tools() []protocol.Tool { return claude{}.Tools() }
func (codex) UsesShell(bool) bool    { return true }

// Reroute keeps apply_patch on PATH for a command that names it. Codex would have applied
// that patch itself, and a login shell may drop the program's folder.
func (codex) Reroute(call protocol.Call, guardrun func() ([]string, error)) (json.RawMessage, error) {
	words, err := guardrun()
	line := rerouted(words, call.Command)
	if strings.Contains(call.Command, "apply_patch") || strings.Contains(call.Command, "applypatch") {
		if path, err := exec.LookPath("apply_patch"); err == nil {
			line = `'/usr/bin/env' "PATH=$PATH":` + quote.Word(filepath.Dir(path)) + " " + line
		}
	}
	return rawjson.Of(map[string]string{"command": line}), err
}

// Reply gives a yes, which skips Codex's own question, only along with a rerouted command.
func (codex) Reply(_ protocol.Event, a protocol.Answer) rawjson.Object {
	if a.Behavior != config.Deny && a.Input == nil {
		return rawjson.Object{}
	}
	return permissionDecision(a)
}

// Configure gives Codex a hook that sends each command through guardrun, whose
// sandbox replaces Codex's own. Codex skips a hook that is not trusted, so it is
// asked first what it calls this one, and then whether it will run it. No other
// hook becomes trusted.
func (codex) Configure(l *Launch) error {
	overrides, rest := codexOverrides(l)
	line := l.hookLine()
	flags := []string{"-c", "features.hooks=true"}
	events := [][2]string{{protocol.EventStart, "*"}, {protocol.EventBefore, "*"}, {protocol.EventRan, "^apply_patch$"}, {protocol.EventStop, "*"}}
	for _, event := range events {
		flags = append(flags, "-c", fmt.Sprintf(`hooks.%s=[{matcher=%q,hooks=[{type="command",command=%s,timeout=%d}]}]`, event[0], event[1], rawjson.Of(line), hookSeconds))
	}
	// Older versions lack this event, and newer ones give it three seconds at most.
	flags = append(flags, "-c", fmt.Sprintf(`hooks.%s=[{hooks=[{type="command",command=%s,timeout=3}]}]`, protocol.EventInterrupt, rawjson.Of(line)))
	hooks, err := findCodexHooks(l, flags, line)
	if err == nil {
		var states []string
		for _, hook := range hooks {
			states = append(states, fmt.Sprintf(`%s={enabled=true,trusted_hash=%s}`, rawjson.Of(hook.Key), rawjson.Of(hook.CurrentHash)))
		}
		flags = append(flags, "-c", "hooks.state={"+strings.Join(states, ",")+"}")
		hooks, err = findCodexHooks(l, slices.Concat(flags, overrides), line)
	}
	hooks = slices.DeleteFunc(hooks, func(h codexHook) bool { return strings.EqualFold(h.EventName, protocol.EventInterrupt) })
	if err == nil && (len(hooks) < len(events) || slices.ContainsFunc(hooks, func(h codexHook) bool { return !h.Enabled || h.TrustStatus != "trusted" })) {
		err = errors.New("it would skip it")
	}
	if err != nil {
		return hint.Wrap(
			fmt.Errorf("codex did not take guardrun's hook: %w", err),
			"update codex, and leave out any option or managed setting that changes its hooks")
	}
	own := []string{"-c", `sandbox_mode="` + codexFull + `"`}
	if help, _ := l.probe("--help"); strings.Contains(help, "--no-daemon") && l.option("--no-daemon") < 0 {
		own = append(own, "--no-daemon")
	}
	l.Args = slices.Concat(flags, overrides, own, rest)
	return nil
}

// codexOverrides divides Codex's arguments into those that change its settings,
// and the rest. Of two values for a setting, the later counts.
func codexOverrides(l *Launch) (overrides, rest []string) {
	left := Launch{Args: l.Args}
	for _, names := range [][]string{{"-c", "--config"}, {"--enable"}, {"--disable"}} {
		var values []string
		values, left.Args = left.values(names...)
		for _, value := range values {
			overrides = append(overrides, names[0], value)
		}
	}
	return overrides, left.Args
}

type codexHook struct {
	Key, EventName, Command, CurrentHash, TrustStatus string
	Enabled                                           bool
}

// findCodexHooks asks Codex's app server about the hooks that run line.
func findCodexHooks(l *Launch, flags []string, line string) ([]codexHook, error) {
	result, err := askCodex(l, flags, "hooks/list", rawjson.Object{})
	if err != nil {
		return nil, err
	}
	var reply struct{ Data []struct{ Hooks []codexHook } }
	if err := json.Unmarshal(result, &reply); err != nil {
		return nil, err
	}
	for _, folder := range reply.Data {
		if hooks := slices.DeleteFunc(folder.Hooks, func(h codexHook) bool { return h.Command != line }); len(hooks) > 0 {
			return hooks, nil
		}
	}
	return nil, errors.New("it is missing from the list of hooks")
}

// askCodex starts an app server of Codex's with flags, and returns its result for
// one request.
func askCodex(l *Launch, flags []string, method string, params rawjson.Object) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, l.Path, append(slices.Clone(flags), "app-server")...)
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr, cmd.WaitDelay = l.Env, &stderr, time.Second
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = replies.Close() })()
	fmt.Fprintln(requests, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"guardrun","version":"1"}}}`)
	fmt.Fprintf(requests, `{"id":2,"method":%s,"params":%s}`+"\n", rawjson.Of(method), rawjson.Of(params))
	result, err := readCodexResult(replies)
	// The server ends with its input.
	_ = requests.Close()
	if cmd.Wait() != nil && err != nil {
		err = fmt.Errorf("%w: %s", err, display.Visible(strings.TrimSpace(stderr.String())))
	}
	return result, err
}

func readCodexResult(replies io.Reader) (json.RawMessage, error) {
	for decoder := json.NewDecoder(replies); ; {
		var reply struct {
			ID     int
			Result json.RawMessage
			Error  struct{ Message string }
		}
		switch err := decoder.Decode(&reply); {
		case err != nil:
			return nil, fmt.Errorf("it gave no answer (%w)", err)
		case reply.ID != 2:
		case reply.Result == nil:
			return nil, errors.New(reply.Error.Message)
		default:
			return reply.Result, nil
		}
	}
}
