package config

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/state/trust"
)

const everyKey = `version = "1"
mode = "Accept_Edits"
workspace_mode = "full-access"
auto_allow = ["git"]
ask = "terminal"
shell = "zsh"
audit = false
audit_log = "~/log"
[rules]
allow = ["Bash(a)"]
ask = ["Bash(b)"]
deny = ["Write(c)"]
[sandbox]
write = ["~"]
protect = ["golden/"]
hide = ["../private"]
allow_git_hooks = true
level = "landlock"
network = "local"
allow_hosts = ["*.example.com:443"]
keep_env = ["KEEP"]
drop_env = ["DROP_*"]
[undo]
enabled = false
max_size = "2 GB"
max_copy = "1mib"
max_days = 1_0

[[grant]]
read = ["~/r"]
match = "Bash(d *)"
write = ["w"]
env = ["E"]
sockets = ["~/s"]
hosts = ["example.com"]
[[grant]]
match = "Bash(f)"`

func (f fixture) everySetting(file string) Settings {
	in := func(name string) []string { return []string{filepath.Join(f.home, name)} }
	return Settings{
		Mode: ModeAcceptEdits, Workspace: WorkspaceFull, AutoGit: true, Ask: AskTerminal, Shell: "zsh", AuditLog: in("log")[0],
		Rules: []Rule{{Behavior: Allow, Text: "Bash(a)", File: file}, {Behavior: Ask, Text: "Bash(b)", File: file}, {Behavior: Deny, Text: "Write(c)", File: file}},
		Write: in(""), Protect: in("project/golden"), Hide: in("private"), AllowGitHooks: true, Level: LevelLandlock,
		Network: NetworkLocal, AllowHosts: []string{"*.example.com:443"}, KeepEnv: []string{"KEEP"}, DropEnv: []string{"DROP_*"},
		UndoMaxSize: 2e9, UndoMaxCopy: 1 << 20, UndoMaxDays: 10,
		Grants: []Grant{
			{Match: "Bash(d *)", Read: in("r"), Write: in("project/w"), Env: []string{"E"}, Sockets: in("s"), Hosts: []string{"example.com"}},
			{Match: "Bash(f)"},
		},
	}
}

func (f fixture) loads(want Settings) {
	f.Helper()
	if diff := cmp.Diff(want, f.load()); diff != "" {
		f.Error(diff)
	}
}

func TestDefaultsStoreNothing(t *testing.T) {
	f := newFixture(t)
	f.loads(defaultSettings())
	if made, _ := filepath.Glob(filepath.Join(f.home, "*", "*")); len(made) > 0 {
		t.Errorf("Load made %v", made)
	}
}

func TestEveryKeyHoweverSaved(t *testing.T) {
	f := newFixture(t)
	for _, text := range []string{
		everyKey,
		"\ufeff" + strings.ReplaceAll(everyKey, "\n", "\r\n") + "\r",
		regexp.MustCompile(`(?m)^[\[\w]+`).ReplaceAllStringFunc(everyKey, strings.ToUpper),
	} {
		f.write(f.user, text)
		f.loads(f.everySetting(f.user))
	}
}

func TestTemplate(t *testing.T) {
	f := newFixture(t)
	f.write(f.user, setting.Template)
	f.loads(defaultSettings())
	f.write(f.user, regexp.MustCompile(`(?m)^#(\S)`).ReplaceAllString(setting.Template, "$1"))
	if s := f.load(); s.Mode != ModeReversible || len(s.Programs) != 1 || len(s.Rules) != 4 || len(s.Grants) != 1 {
		t.Errorf("the examples give %+v", s)
	}
	values, err := Explain(f.Sources)
	f.must(err)
	for key := range setting.Keys() {
		inFile := func(v Value) bool { return v.Key == key.Name && strings.HasPrefix(v.Origin, f.user) }
		// automagic has no key in a file, and allow_hosts overrides the network.
		if key.Name != "automagic" && key.Name != "sandbox.network" && !slices.ContainsFunc(values, inFile) {
			t.Errorf("the template lacks %s", key.Name)
		}
	}
}

func TestBadFiles(t *testing.T) {
	f := newFixture(t)
	for text, want := range map[string]string{
		"[rules]\ndenny = []":                      `:2: unknown key "rules.denny"; did you mean deny?`,
		"deny = []":                                `:1: unknown key "deny"; did you mean deny under [rules]?`,
		"[sandbox]\nmode = 'auto'":                 `:2: unknown key "sandbox.mode"; did you mean mode at the top`,
		"[[grant]]\nmatch = 'Bash'\nhide = []":     `:3: unknown key "grant.hide"; did you mean hide under [sandbox]?`,
		"\n[rule]":                                 `:2: unknown table "rule"; did you mean [rules]?`,
		"'rules.deny' = []":                        `:1: unknown key`,
		"automagic = true":                         `:1: unknown key`,
		"[[rules]]":                                `:1: rules is a table`,
		"[grant]":                                  `:1: a grant starts with`,
		"grant.match = 'Bash'":                     `:1: a grant starts with`,
		"[[grant]]\nenv = ['A']\n[rules]":          `:1: this grant lacks a match`,
		"[[grant]]\nmatch = 'gh'":                  `:2: grant.match: "gh" is not a rule for commands`,
		"[rules]\ndeny = ['A']\ndeny = []":         `:3: `,
		"[rules]\ndeny = ['A']\nDeny = []":         `:3: rules.deny is already set on line 2`,
		"[rules]\ndeny = 'A'":                      `:2: rules.deny must be a list of strings`,
		"[rules]\ndeny = [['A']]":                  `:2: rules.deny must be a list of strings`,
		"[rules]\ndeny = [\n'A',\n'git push',\n]":  `:4: rules.deny: bad rule "git push"`,
		"ask = ['Bash']":                           `:1: ask must be a string in quotes; or did you mean ask under [rules]?`,
		"audit = 'false'":                          `:1: audit must be true or false`,
		"mode = 'bypas'":                           `did you mean "bypass"?`,
		"mode = ''":                                `:1: mode: "" is not one of`,
		"auto_allow = ['read']":                    `did you mean "reads"?`,
		"\n\nmode = auto":                          `:3: `,
		"version = '2'":                            `:1: this guardrun reads only version = "1"`,
		"sandbox.hide = ['$HOME/a']":               `only ~/ is expanded`,
		"sandbox.protect = ['*.pem']":              `patterns belong in`,
		"sandbox.write = ['']":                     `the path is empty`,
		"sandbox.keep_env = ['A=b']":               `not the name of a variable`,
		"sandbox.allow_hosts = ['http://a.test/']": `:1: sandbox.allow_hosts: `,
		"audit_log = 'log'":                        `start it with / or ~/`,
	} {
		f.write(f.user, text)
		f.fails(want)
		f.fails(f.user + ":")
	}
}

// Each of these could mean nothing, or something that nobody wants.
func TestBadValues(t *testing.T) {
	const program = "[[program]]\nname = 'a'\nclass = 'read'\n"
	f := newFixture(t)
	for text, want := range map[string]string{
		"undo.max_size = '5'":                                  `:1: undo.max_size: "5" is not a size with a unit`,
		"undo.max_copy = '1,5 GB'":                             `is not a size`,
		"undo.max_days = 0":                                    `from 1 up`,
		"sandbox.held_hosts = ['5432']":                        `as in localhost:5432`,
		"sandbox.held_hosts = [':5432']":                       `as in localhost:5432`,
		"sandbox.git_hooks = ['pre-commit, pre-push']":         `not the name of one hook`,
		"sandbox.git_hooks = ['pre-commit ']":                  `not the name of one hook`,
		"sandbox.git_hooks = ['./.git/hooks/pre-commit']":      `not the name of one hook`,
		"sandbox.git_hooks = ['/app/.git/hooks/pre-commit']":   `not the name of one hook`,
		"sandbox.git_config = [' core.hooksPath=x']":           `not a key of git`,
		"sandbox.git_config = ['core.hooksPath\t=x']":          `not a key of git`,
		"sandbox.git_config = ['git config core.hooksPath=x']": `not a key of git`,
		"sandbox.git_config = ['.=']":                          `not a key of git`,
		"sandbox.writes = []":                                  `did you mean write?`,
		"[[grant]]\nmatch = 'Bash(a)'\nreads = []":             `did you mean read?`,
		program + "write = []":                                 `did you mean writes?`,
		program + "writes = ['--']":                            `:4: program.writes: "--" is not one option`,
		program + "subcommands = ['--check']":                  `:4: program.subcommands: "--check" is not one plain word`,
	} {
		f.write(f.user, text)
		f.fails(want)
	}
}

func TestPrecedence(t *testing.T) {
	f := newFixture(t)
	for i, step := range []struct {
		set  func(mode string)
		mode Mode
	}{
		{func(mode string) { f.write(f.user, "mode = '"+mode+"'") }, ModeAuto},
		{func(mode string) { f.write(f.shared, "mode = '"+mode+"'"); f.trust() }, ModeBypass},
		{func(mode string) { f.write(f.local, "mode = '"+mode+"'"); f.trust() }, ModeAcceptEdits},
		{func(mode string) { t.Setenv("GUARDRUN_MODE", mode) }, ModeDefault},
		{func(mode string) { f.must(setting.SetMode(f.Session, mode)) }, ModePlan},
		{func(mode string) { f.Options.Mode = mode }, ModeAuto},
	} {
		if step.set(string(step.mode)); f.load().Mode != step.mode {
			t.Errorf("step %d: got %s, want %s", i, f.load().Mode, step.mode)
		}
	}
	if f.Options.Mode, f.Session = "", "two"; f.load().Mode != ModeDefault {
		t.Error("one session's mode reached another")
	}
}

func TestOptionsAndVariables(t *testing.T) {
	f := newFixture(t)
	t.Chdir(f.home)
	f.write(f.user, "sandbox.write = ['~/a']")
	t.Setenv("GUARDRUN_WRITE", "b"+string(os.PathListSeparator)+"~/c")
	t.Setenv("GUARDRUN_ALLOW_HOST", "a.example.com, b.example.com:80")
	t.Setenv("GUARDRUN_AUTOMAGIC", "1")
	f.Options = Options{Mode: "BYPASS", ByName: map[string][]string{"write": {"d"}}}
	want := defaultSettings()
	want.Mode, want.Automagic, want.Network, want.AllowHosts = ModeBypass, true, NetworkLocal, []string{"a.example.com", "b.example.com:80"}
	for _, name := range []string{"a", "project/b", "c", "d"} {
		want.Write = append(want.Write, filepath.Join(f.home, name))
	}
	f.loads(want)

	f.Options.ByName["network"], f.Options.ByName["automagic"] = []string{"off"}, []string{"false"}
	want.Network, want.Automagic = NetworkOff, false
	f.loads(want)

	f.Options.Mode, f.Options.ByName["network"], f.Options.ByName["workspace-mode"] = "plan", []string{"open"}, []string{"full-access"}
	want.Mode, want.Workspace = ModePlan, WorkspaceReadOnly
	f.loads(want)

	f.Options.ByName["level"] = []string{"landlok"}
	f.fails(`--level: "landlok" is not one of`)
	t.Setenv("GUARDRUN_AUTOMAGIC", "maybe")
	f.fails(`GUARDRUN_AUTOMAGIC: "maybe"`)
}

func TestEmptyAutoAllow(t *testing.T) {
	f := newFixture(t)
	f.write(f.user, "auto_allow = []")
	if s := f.load(); s.AutoGit || s.AutoReads {
		t.Errorf("got %+v", s)
	}
}

func TestNoProject(t *testing.T) {
	f := newFixture(t)
	f.Project, f.Repository = "", ""
	f.write(f.user, "sandbox.write = ['build']")
	f.grant()
	f.loads(defaultSettings())
}

func BenchmarkLoad(b *testing.B) {
	rules := []string{"[rules]", "allow = ["}
	for i := range 100 {
		rules = append(rules, fmt.Sprintf(`  "Bash(tool%d run --flag *)",`, i))
	}
	rules = append(rules, "]")
	for _, c := range []struct {
		name    string
		prepare func(fixture)
	}{
		{"no files", func(fixture) {}},
		{"100 user rules", func(f fixture) { f.write(f.user, rules...) }},
		{"100 pinned rules", func(f fixture) { f.write(f.shared, rules...) }},
		{"100 pinned rules, 1000 trusted projects", func(f fixture) {
			f.write(f.shared, rules...)
			for i := range 1000 {
				dir := filepath.Join(f.home, fmt.Sprint(i))
				f.must(trust.Grant(dir, dir))
			}
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			f := newFixture(b)
			c.prepare(f)
			f.grant()
			b.ReportAllocs()
			for b.Loop() {
				_, _ = Load(f.Sources)
			}
		})
	}
}
