package setting

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/internal/base/quote"
)

// Given holds guardrun's options as they were typed, by Key.Option. An empty
// value was not given.
type Given map[string][]string

// LookupOption returns the key that has the option, or nil.
func LookupOption(option string) *Key {
	for key := range Options() {
		if key.Option == option {
			return key
		}
	}
	return nil
}

// VariableOf returns the name of an option's variable.
func VariableOf(option string) string {
	return "GUARDRUN_" + strings.ToUpper(strings.ReplaceAll(option, "-", "_"))
}

// ProgramFor returns the shell words that start guardrun for a project, from any folder.
func ProgramFor(project string) string {
	return VariableOf("project") + "=" + quote.Word(project) + " guardrun"
}

// CutOptions reads the options at the start of args, and returns the rest.
func CutOptions(args []string) (Given, []string, error) {
	given := Given{}
	for len(args) > 0 && strings.HasPrefix(args[0], "--") {
		name, value, attached := strings.Cut(args[0][2:], "=")
		key := LookupOption(name)
		if key == nil {
			break
		}
		args = args[1:]
		switch {
		case attached:
		case key.IsToggle():
			value = "true"
		case len(args) > 0:
			value, args = args[0], args[1:]
		}
		if value == "" {
			return nil, nil, fmt.Errorf("--%s needs a value", name)
		}
		if key.IsToggle() {
			on, err := parseToggle("--"+name, value)
			if err != nil {
				return nil, nil, err
			}
			value = strconv.FormatBool(on)
		}
		given.Add(key, value)
	}
	return given, args, nil
}

func parseToggle(origin, value string) (bool, error) {
	on, err := strconv.ParseBool(value)
	if err != nil {
		return false, fmt.Errorf("%s takes true or false, not %q", origin, value)
	}
	return on, nil
}

// Add takes in one use of an option. A list grows, and any other value is replaced.
func (g Given) Add(key *Key, values ...string) {
	if key.IsList() {
		values = append(g[key.Option], values...)
	}
	g[key.Option] = values
}

// With returns a copy of g in which the option has that value.
func (g Given) With(option, value string) Given {
	changed := Given{}
	maps.Copy(changed, g)
	changed[option] = []string{value}
	return changed
}

// Typed returns what was given for an option that is no list.
func (g Given) Typed(option string) string { return cmp.Or(g[option]...) }

// Text returns what was given for an option that is no list, else its variable.
func (g Given) Text(option string) string {
	return cmp.Or(g.Typed(option), os.Getenv(VariableOf(option)))
}

// Toggle is Text for an option that is true or false.
func (g Given) Toggle(option string) (bool, error) {
	return parseToggle(VariableOf(option), cmp.Or(g.Text(option), "false"))
}

// Values returns what the variables and the options say. A relative path in a
// variable starts from the project, as the current folder is an agent's to change.
func (g Given) Values(project string) (variables, options []Value, err error) {
	for key := range Options() {
		if key.Name == "" {
			continue
		}
		like := Value{Key: key, Scope: Variable, Origin: VariableOf(key.Option)}
		if variables, err = appendGiven(variables, like, splitVariable(key, os.Getenv(like.Origin)), project); err != nil {
			return nil, nil, err
		}
		like.Scope, like.Origin = Option, "--"+key.Option
		if options, err = appendGiven(options, like, g[key.Option], "."); err != nil {
			return nil, nil, err
		}
	}
	return variables, options, nil
}

func splitVariable(key *Key, text string) []string {
	switch {
	case text == "":
		return nil
	case key.IsList() && key.IsPath:
		return filepath.SplitList(text)
	case key.IsList():
		return strings.Fields(strings.ReplaceAll(text, ",", " "))
	case key.IsToggle():
		if on, err := strconv.ParseBool(text); err == nil {
			text = strconv.FormatBool(on)
		}
	}
	return []string{text}
}

func appendGiven(values []Value, v Value, given []string, dir string) ([]Value, error) {
	for _, text := range given {
		if text == "" {
			continue
		}
		var err error
		if v.Key.IsPath {
			v.Text, err = absolute(v.Key, text, dir)
		} else {
			v.Text, err = v.Key.Normalize(text)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", v.Origin, err)
		}
		values = append(values, v)
	}
	return values, nil
}

func absolute(key *Key, text, dir string) (string, error) {
	if dir == "." {
		dir, _ = os.Getwd() // if it is gone, only relative paths fail
	}
	path, ok := Absolute(key, text, dir)
	if !ok {
		return "", fmt.Errorf("there is no folder for %q to start from; give an absolute path", text)
	}
	return path, nil
}
