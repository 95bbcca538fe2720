package agent

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/quote"
)

// hookSeconds is how long an agent waits for the hook before it goes ahead
// without. It is far longer than the hook waits for a person.
const hookSeconds = 24 * 60 * 60

// hookLine returns the shell line that runs an agent's hook. Only status 2 blocks
// a call, so the line turns every failure into that, a missing or killed guardrun too.
func (l *Launch) hookLine() string {
	return quote.Word(l.Folder.Program()) + " hook " + l.Agent.Profile().Name + " || exit 2"
}
func (l *Launch) toolsUnguarded(cause, remedy string) error {
	return hint.Wrap(fmt.Errorf("%s, so %s's tools would go around guardrun", cause, l.Agent.Profile().Name), remedy)
}

// WriteAnswer sends the hook's answer. A question is an error where no dialog would
// show it, because the agent would then run the call or hang.
func WriteAnswer(a Adapter, event protocol.Event, answer protocol.Answer, output io.Writer) error {
	if answer.Behavior == config.Ask && event.Phase != protocol.Asking && !a.HasDialog() {
		return errors.New(a.Profile().Name + " cannot be given a question")
	}
	return a.Reply(event, answer).Print(output)
}

// rerouted returns the line that runs command through guardrun, given as the words
// before -c. It starts with a quoted word, so that PowerShell, which the model may
// name and which quotes differently, runs none of it.
func rerouted(guardrun []string, command string) string {
	var words []string
	for _, word := range slices.Concat(guardrun, []string{"-c", command}) {
		words = append(words, quote.Word(word))
	}
	return strings.Join(words, " ")
}

// CandidatePaths returns the absolute paths that an agent in dir may take a path
// for. Any agent may expand ~, and drop .. before or after it follows a link.
func CandidatePaths(a Adapter, dir, path string) (all []string) {
	add := func(path string) {
		if !filepath.IsAbs(path) {
			path = dir + string(filepath.Separator) + path
		}
		for _, path := range []string{filepath.Clean(path), path} {
			if !slices.Contains(all, path) {
				all = append(all, path)
			}
		}
	}
	for _, path := range a.ExpandPath(dir, path) {
		if path == "~" || strings.HasPrefix(path, "~/") {
			add(home.Dir() + path[1:])
		}
		add(path)
	}
	return all
}

func fromFileURL(path string) string {
	if address, err := url.Parse(path); err == nil && strings.HasPrefix(path, "file://") {
		return address.Path
	}
	return path
}

// unquoted returns the JSON object that a JSON string holds, or else the value.
func unquoted(value json.RawMessage) json.RawMessage {
	var text string
	if json.Unmarshal(value, &text) == nil && strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return value
}

// sharedPlugin calls the hook from an agent that has plugins in place of hooks.
//
//go:embed plugin/hook.js
var sharedPlugin string

// writePlugin writes a JavaScript package with the agent's own part of the plugin,
// and returns its folder.
func (l *Launch) writePlugin(own string) (dir string, err error) {
	text := fmt.Sprintf("const program = %s, agent = %s;\n%s%s", rawjson.Of(l.Folder.Program()), rawjson.Of(l.Agent.Profile().Name), sharedPlugin, own)
	return l.Folder.Path("guardrun-plugin"), errors.Join(
		l.Folder.Write("guardrun-plugin/package.json", []byte(`{"name":"guardrun","type":"module","main":"index.js"}`)),
		l.Folder.Write("guardrun-plugin/index.js", []byte(text)))
}
