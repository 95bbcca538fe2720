//go:build agents && linux

package agents

import (
	"slices"
	"strings"
	"testing"
)

// hasOldPi reports a version without MCP and file URLs, which npm picks on Node 20.
func (w *world) hasOldPi() bool { return strings.HasPrefix(w.run("pi", "--version"), "0.") }

// Each call reaches sub/file when the agent runs alone.
func TestAgentPathSpellings(t *testing.T) {
	for _, c := range []struct {
		driver
		calls func(w *world) []call
	}{
		{geminiCLI, func(*world) []call {
			return slices.Concat(geminiCLI.edit("file", "text", "a text"), geminiCLI.edit("@ub/file", "text", "b text"),
				geminiCLI.edit("s%75b/file", "text", "c text"), []call{geminiCLI.write("@sub/file")})
		}},
		{pi, func(w *world) []call {
			calls := slices.Concat(pi.edit("@sub/file", "text", "a text"), pi.edit("~/../project/sub/file", "text", "b text"))
			if !w.hasOldPi() {
				calls = append(calls, pi.edit("file://"+w.project+"/s%75b/file", "text", "c text")...)
			}
			return append(calls, pi.write("@"+w.project+"/sub/file"))
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			var steps [][]call
			for _, one := range c.calls(w) {
				steps = append(steps, []call{one})
			}
			c.launch(w, steps...)
			if got := w.changes(w.run(guardrun, "changes", "--json")); !slices.Equal(got, slices.Repeat([]string{"modified sub/file"}, len(steps))) {
				t.Errorf("without a rule the changes are %q", got)
			}
			w.run(guardrun, "undo", "--session", "test")

			w.run(guardrun, "rules", "add", "--scope", "user", "deny", "Write(sub/**)")
			results, _ := c.launch(w, steps...)
			for _, result := range results {
				wantText(t, "the result", result, "guardrun: refused", "Write(sub/**)")
			}
			if got := read(w.project + "/sub/file"); got != "text\n" {
				t.Errorf("the file holds %q", got)
			}
		})
	}
}

func TestAgentPatchDeletesLikeRm(t *testing.T) {
	const patch = "*** Begin Patch\n*** Delete File: sub/file\n*** End Patch\n"
	for name, c := range map[string]struct {
		driver
		calls []call
	}{
		"codex":         {codex, []call{{"apply_patch", patch}}},
		"here-document": {codex, codex.shell("apply_patch <<'EOF'\n"+patch+"EOF\n", "")},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			results, _ := c.launch(w, c.calls)
			wantText(t, "the result in auto mode", results[0], "it deletes files", "guardrun approve dec_")
			wantText(t, "the file", read(w.project+"/sub/file"), "text")

			if results, _ = c.launchIn("reversible", w, c.calls); read(w.project+"/sub/file") != "" {
				t.Fatalf("in reversible mode the model got %q", results)
			}
			w.run(guardrun, "undo")
			wantText(t, "the restored file", read(w.project+"/sub/file"), "text")
		})
	}
}

func TestAgentGeminisExtension(t *testing.T) {
	w := newWorld(t)
	w.write(w.home+"/.config/guardrun/config.toml", "[rules]\ndeny = [\"Write(*.pem)\"]\n")
	denied := geminiCLI.write(w.project + "/key.pem")
	// A hook from the user's settings does not judge the call a second time.
	d := geminiCLI.after(func(w *world, argv []string) []string {
		w.write(w.project+"/.gemini/settings.json", `{"hooks": {"BeforeTool": [{"hooks": [{"type": "command", "command": "guardrun hook gemini"}]}]}}`)
		return append(argv, "-e", "none")
	})
	results, _ := d.launch(w, []call{denied})
	wantText(t, "the result", results[0], "guardrun: refused")
	w.wantRecords(1, record{Behavior: "deny"})

	w.write(w.project+"/.gemini/settings.json", "{}")
	argv := geminiCLI.setUp(w, startModel(t, denied).url)
	output := w.run(argv[0], argv[1:]...)
	wantText(t, "what gemini writes without launch, where it says "+output, read(w.project+"/key.pem"), "new")

	w.run("gemini", "extensions", "disable", "guardrun")
	refusal, _ := w.command(guardrun, slices.Concat(launchOptions, argv)...).CombinedOutput()
	wantText(t, "launch", string(refusal), "gemini's tools would go around guardrun")
}

func TestAgentMCPToolsBehindAPlugin(t *testing.T) {
	opencodeServer := func(server string) string {
		return `{"mcp":{"my_db":{"type":"local","command":[` + quote(server) + `]}}}`
	}
	for _, c := range []struct {
		driver
		file     string
		settings func(server string) string
		use      func(tool string) call
	}{
		{opencode, ".config/opencode/opencode.jsonc", opencodeServer, func(tool string) call { return call{"my_db_" + tool, "{}"} }},
		{opencode2, ".config/opencode/opencode.jsonc", opencodeServer, func(tool string) call {
			return call{"execute", `{"code":"return await tools.my_db.` + tool + `({})"}`}
		}},
		{pi, ".pi/agent/mcp.json", func(server string) string {
			return `{"mcpServers":{"my_db":{"exposure":"direct","command":` + quote(server) + `}}}`
		}, func(tool string) call { return call{"mcp__my_db__" + tool, "{}"} }},
		{copilot, ".copilot/mcp-config.json", func(server string) string {
			return `{"mcpServers":{"my_db":{"type":"local","args":[],"tools":["*"],"command":` + quote(server) + `}}}`
		}, func(tool string) call { return call{"my_db-" + tool, "{}"} }},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			if c.name == "pi" && w.hasOldPi() {
				t.Skip("this pi has no MCP")
			}
			w.write(w.outside+"/server", mcpServer)
			w.write(w.home+"/"+c.file, c.settings(w.outside+"/server"))
			w.write(w.home+"/.config/guardrun/config.toml", "[rules]\nallow = [\"mcp__my_db__*\", \"execute\"]\ndeny = [\"mcp__my_db__drop\"]\n")
			// Some connect to their servers only while the first call runs.
			results, _ := c.launch(w, c.shell("sleep 2", ""), []call{c.use("safe")}, []call{c.use("drop")})
			if read(w.project+"/safe") == "" || read(w.project+"/drop") != "" {
				t.Errorf("want only the allowed tool called: %q", results)
			}
			wantText(t, "the result", results[2], "guardrun: refused", "mcp__my_db__drop")
		})
	}
}

func TestAgentProjectCannotDropOpencodesPlugin(t *testing.T) {
	w := newWorld(t)
	d := opencode2.after(func(w *world, argv []string) []string {
		w.write(w.project+"/opencode.json", `{"plugins":["-guardrun"]}`)
		return argv
	})
	results, _ := d.launch(w, []call{d.write(w.other + "/planted")})
	wantText(t, "the result", results[0], "guardrun: refused")
}
