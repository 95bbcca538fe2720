package setting

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/spelling"
)

// Imported is what a JSON file's rules come to.
type Imported struct {
	Rules   Rules
	Skipped []string // each names a rule, and why it was left out

	anchor string // where Claude Code starts a pattern such as /src
}

// Import reads the allow, ask and deny lists in the text of a JSON file. Those
// at the top are in guardrun's own terms, and those under "permissions" in
// Claude Code's. Other keys are an agent's own, and pass unless they look like a
// misspelt list. Errors start with name, the file's path.
func Import(name string, data []byte) (Imported, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	var top json.RawMessage
	if err := json.Unmarshal(data, &top); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			name = fmt.Sprintf("%s:%d", name, 1+bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n")))
		}
		return Imported{}, fmt.Errorf("%s: it is not JSON in UTF-8: %w", name, err)
	}
	im := Imported{Rules: Rules{}, anchor: claudeAnchor(name)}
	if err := im.addObject(top, true); err != nil {
		return Imported{}, fmt.Errorf("%s: %w", name, err)
	}
	if len(im.Rules) == 0 {
		return Imported{}, fmt.Errorf(`%s has no "allow", "ask" or "deny" list, at the top or under "permissions"`, name)
	}
	return im, nil
}

// addObject goes key by key, so that a repeated list adds to the first.
func (im *Imported) addObject(object json.RawMessage, isTop bool) error {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if token, _ := decoder.Token(); token != json.Delim('{') {
		return errors.New(`expected an object such as {"deny": ["Bash(git push *)"]}`)
	}
	for decoder.More() {
		token, _ := decoder.Token() // the syntax has been checked
		var value json.RawMessage
		err := decoder.Decode(&value)
		key := fmt.Sprint(token)
		switch name, edits := spelling.Nearest(strings.TrimSpace(key), append(Lists(), "permissions")...); {
		case err != nil || edits > 1:
		case edits == 1:
			err = fmt.Errorf("unknown key %q; did you mean %s?", key, name)
		case name != "permissions":
			err = im.addList(name, value, isTop)
		case isTop:
			err = im.addObject(value, false)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (im *Imported) addList(name string, value json.RawMessage, isOwn bool) error {
	var texts []string
	if json.Unmarshal(value, &texts) != nil {
		return fmt.Errorf("%s must be a list of strings", name)
	}
	list := im.Rules[name]
	for _, text := range texts {
		t := translation{rules: []string{text}}
		switch given := splitRule(name, text); {
		case given.allowsAnyTool():
			t = skip("an allow rule must name its tool, or its MCP server")
		case !isOwn:
			t = given.fromClaude(im.anchor)
		}
		if t.skipped != "" {
			im.Skipped = append(im.Skipped, name+" "+text+": "+t.skipped)
		}
		for _, text := range t.rules {
			if err := checkRule(text); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			if !slices.Contains(list, text) {
				list = append(list, text)
			}
		}
	}
	im.Rules[name] = list
	return nil
}
