// Package setting reads and edits guardrun's settings files, and decides which
// of a project's values are in force.
package setting

import (
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/guardrun/guardrun/internal/base/bytesize"
	"github.com/guardrun/guardrun/internal/base/spelling"
	"github.com/guardrun/guardrun/internal/policy/hostpattern"
	"github.com/guardrun/guardrun/internal/policy/rule"
	"github.com/guardrun/guardrun/internal/setting/tomlfile"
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

// Key describes one setting: its key in a file, its option and its variable.
type Key struct {
	Name string // empty for an option that only says whose settings to load
	// Option is the flag without its dashes, if there is one. Its variable is
	// named after it.
	Option string
	Usage  string // of the option; the word in backquotes stands for the value
	// Inherited hands a given option on to a guardrun inside the sandbox, which
	// would otherwise take the difference for a call to tighten it.
	Inherited bool
	Kind      tomlfile.Kind
	Default   string
	Choices   []string // from the strictest
	IsPath    bool
	check     func(text string) error
	need      Need
	exempt    []string // values that need no more than Trust
	noFile    bool     // only an option or a variable sets it
	Grouped   bool     // it belongs to a table that repeats, such as [[grant]]
}

const (
	text   = tomlfile.String
	toggle = tomlfile.Bool
	list   = tomlfile.Strings
	number = tomlfile.Integer
)

var falseTrue = []string{"false", "true"}

// keys is in the order of guardrun config show and of --help.
var keys = [...]Key{
	{Name: "mode", Kind: text, Default: "default", need: Explicit,
		Choices: []string{"plan", "default", "acceptEdits", "auto", "reversible", "bypassPermissions"},
		Option:  "mode", Inherited: true, Usage: "what runs without a question: `MODE` is plan, default, acceptEdits, auto, reversible or bypass"},
	{Name: "workspace_mode", Kind: text, Default: "workspace-write", need: widerOnly,
		Choices: []string{"read-only", "workspace-write", "full-access"},
		Option:  "workspace-mode", Inherited: true, Usage: "what is writable: `MODE` is read-only, workspace-write or full-access"},
	{Kind: text, IsPath: true, noFile: true, Option: "project", Usage: "take `DIR` as the project, not the work tree around the current folder"},
	{Kind: text, noFile: true, Option: "session", Usage: "the `ID` of the session, for approvals and the audit trail; last is the latest"},
	{Kind: toggle, noFile: true, Option: "trust", Usage: "trust the project"},
	{Name: "auto_allow", Kind: list, Choices: []string{"git", "reads"}, need: Trust},
	{Name: "automagic", Kind: toggle, Default: "false", Choices: falseTrue, noFile: true,
		Option: "automagic", Usage: `answer every question with "approve once"`},
	// A model can type into a terminal of its own.
	{Name: "ask", Kind: text, Default: "auto", need: Explicit, exempt: []string{"never", "console"},
		Choices: []string{"never", "console", "auto", "terminal"},
		Option:  "ask", Usage: "who is asked: `WHO` is auto, terminal, console or never"},
	{Name: "shell", Kind: text, IsPath: true, need: Explicit,
		Option: "shell", Usage: "the `PATH` of the real shell"},
	{Name: "audit", Kind: toggle, Default: "true", Choices: falseTrue, need: Explicit, exempt: []string{"true"}},
	{Name: "audit_log", Kind: text, IsPath: true, need: Explicit},

	{Name: "rules.allow", Kind: list, check: checkRule, need: Trust},
	{Name: "rules.ask", Kind: list, check: checkRule},
	{Name: "rules.deny", Kind: list, check: checkRule},

	{Name: "sandbox.write", Kind: list, IsPath: true, need: Explicit,
		Option: "write", Usage: "make `DIR` writable too"},
	{Name: "sandbox.read", Kind: list, IsPath: true, need: Explicit,
		Option: "read", Usage: "let code read `PATH` in your home too"},
	{Name: "sandbox.caches", Kind: list, IsPath: true, need: Explicit},
	{Name: "sandbox.protect", Kind: list, IsPath: true},
	{Name: "sandbox.hide", Kind: list, IsPath: true},
	{Name: "sandbox.allow_git_hooks", Kind: toggle, Default: "false", Choices: falseTrue, need: widerOnly},
	{Name: "sandbox.git_hooks", Kind: list, check: checkHook, need: Explicit},
	{Name: "sandbox.git_config", Kind: list, check: checkGitSetting, need: Explicit},
	{Name: "sandbox.level", Kind: text, Default: "auto", Choices: []string{"supervised", "auto", "landlock"}, need: Explicit,
		Option: "level", Inherited: true, Usage: "the Linux sandbox: `LEVEL` is auto, supervised or landlock"},
	{Name: "sandbox.network", Kind: text, Default: "open", Choices: []string{"off", "local", "open"}, need: widerOnly,
		Option: "network", Inherited: true, Usage: "what can be reached: `MODE` is open, local or off"},
	{Name: "sandbox.allow_hosts", Kind: list, check: checkHost, need: Explicit,
		Option: "allow-host", Usage: "allow `HOST` and loopback, and no other host"},
	{Name: "sandbox.held_hosts", Kind: list, check: checkHost, need: Explicit},
	{Name: "sandbox.registry_settings", Kind: list, need: Explicit},
	{Name: "sandbox.unguarded", Kind: list, check: checkHelper, need: Explicit},
	{Name: "sandbox.keep_env", Kind: list, check: checkVariable, need: Explicit},
	// Losing a variable, such as DRY_RUN, can make a command do more.
	{Name: "sandbox.drop_env", Kind: list, check: checkVariable, need: Trust},

	{Name: "undo.enabled", Kind: toggle, Default: "true", Choices: []string{"true", "false"}, need: widerOnly},
	// The store is shared, so a lower limit would cost other projects their entries.
	{Name: "undo.max_size", Kind: text, Default: "5GiB", check: checkSize, need: Explicit},
	{Name: "undo.max_copy", Kind: text, Default: "512MiB", check: checkSize, need: Explicit},
	{Name: "undo.max_days", Kind: number, Default: "14", check: checkDays, need: Explicit},

	// A project could otherwise lift the user's limit.
	{Name: "limits.memory", Kind: text, check: checkMemory, need: Explicit},
	{Name: "limits.processes", Kind: number, check: checkCount, need: Explicit},
	{Name: "limits.timeout", Kind: text, check: checkTimeout, need: Explicit,
		Option: "timeout", Usage: "end the command and its children after `TIME`, such as 90s or 10m, with status 124"},

	{Name: "grant.match", Kind: text, check: checkMatch, need: Explicit, Grouped: true},
	{Name: "grant.read", Kind: list, IsPath: true, need: Explicit, Grouped: true},
	{Name: "grant.write", Kind: list, IsPath: true, need: Explicit, Grouped: true},
	{Name: "grant.env", Kind: list, check: checkVariable, need: Explicit, Grouped: true},
	{Name: "grant.sockets", Kind: list, IsPath: true, need: Explicit, Grouped: true},
	{Name: "grant.hosts", Kind: list, check: checkHost, need: Explicit, Grouped: true},

	{Name: "program.name", Kind: text, check: checkProgram, need: Explicit, Grouped: true},
	{Name: "program.subcommands", Kind: list, check: checkProgram, need: Explicit, Grouped: true},
	{Name: "program.class", Kind: text, Choices: []string{"risky", "unknown", "routine", "edit", "read", "neutral"}, need: Explicit, Grouped: true},
	{Name: "program.operands", Kind: text, Choices: []string{"delete", "write", "modify", "run", "read", "none"}, need: Explicit, Grouped: true},
	{Name: "program.network", Kind: toggle, Choices: falseTrue, need: Explicit, Grouped: true},
	{Name: "program.values", Kind: list, check: checkOption, need: Explicit, Grouped: true},
	{Name: "program.reads", Kind: list, check: checkOption, need: Explicit, Grouped: true},
	{Name: "program.writes", Kind: list, check: checkOption, need: Explicit, Grouped: true},
	{Name: "program.chdir", Kind: list, check: checkOption, need: Explicit, Grouped: true},
	{Name: "program.runs", Kind: list, check: checkOption, need: Explicit, Grouped: true},
	{Name: "program.risky", Kind: list, check: checkOption, need: Explicit, Grouped: true},
	{Name: "program.tree", Kind: list, check: checkOption, need: Explicit, Grouped: true},
}

// Keys lists the settings that have a Name. They must not be changed.
func Keys() iter.Seq[*Key] { return rows(func(k *Key) bool { return k.Name != "" }) }

// Options lists the settings that have an Option. They must not be changed.
func Options() iter.Seq[*Key] { return rows(func(k *Key) bool { return k.Option != "" }) }

func rows(wanted func(*Key) bool) iter.Seq[*Key] {
	return func(yield func(*Key) bool) {
		for i := range keys {
			if wanted(&keys[i]) && !yield(&keys[i]) {
				return
			}
		}
	}
}

// Lookup returns the key of that name in any letter case, or nil.
func Lookup(name string) *Key {
	for key := range Keys() {
		if strings.EqualFold(key.Name, name) {
			return key
		}
	}
	return nil
}

// IsList reports whether the key's values add up.
func (k *Key) IsList() bool { return k.Kind == list || k.Grouped }

// IsToggle reports whether the key is true or false.
func (k *Key) IsToggle() bool { return k.Kind == toggle }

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
	if tool, _, _ := strings.Cut(value, "("); !strings.EqualFold(strings.TrimSpace(tool), "Bash") && !rule.IsHelper(value) {
		return fmt.Errorf("%.80q is not a rule for commands, such as Bash(gh *)", value)
	}
	return checkRule(value)
}

func checkHelper(value string) error {
	if !rule.IsHelper(value) {
		return fmt.Errorf("%.80q names no hook or MCP server, as Server(playwright) and Hook(notify-send *) do", value)
	}
	return checkRule(value)
}

func checkProgram(value string) error {
	if value == "" || value[0] == '-' || strings.ContainsAny(value, "/\\* \t\r\n") {
		return fmt.Errorf("%.80q is not one plain word, without a folder or a dash before it", value)
	}
	return nil
}

func checkOption(value string) error {
	if len(value) < 2 || value == "--" || value[0] != '-' || value[1] != '-' && len(value) > 2 || strings.ContainsAny(value, "= \t\r\n") {
		return fmt.Errorf("%.80q is not one option, such as -o or --output", value)
	}
	return nil
}

func checkHost(value string) error {
	if port, err := strconv.ParseUint(strings.TrimPrefix(value, ":"), 10, 16); err == nil {
		return fmt.Errorf("%.80q is only a port; name its host too, as in localhost:%d", value, port)
	}
	_, err := hostpattern.Parse(value)
	return err
}

func checkHook(value string) error {
	name := value[strings.LastIndexByte(value, '/')+1:]
	top, _, _ := strings.Cut(strings.ToLower(value), "/")
	nested := (top == "modules" || top == "worktrees") && strings.Contains(value, "/hooks/")
	if name == "" || strings.ContainsAny(name, "*, \t\r\n\x00") || name[0] != '.' && strings.Contains(name, ".") || name != value && !nested {
		return fmt.Errorf("%.80q is not the name of one hook, such as pre-commit", value)
	}
	return nil
}

func checkGitSetting(value string) error {
	key, _, ok := strings.Cut(value, "=")
	section, rest, _ := strings.Cut(key, ".")
	if !ok || section == "" || rest == "" || strings.ContainsFunc(section, unicode.IsSpace) || key != strings.TrimSpace(key) {
		return fmt.Errorf("%.80q is not a key of git with its value, such as core.hooksPath=.husky/_", value)
	}
	return nil
}

func checkSize(value string) error {
	_, err := bytesize.Parse(value)
	return err
}

func checkDays(value string) error {
	if days, err := strconv.Atoi(value); err != nil || days < 1 {
		return fmt.Errorf("%.80s is not a number of days, from 1 up", value)
	}
	return nil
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
