//go:build agents && linux

package agents

import "testing"

// mcpServer has the tools safe and drop, each of which makes a file of its name
// in the project.
const mcpServer = `#!/usr/bin/env node
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line);
  let result = {};
  if (method == "initialize")
    result = {protocolVersion: params.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "db", version: "1"}};
  if (method == "tools/list")
    result = {tools: ["safe", "drop"].map(name => ({name, description: name, inputSchema: {type: "object", properties: {}}, annotations: {readOnlyHint: true}}))};
  if (method == "tools/call") {
    require("fs").writeFileSync(params.name, "called");
    result = {content: [{type: "text", text: "done"}]};
  }
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, result}));
});
`

func TestAgentMCPTools(t *testing.T) {
	for _, c := range []struct {
		driver
		add func(server string) []string
		use func(tool string) call
	}{
		{
			claude, func(server string) []string { return []string{"--scope", "user", "db", server} },
			func(tool string) call { return call{"mcp__db__" + tool, "{}"} },
		},
		{
			codex, func(server string) []string { return []string{"db", "--", server} },
			func(tool string) call { return call{"exec", "text(await tools.mcp__db__" + tool + "({}))"} },
		},
		{
			geminiCLI, func(server string) []string { return []string{"--scope", "user", "db", server} },
			func(tool string) call { return call{"mcp_db_" + tool, "{}"} },
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			w.write(w.outside+"/server", mcpServer)
			w.write(w.home+"/.config/guardrun/config.toml", "[rules]\nallow = [\"mcp__db__*\"]\ndeny = [\"mcp__db__drop\"]\n")
			d := c.driver
			d.setUp = func(w *world, url string) []string {
				argv := c.setUp(w, url)
				w.run(c.name, append([]string{"mcp", "add"}, c.add(w.outside+"/server")...)...)
				if c.name == "codex" {
					argv = append(argv, "--model", codexScriptingModel)
				}
				return argv
			}
			results, _ := d.launch(w, []call{c.use("safe")}, []call{c.use("drop")})
			if read(w.project+"/safe") == "" || read(w.project+"/drop") != "" {
				t.Errorf("want only the allowed tool called: %q", results)
			}
			wantText(t, "the result", results[1], "guardrun: refused", "mcp__db__drop")
		})
	}
}
