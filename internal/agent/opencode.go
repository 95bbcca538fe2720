package agent

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/hint"
)

// opencode is the adapter for opencode, whose hook is called by a plugin.
type opencode struct {
	defaults
	version2 bool // Inspect has found version 2 or later
}

//go:embed plugin/opencode.js
var opencodePlugin string

func (*opencode) Profile() Profile {
	return Profile{
		Name: "opencode", Programs: "opencode opencode-ai opencode2", MarkerVariable: "OPENCODE",
		Settings: ".opencode opencode.json opencode.jsonc", KeepsOwnQuestion: true,
	}
}

// Tools has two names where versions differ; the second is that of version 2.
func (*opencode) Tools() []protocol.Tool {
	return []protocol.Tool{
		protocol.AsShell.Tool("bash shell", "workdir"), protocol.AsPatch.Tool("apply_patch patch", "patchText"),
		protocol.AsRead.Tool("read lsp", "filePath path"), protocol.AsSearch.Tool("glob grep list", "path"),
		protocol.AsWrite.Tool("write", "filePath path"), protocol.AsEdit.Tool("edit multiedit", "filePath path"),
		protocol.AsFetch.Tool("webfetch", "url"), protocol.AsSkill.Tool("skill", "name id"), protocol.AsAgent.Tool("task subagent", "subagent_type agent"),
	}
}

func (o *opencode) Inspect(l *Launch) (Choices, error) { return Choices{}, o.useOwnServer(l) }

// useOwnServer gives opencode 2 a server of its own. The shared one has neither
// the environment nor the settings of this launch.
func (o *opencode) useOwnServer(l *Launch) error {
	if err := l.refuseRemote("--server", "--no-standalone"); err != nil {
		return err
	}
	values := []string{"--log-level", "--prompt", "-s", "--session"}
	if err := l.refuseSubcommand(values, "service", "pair", "api"); err != nil {
		return err
	}
	version, err := l.probe("--version")
	major := regexp.MustCompile(`(\d+)\.\d+\.\d+`).FindStringSubmatch(version)
	if err != nil || major == nil {
		return hint.Wrap(fmt.Errorf("opencode did not tell its version, so it may hand commands to a shared server: %s", display.Visible(version)),
			"make opencode --version work")
	}
	// Previews of version 2 are numbered 0.0.0, and print their name first.
	if o.version2 = major[1] != "1" && (major[1] != "0" || strings.HasPrefix(version, "opencode")); !o.version2 {
		return nil
	}
	if i := l.option("--standalone"); i >= 0 && l.Args[i] != "--standalone" {
		return l.refuseRemote("--standalone")
	} else if i >= 0 {
		return nil
	}
	if l.refuseSubcommand(values, "serve", "acp") != nil {
		return l.refuseRemote("--service") // these two are servers themselves
	}
	l.addOption("--standalone")
	return nil
}

// Configure uses the inline settings, which override those of any file.
func (o *opencode) Configure(l *Launch) error {
	if err := l.refuseRemote("--attach", "attach"); err != nil {
		return err
	}
	const variable = "OPENCODE_CONFIG_CONTENT"
	settings, err := rawjson.Parse([]byte(l.getenv(variable)))
	if err != nil {
		return fmt.Errorf("%s: %w", variable, err)
	}
	if err := o.addPlugin(l, settings); err != nil {
		return err
	}
	settings["shell"] = rawjson.Of(l.Folder.Shell())
	l.setenv(variable, string(rawjson.Of(settings)))
	l.useShell("SHELL")
	l.Unguarded = append(l.Unguarded, "its plugins, formatters and language servers")
	return nil
}

// addPlugin puts guardrun's last, so that it sees what other plugins make of a call.
func (o *opencode) addPlugin(l *Launch, settings rawjson.Object) error {
	if pure := strings.ToLower(l.getenv("OPENCODE_PURE")); l.option("--pure") >= 0 || !slices.Contains([]string{"", "0", "false"}, pure) {
		return l.toolsUnguarded("--pure or OPENCODE_PURE turns plugins off", "leave it out")
	}
	dir, err := l.writePlugin(opencodePlugin)
	if err != nil {
		return err
	}
	key, entry := "plugin", (&url.URL{Scheme: "file", Path: dir}).String()
	if o.version2 {
		key, entry = "plugins", dir
	}
	settings[key] = rawjson.Merge(settings[key], rawjson.Of([]json.RawMessage{rawjson.Of(entry)}))
	return nil
}
