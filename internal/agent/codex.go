package agent

import (
	"bytes"
	"cmp"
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

	"github.com/BurntSushi/toml"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/quote"
	"github.com/guardrun/guardrun/internal/base/smallfile"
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
	return []protocol.Tool{protocol.AsPatch.Tool("apply_patch", "command"), protocol.AsRead.Tool("view_image", "path"), protocol.AsOwn.Tool("exec", "")}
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
// sandbox replaces Codex's own.
func (codex) Configure(l *Launch) error {
	overrides, rest := codexOverrides(l)
	flags, err := codexHookFlags(l, overrides)
	if err != nil {
		return hint.Wrap(
			fmt.Errorf("codex did not take guardrun's hook: %w", err),
			"update codex, and leave out any option or managed setting that changes its hooks")
	}
	// A shell snapshot is a file with all of Codex's variables, the withheld ones too.
	own := []string{"-c", `sandbox_mode="` + codexFull + `"`, "-c", "features.shell_snapshot=false"}
	if help, _ := l.probe("--help"); strings.Contains(help, "--no-daemon") && l.option("--no-daemon") < 0 {
		own = append(own, "--no-daemon")
	}
	l.Args = slices.Concat(flags, overrides, own, codexServerFlags(l), rest)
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

// Codex's sandbox modes.
const (
	codexReadOnly = "read-only"
	codexWrite    = "workspace-write"
	codexFull     = "danger-full-access"
)

// codexSandbox is the part of Codex's settings that says what commands may do, and which servers run.
type codexSandbox struct {
	Mode    string `json:"sandbox_mode" toml:"sandbox_mode"`
	Profile string `json:"default_permissions" toml:"default_permissions"`
	Write   struct {
		Network *bool `json:"network_access" toml:"network_access"`
	} `json:"sandbox_workspace_write" toml:"sandbox_workspace_write"`
	Servers map[string]codexServer `json:"mcp_servers" toml:"mcp_servers"`
}

// Inspect finds the sandbox that the user has chosen, as guardrun's takes
// its place.
func (codex) Inspect(l *Launch) (Choices, error) {
	if err := refuseCodexElsewhere(l); err != nil {
		return Choices{}, err
	}
	typed := takeCodexSandbox(l)
	chosen, err := readCodexSandbox(l)
	if err != nil {
		return Choices{}, hint.Wrap(fmt.Errorf("codex did not tell its settings: %w", err), "correct them, or update codex")
	}
	if typed != "" {
		chosen.Mode, chosen.Profile = typed, ""
	}
	l.servers = codexServers(chosen.Servers)
	choices, err := chosen.choices()
	added, _ := l.values("--add-dir")
	choices.Folders = folders(added)
	return choices, err
}

func refuseCodexElsewhere(l *Launch) error {
	if err := l.refuseRemote("--cloud", "--remote"); err != nil {
		return err
	}
	if l.option("--worktree") >= 0 {
		return hint.Wrap(errors.New("codex would put its worktree outside the project, where nothing can be written"),
			"make one with git worktree add, and launch codex there")
	}
	values := []string{"-c", "--config", "--enable", "--disable", "-m", "--model", "-p", "--profile", "-s", "--sandbox", "-C", "--cd", "--add-dir", "-a", "--ask-for-approval"}
	if i := l.option("app-server"); i >= 0 && i+1 < len(l.Args) && slices.Contains([]string{"daemon", "proxy"}, l.Args[i+1]) {
		return l.refuseSubcommand(values, "app-server")
	}
	return l.refuseSubcommand(values, "agents", "queue", "remote-control", "exec-server", "cloud", "app", "sandbox")
}

// takeCodexSandbox removes the options that would turn Codex's own sandbox on,
// in which guardrun cannot work, and returns the mode that options choose.
func takeCodexSandbox(l *Launch) (mode string) {
	if l.option("--dangerously-bypass-approvals-and-sandbox", "--yolo") >= 0 {
		mode = codexFull
	}
	for i := l.option("--full-auto", "--approve-for-me"); i >= 0; i = l.option("--full-auto", "--approve-for-me") {
		mode, l.Args = codexWrite, slices.Concat(l.Args[:i], l.Args[i+1:])
	}
	var modes []string
	modes, l.Args = l.values("-s", "--sandbox")
	return lastOf(modes, mode)
}

// readCodexSandbox asks Codex, which knows its layers of settings. Its app server
// does not read the file of a --profile, so that is applied here.
func readCodexSandbox(l *Launch) (codexSandbox, error) {
	dirs, _ := l.values("-C", "--cd")
	dir, err := filepath.Abs(cmp.Or(dirs...))
	if err != nil {
		return codexSandbox{}, err
	}
	overrides, _ := codexOverrides(l)
	result, err := askCodex(l, overrides, "config/read", rawjson.Object{"cwd": rawjson.Of(dir)})
	if err != nil {
		return codexSandbox{}, err
	}
	var reply struct {
		Config  *codexSandbox
		Origins map[string]struct{ Name struct{ Type string } }
	}
	if err := json.Unmarshal(result, &reply); err != nil || reply.Config == nil {
		return codexSandbox{}, cmp.Or(err, errors.New("its answer has none"))
	}
	chosen := *reply.Config
	profiles, _ := l.values("-p", "--profile")
	if len(profiles) == 0 {
		return chosen, nil
	}
	var layer codexSandbox
	text, err := smallfile.Read(filepath.Join(l.codexHome(), lastOf(profiles, "")+".config.toml"), smallfile.MaxSize)
	if err == nil {
		err = toml.Unmarshal(text, &layer)
	}
	profileDecides := func(key string) bool {
		return !slices.Contains([]string{"project", "sessionFlags"}, reply.Origins[key].Name.Type)
	}
	if profileDecides("sandbox_mode") && profileDecides("default_permissions") && layer.Mode+layer.Profile != "" {
		chosen.Mode, chosen.Profile = layer.Mode, layer.Profile
	}
	if profileDecides("sandbox_workspace_write.network_access") {
		chosen.Write.Network = cmp.Or(layer.Write.Network, chosen.Write.Network)
	}
	chosen.Servers = withProfileServers(chosen.Servers, layer.Servers, profileDecides)
	return chosen, err
}

func (l *Launch) codexHome() string {
	return cmp.Or(l.getenv("CODEX_HOME"), filepath.Join(home.Dir(), ".codex"))
}

// choices takes the stricter of the mode and the permission profile.
func (c codexSandbox) choices() (Choices, error) {
	modes := []string{codexReadOnly, codexWrite, codexFull, ""}
	byProfile := slices.Index([]string{":read-only", ":workspace", ":danger-full-access", ""}, c.Profile)
	switch {
	case !slices.Contains(modes, c.Mode):
		return Choices{}, hint.Wrap(fmt.Errorf("codex has no sandbox mode %q", c.Mode), "choose one of "+strings.Join(modes[:3], ", "))
	case byProfile < 0:
		return Choices{}, hint.Wrap(fmt.Errorf("guardrun cannot uphold codex's permission profile %q", c.Profile),
			"put its limits in guardrun's hide, protect and allow_hosts settings, and give codex -s workspace-write")
	}
	switch modes[min(slices.Index(modes, c.Mode), byProfile)] {
	case codexReadOnly:
		return Choices{Workspace: config.WorkspaceReadOnly, Offline: true, Origin: "codex's read-only sandbox", Remedy: "to let it write, give codex -s workspace-write"}, nil
	case codexWrite:
		return Choices{
			Workspace: config.WorkspaceWrite, Offline: c.Write.Network == nil || !*c.Write.Network, Origin: "codex's workspace-write sandbox",
			Remedy: "to leave it to guardrun's settings, give codex -s danger-full-access",
		}, nil
	}
	return Choices{}, nil
}
