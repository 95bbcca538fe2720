package agent

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
)

func geminiTools() []protocol.Tool {
	return []protocol.Tool{
		protocol.AsShell.Tool("run_shell_command", "dir_path"), protocol.AsRead.Tool("read_file", "file_path"),
		protocol.AsSearch.Tool("list_directory glob grep_search", "dir_path"),
		protocol.AsWrite.Tool("write_file", "file_path"), protocol.AsEdit.Tool("replace", "file_path"),
		protocol.AsPromptFetch.Tool("web_fetch", "url"), protocol.AsSkill.Tool("activate_skill", "name"), protocol.AsAgent.Tool("invoke_agent", "agent_name"),
	}
}

func (gemini) Tools() []protocol.Tool { return claude{}.Tools() }

func (gemini) Decode(text []byte, raw *protocol.RawEvent) error {
	names := map[string]string{"BeforeTool": protocol.EventBefore, "AfterTool": protocol.EventRan, "BeforeAgent": protocol.EventPrompt, "AfterAgent": protocol.EventStop}
	if raw.Name = cmp.Or(names[raw.Name], raw.Name); raw.Name != protocol.EventNotice {
		return nil
	}
	var own struct {
		Details struct{ Type, Command string }
	}
	err := json.Unmarshal(text, &own)
	if own.Details.Type == "exec" {
		raw.Shown = own.Details.Command
	}
	return err
}

func (gemini) UsesShell(bool) bool {
	shell, _ := exec.LookPath("bash")
	return isGuardrunShell(shell)
}

// Reply never opens a dialog, as Gemini CLI skips a hook's in some cases. It adds the
// reason to a dialog that Gemini CLI has announced.
func (g gemini) Reply(event protocol.Event, a protocol.Answer) rawjson.Object {
	if event.Phase == protocol.Asking {
		return rawjson.Object{"systemMessage": rawjson.Of(a.Reason)}
	}
	reply := g.defaults.Reply(event, a)
	if a.Input != nil {
		reply["hookSpecificOutput"] = rawjson.Of(rawjson.Object{"hookEventName": rawjson.Of("BeforeTool"), "tool_input": a.Input})
	}
	return reply
}

// ExpandPath adds what Gemini CLI makes of a path: it drops an @ unless a
// file has that name, and decodes %XX, twice in an edit.
func (gemini) ExpandPath(dir, path string) []string {
	list := []string{path}
	if rest, ok := strings.CutPrefix(path, "@"); ok {
		first, _, _ := strings.Cut(rest, "/")
		if _, err := os.Stat(filepath.Join(dir, "@"+first)); err != nil || first == "" {
			list = append(list, strings.TrimLeft(rest, `/\`))
		}
	}
	for range 2 {
		if decoded, err := url.PathUnescape(list[len(list)-1]); err == nil && !strings.ContainsRune(decoded, 0) {
			list = append(list, decoded)
		}
	}
	return list
}

// ResolveCall settles which file an edit means. If a relative path names none, Gemini CLI
// searches all its folders for one that ends so. The returned call names each such file
// in dir, and the returned input has a full path, which prevents that search.
func (g gemini) ResolveCall(c protocol.Call, dir string) (_ protocol.Call, resolved json.RawMessage) {
	input, _ := rawjson.Parse([]byte(c.Input))
	if c.Kind != protocol.KindFile || c.Uses[0].Tool != "Edit" || filepath.IsAbs(c.Uses[0].Arg) || string(input["old_string"]) == `""` {
		return c, nil
	}
	exists := func(dir, path string) bool {
		_, err := os.Stat(filepath.Join(dir, path))
		return dir != "" && err == nil
	}
	path := c.Uses[0].Arg
	if forms := g.ExpandPath(dir, path); strings.HasPrefix(path, "@") && !exists(dir, path) {
		path = forms[1%len(forms)]
	}
	if exists(dir, path) {
		return c, nil
	}
	found := filesEndingIn(dir, path)
	// In plan mode the path means a plan, and no other would be accepted.
	if !exists(os.Getenv("GEMINI_PLANS_DIR"), path) {
		if path = filepath.Join(dir, path); len(found) == 1 {
			path = found[0]
		}
		resolved = c.InputWith("file_path", path)
		c.Input, c.Uses = string(resolved), []protocol.Use{{Tool: "Edit", Arg: path}}
	}
	for _, path := range found {
		if use := (protocol.Use{Tool: "Edit", Arg: path}); !slices.Contains(c.Uses, use) {
			c.Uses = append(slices.Clip(c.Uses), use)
		}
	}
	return c, resolved
}

// filesEndingIn searches the folders nearest to dir, and more than Gemini CLI's 50.
func filesEndingIn(dir, end string) (found []string) {
	const maxFolders = 500
	end = strings.ReplaceAll(end, `\`, "/")
	for i, queue := 0, []string{dir}; i < min(len(queue), maxFolders); i++ {
		entries, _ := os.ReadDir(queue[i])
		for _, entry := range entries {
			switch path := filepath.Join(queue[i], entry.Name()); {
			case entry.Type() == fs.ModeDir && entry.Name() != ".git" && entry.Name() != "node_modules":
				queue = append(queue, path)
			case entry.Type().IsRegular() && entry.Name() == filepath.Base(end) && strings.HasSuffix(filepath.ToSlash(path), end):
				found = append(found, path)
			}
		}
	}
	return found
}
