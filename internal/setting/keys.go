// Package setting reads and edits guardrun's settings files, and decides which
// of a project's values are in force.
package setting

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/hostpattern"
	"github.com/guardrun/guardrun/internal/rule"
	"github.com/guardrun/guardrun/internal/spelling"
	"github.com/guardrun/guardrun/internal/tomlfile"
)

// Need is the trust that a project's value needs to be in force.
type Need int

// The needs, from the least.
const (
	Nothing   Need = iota // it only tightens
	Trust                 // any trust
	Explicit              // guardrun trust
	widerOnly             // Explicit if it is wider than the value below it, else Nothing
)

// Key describes one setting.
type Key struct {
	Name    string
	Kind    tomlfile.Kind
	Default string
	Choices []string // from the strictest
	IsPath  bool
	check   func(text string) error
	need    Need
	exempt  []string // values that need no more than Trust
	noFile  bool     // only an option or a variable sets it
	InGrant bool
}

const (
	text   = tomlfile.String
	toggle = tomlfile.Bool
	list   = tomlfile.Strings
)

var falseTrue = []string{"false", "true"}

// keys is in the order of guardrun config show.
var keys = [...]Key{
	{Name: "mode", Kind: text, Default: "default", need: Explicit,
		Choices: []string{"plan", "default", "acceptEdits", "auto", "bypassPermissions"}},
	{Name: "workspace_mode", Kind: text, Default: "workspace-write", need: widerOnly,
		Choices: []string{"read-only", "workspace-write", "full-access"}},
	{Name: "auto_allow", Kind: list, Choices: []string{"git", "reads"}, need: Trust},
	{Name: "automagic", Kind: toggle, Default: "false", Choices: falseTrue, noFile: true},
	// A model can type into a terminal of its own.
	{Name: "ask", Kind: text, Default: "auto", need: Explicit, exempt: []string{"never", "console"},
		Choices: []string{"never", "console", "auto", "terminal"}},
	{Name: "shell", Kind: text, IsPath: true, need: Explicit},
	{Name: "audit", Kind: toggle, Default: "true", Choices: falseTrue, need: Explicit, exempt: []string{"true"}},
	{Name: "audit_log", Kind: text, IsPath: true, need: Explicit},

	{Name: "rules.allow", Kind: list, check: checkRule, need: Trust},
	{Name: "rules.ask", Kind: list, check: checkRule},
	{Name: "rules.deny", Kind: list, check: checkRule},

	{Name: "sandbox.write", Kind: list, IsPath: true, need: Explicit},
	{Name: "sandbox.protect", Kind: list, IsPath: true},
	{Name: "sandbox.hide", Kind: list, IsPath: true},
	{Name: "sandbox.allow_git_hooks", Kind: toggle, Default: "false", Choices: falseTrue, need: widerOnly},
	{Name: "sandbox.level", Kind: text, Default: "auto", Choices: []string{"supervised", "auto", "landlock"}, need: Explicit},
	{Name: "sandbox.network", Kind: text, Default: "open", Choices: []string{"off", "local", "open"}, need: widerOnly},
	{Name: "sandbox.allow_hosts", Kind: list, check: checkHost, need: Explicit},
	{Name: "sandbox.keep_env", Kind: list, check: checkVariable, need: Explicit},
	// Losing a variable, such as DRY_RUN, can make a command do more.
	{Name: "sandbox.drop_env", Kind: list, check: checkVariable, need: Trust},

	{Name: "grant.match", Kind: text, check: checkMatch, need: Explicit, InGrant: true},
	{Name: "grant.read", Kind: list, IsPath: true, need: Explicit, InGrant: true},
	{Name: "grant.write", Kind: list, IsPath: true, need: Explicit, InGrant: true},
	{Name: "grant.env", Kind: list, check: checkVariable, need: Explicit, InGrant: true},
	{Name: "grant.sockets", Kind: list, IsPath: true, need: Explicit, InGrant: true},
	{Name: "grant.hosts", Kind: list, check: checkHost, need: Explicit, InGrant: true},
}

// Keys lists the settings. They must not be changed.
func Keys() []Key { return keys[:] }

// Lookup returns the key of that name in any letter case, or nil.
func Lookup(name string) *Key {
	for i := range keys {
		if strings.EqualFold(keys[i].Name, name) {
			return &keys[i]
		}
	}
	return nil
}

// IsList reports whether the key's values add up.
func (k *Key) IsList() bool { return k.Kind == list || k.InGrant }

// Normalize checks a value, and returns it in its usual spelling.
func (k *Key) Normalize(value string) (string, error) {
	if k.Choices != nil {
		return k.choose(value)
	}
	if k.check != nil {
		return value, k.check(value)
	}
	return value, nil
}

var aliases = [...][2]string{{"bypass", "bypassPermissions"}, {"manual", "default"}}

func (k *Key) choose(value string) (string, error) {
	if slices.Contains(k.Choices, value) {
		return value, nil
	}
	spellings := slices.Clone(k.Choices)
	for _, alias := range aliases {
		if slices.Contains(k.Choices, alias[1]) {
			if fold(value) == alias[0] {
				return alias[1], nil
			}
			spellings = append(spellings, alias[0])
		}
	}
	if i := slices.IndexFunc(k.Choices, func(choice string) bool { return fold(choice) == fold(value) }); i >= 0 {
		return k.Choices[i], nil
	}
	nearest, _ := spelling.Nearest(value, spellings...)
	return "", fmt.Errorf("%.80q is not one of %s; did you mean %q?", value, strings.Join(k.Choices, ", "), nearest)
}

func fold(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(name), "-", ""), "_", ""))
}

func checkRule(value string) error {
	_, err := rule.Parse(value)
	return err
}

func checkMatch(value string) error {
	if tool, _, _ := strings.Cut(value, "("); !strings.EqualFold(strings.TrimSpace(tool), "Bash") {
		return fmt.Errorf("%.80q is not a rule for commands, such as Bash(gh *)", value)
	}
	return checkRule(value)
}

func checkHost(value string) error {
	_, err := hostpattern.Parse(value)
	return err
}

func checkVariable(value string) error {
	if _, err := filepath.Match(value, ""); err != nil || value == "" || strings.ContainsAny(value, "=$, \t\r\n\x00") {
		return fmt.Errorf("%.80q is not the name of a variable", value)
	}
	return nil
}

// checkPath refuses what would be taken literally though it was meant otherwise.
func checkPath(key *Key, value string) error {
	switch {
	case value == "" && !key.IsList():
	case value == "" || strings.ContainsRune(value, 0):
		return errors.New("the path is empty or holds a NUL byte")
	case value != strings.TrimSpace(value):
		return fmt.Errorf("%.200q starts or ends with a blank; if that is meant, put ./ before it or / after it", value)
	case value[0] == '$' || value[0] == '~' && !inHome(value):
		return fmt.Errorf("%.200q: only ~/ is expanded; start a name of that spelling with ./", value)
	case strings.Contains(value, "*"):
		return fmt.Errorf("%.200q: this takes a file or folder; patterns belong in Read(...) and Write(...) rules", value)
	}
	return nil
}
