package setting

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/guardrun/guardrun/internal/spelling"
)

// ParseJSON returns the allow, ask and deny lists of a JSON object, from its
// top and from under "permissions". Other keys are an agent's own, and pass
// unless they look like a misspelt list. Errors start with name.
func ParseJSON(name string, data []byte) (Rules, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	var top json.RawMessage
	if err := json.Unmarshal(data, &top); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			name = fmt.Sprintf("%s:%d", name, 1+bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n")))
		}
		return nil, fmt.Errorf("%s: it is not JSON in UTF-8: %w", name, err)
	}
	rules := Rules{}
	if err := rules.addObject(top, true); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(rules) == 0 {
		return nil, fmt.Errorf(`%s has no "allow", "ask" or "deny" list, at the top or under "permissions"`, name)
	}
	return rules, nil
}

// addObject goes key by key, so that a repeated list adds to the first.
func (r Rules) addObject(object json.RawMessage, isTop bool) error {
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
			err = r.addList(name, value)
		case isTop:
			err = r.addObject(value, false)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r Rules) addList(name string, value json.RawMessage) error {
	var texts []string
	if json.Unmarshal(value, &texts) != nil {
		return fmt.Errorf("%s must be a list of strings", name)
	}
	for _, text := range texts {
		if err := checkRule(text); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	r[name] = append(r[name], texts...)
	return nil
}
