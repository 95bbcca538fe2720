package agent

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/quote"
)

// hookSeconds is how long an agent waits for the hook before it goes ahead
// without. It is far longer than the hook waits for a person.
const hookSeconds = 24 * 60 * 60

// wireClaude names the shell in a settings file too, because the variables of a
// project's settings override the environment.
func wireClaude(l *Launch) error {
	env := map[string]string{
		"CLAUDE_CODE_SHELL":                          l.Folder.Shell(),
		"CLAUDE_CODE_DISABLE_IN_PROCESS_SHELL_READS": "1",
		// Sessions that are sent to the background run under a shared daemon.
		"CLAUDE_CODE_DISABLE_AGENT_VIEW": "1",
	}
	for _, name := range claudeHookSwitches {
		env[name] = "0"
	}
	for name, value := range env {
		l.setenv(name, value)
	}
	l.tidyLibraryPath()

	given, err := takeClaudeSettings(l)
	if err != nil {
		return fmt.Errorf("claude's --settings: %w", err)
	}
	handler := json.RawMessage(fmt.Sprintf(
		`[{"hooks":[{"type":"command","command":%s,"timeout":%d}]}]`, encode(l.hookLine(Claude)), hookSeconds))
	// The other events decide nothing, and status 2 would hold up the session.
	tidy := json.RawMessage(fmt.Sprintf(
		`[{"hooks":[{"type":"command","command":%s}]}]`, encode(quote.Word(l.Folder.Program())+" hook claude")))
	ours := object{
		"disableAllHooks": json.RawMessage("false"),
		"env":             encode(env),
		"hooks": encode(object{
			eventStart: tidy, eventBefore: handler, eventRan: tidy, eventFailed: tidy, eventAfter: tidy, eventPrompt: tidy, eventEnd: tidy,
		}),
	}
	const name = "claude-settings.json"
	l.Args = append([]string{"--settings", filepath.Join(string(l.Folder), name)}, l.Args...)
	return l.Folder.write(name, merge(encode(given), encode(ours)))
}

// takeClaudeSettings removes each --settings from the arguments, and returns
// those of the last, which is the only one that Claude Code would read.
func takeClaudeSettings(l *Launch) (object, error) {
	var values []string
	for i := l.option("--settings"); i >= 0; i = l.option("--settings") {
		_, value, joined := strings.Cut(l.Args[i], "=")
		end := i + 1
		if !joined && end < len(l.Args) {
			value, end = l.Args[end], end+1
		}
		values = append(values, value)
		l.Args = slices.Concat(l.Args[:i], l.Args[end:])
	}
	if len(values) == 0 {
		return object{}, nil
	}
	if strings.HasPrefix(strings.TrimSpace(values[0]), "{") {
		return parseObject([]byte(values[0]))
	}
	text, err := os.ReadFile(values[0])
	if err != nil {
		return nil, err
	}
	return parseObject(text)
}

// tidyLibraryPath drops the entries of LD_LIBRARY_PATH that are not absolute.
// Claude Code would do so ahead of every command, and the gate asks about a line
// that assigns to that variable.
func (l *Launch) tidyLibraryPath() {
	const name = "LD_LIBRARY_PATH"
	if dirs := filepath.SplitList(l.getenv(name)); len(dirs) > 0 {
		l.setenv(name, strings.Join(slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) }), ":"))
	}
}
