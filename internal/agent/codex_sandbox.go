package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/home"
)

// Codex's sandbox modes.
const (
	codexReadOnly = "read-only"
	codexWrite    = "workspace-write"
	codexFull     = "danger-full-access"
)

// codexSandbox is the part of Codex's settings that says what commands may do.
type codexSandbox struct {
	Mode    string `json:"sandbox_mode" toml:"sandbox_mode"`
	Profile string `json:"default_permissions" toml:"default_permissions"`
	Write   struct {
		Network *bool `json:"network_access" toml:"network_access"`
	} `json:"sandbox_workspace_write" toml:"sandbox_workspace_write"`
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
	if modes, l.Args = l.values("-s", "--sandbox"); len(modes) > 0 {
		mode = modes[len(modes)-1]
	}
	return mode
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
	text, err := os.ReadFile(filepath.Join(l.codexHome(), profiles[len(profiles)-1]+".config.toml"))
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
