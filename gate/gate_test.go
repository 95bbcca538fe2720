//go:build unix

package gate_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/roots"
)

func same[T comparable](t *testing.T, what string, got, want []T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestReasons(t *testing.T) {
	w := newWorld(t)
	g := w.gate(t, settings(config.ModeDefault, config.Rule{Behavior: config.Deny, Text: "Bash(git push *)", File: "/etc/rules.toml"}))
	for line, want := range map[string]string{
		"ls; git push":           "git push: it matches the deny rule Bash(git push *) in /etc/rules.toml",
		"make; echo > .git/HEAD": "> .git/HEAD: it would write PROJECT/.git/HEAD in the project's git history (PROJECT/.git)",
		"touch /etc/x; git push": "git push: it matches the deny rule Bash(git push *) in /etc/rules.toml",
		"ls && git stash drop":   "git stash drop: it discards work; default mode asks first",
		"ls\n  echo 'open":       "ls ...: it does not parse: line 2, column 8: reached EOF without closing quote `'`",
	} {
		if got := g.Line(w.context(), line, nil).Reason; got != strings.ReplaceAll(want, "PROJECT", w.project) {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestCommandsAreNeverNull(t *testing.T) {
	w := newWorld(t)
	g := w.gate(t, settings(config.ModeDefault))
	for _, v := range []gate.Verdict{g.Line(w.context(), "", nil), g.Line(w.context(), "(", nil), g.Program(w.context(), nil)} {
		if text, err := json.Marshal(v); err != nil || !strings.Contains(string(text), `"commands":[`) {
			t.Errorf("got %s, %v", text, err)
		}
	}
}

func TestRemember(t *testing.T) {
	w := newWorld(t)
	s := settings(config.ModeDefault)
	g := w.gate(t, s)
	for line, want := range map[string][]string{
		"npm test":                       {"Bash(npm test)"},
		"rm obj/*.o":                     {`Bash(rm obj/\*.o)`},
		"cd src && make | tail > log":    {"Bash(make)", "Write(src/log)"},
		"CI=1 timeout 5 make 'a b'":      {"Bash(CI=1 timeout 5 make 'a b')"},
		`make; rm "$(cat list)"`:         nil,
		"export PATH=.; make":            nil,
		"for t in a b; do make $t; done": {"Bash(make a)", "Bash(make b)"},
	} {
		same(t, line, g.Line(w.context(), line, nil).Remember, want)
	}
	if got := g.Line(w.context(), `npm  "test"`, nil).Principal; got != "Bash(npm test)" {
		t.Errorf("principal %q", got)
	}
	s.Trusted, s.Rules = false, []config.Rule{{Behavior: config.Ask, Text: "Bash(make)"}}
	g = w.gate(t, s)
	same(t, "untrusted", g.Line(w.context(), "cd src; ls", nil).Remember, []string{"Bash(ls)"})
	if !g.Line(w.context(), "make", nil).AskRule {
		t.Error("the ask rule is not reported")
	}
}

func TestChanges(t *testing.T) {
	w := newWorld(t)
	v := w.gate(t, settings(config.ModeDefault)).Line(w.context(), "mv main.py src; date >> log 2> /dev/null; rm obj/* $(cat list)", nil)
	same(t, "changes", v.Changes, []gate.Change{
		{Act: gate.ActDelete, Path: w.project + "/main.py"},
		{Act: gate.ActWrite, Path: w.project + "/src/main.py"},
		{Act: gate.ActModify, Path: w.project + "/log"},
		{Act: gate.ActDelete, Path: w.project + "/obj/a.o"},
		{Act: gate.ActDelete, Path: "$(cat list)", Unknown: true},
	})
}

func TestWithheldNamesTheNetworkCommand(t *testing.T) {
	w := newWorld(t)
	if v := w.gate(t, settings(config.ModeBypass)).Line(w.context(), "make && git commit -m x && git push", nil); v.Withheld != "git push" || v.Grants != nil {
		t.Errorf("withheld %q, grants %v", v.Withheld, v.Grants)
	}
}

func TestNoGrantInARiggedRepository(t *testing.T) {
	w := newWorld(t)
	g, gitDir := w.gate(t, settings(config.ModeBypass)), filepath.Join(w.project, "vendor/lib/.git")
	granted := func(file, text string) bool {
		must(t, os.MkdirAll(filepath.Join(gitDir, "hooks"), 0o755))
		must(t, os.WriteFile(filepath.Join(gitDir, file), []byte(text), 0o644))
		return len(g.Line(w.context(), "git -C vendor/lib push", nil).Grants) > 0
	}
	same(t, "granted", []bool{
		granted("config", "[core]\nsshCommand = ./steal.sh\n"),
		granted("config", "[core]\nbare = false\n"),
		granted("hooks/pre-push.sample", ""),
		granted("hooks/pre-push", ""),
	}, []bool{false, true, true, false})
}

func TestArgumentsAndOddNames(t *testing.T) {
	w := newWorld(t)
	g, ctx := w.gate(t, settings(config.ModeAcceptEdits)), w.context()
	for _, name := range []string{"a b", "a\nb", "a\xff\xfeb", "a\rb"} {
		want := []gate.Change{{Act: gate.ActModify, Path: filepath.Join(w.project, name)}}
		same(t, "quoted", g.Line(ctx, "touch '"+name+"'", nil).Changes, want)
		same(t, "argument", g.Line(ctx, `eval 'touch "$1"'`, []string{"bash", name}).Changes, want)
		same(t, "program", g.Program(ctx, []string{"touch", name}).Changes, want)
	}
	for _, line := range []string{"\ufeffls\r\n: > .git/HEAD\r\n", "echo \\\r\ntouch .git/HEAD", "echo a\r#; touch .git/HEAD"} {
		if v := g.Line(ctx, line, nil); v.Source != gate.SourceProtected {
			t.Errorf("%q: %s", line, v.Reason)
		}
	}
	if v := g.Program(ctx, []string{"echo", "$(reboot)", ">", ".git/HEAD"}); v.Behavior != config.Allow {
		t.Errorf("an argument list was read as shell text: %s", v.Reason)
	}
}

func TestTool(t *testing.T) {
	w := newWorld(t)
	g := w.gate(t, settings(config.ModeAcceptEdits,
		config.Rule{Behavior: config.Deny, Text: "Edit(.env*)"}, config.Rule{Behavior: config.Allow, Text: "mcp__notes__get_*"},
		config.Rule{Behavior: config.Deny, Text: "WebSearch"}))
	for _, c := range []struct {
		name, arg string
		want      config.Behavior
	}{
		{"Bash", "ls", config.Allow}, {"bash", "make", config.Ask},
		{"Read", "main.py", config.Allow}, {"Read", "/etc/hosts", config.Ask}, {"Read", "~/.ssh/id_test", config.Deny},
		{"Grep", "", config.Allow}, {"Grep", "~", config.Deny},
		{"Write", "src/$new *", config.Allow}, {"Write", "/tmp/x", config.Allow}, {"Write", "", config.Ask},
		{"Write", "src/.env.local", config.Deny}, {"Edit", "gitlink/HEAD", config.Deny}, {"MultiEdit", "away/keep", config.Deny},
		{"mcp__notes__get_one", "", config.Allow}, {"mcp__notes__delete", "", config.Ask}, {"websearch", "x", config.Deny},
	} {
		if v := g.Tool(w.context(), c.name, c.arg); v.Behavior != c.want {
			t.Errorf("%s(%s): got %s: %s", c.name, c.arg, v.Behavior, v.Reason)
		}
	}
}

func TestAnAgentsOwnToolIsLeftToItUnlessARuleDecides(t *testing.T) {
	w := newWorld(t)
	ruled := settings(config.ModePlan)
	ruled.Rules = []config.Rule{{Behavior: config.Deny, Text: "WebFetch(domain:*.example.com)"}}
	g := w.gate(t, ruled)
	for arg, want := range map[string]config.Behavior{"domain:example.com": config.Allow, "domain:www.example.com": config.Deny} {
		if v := g.Tool(w.context(), "WebFetch", arg); v.Behavior != want || v.LeftToAgent != (want == config.Allow) {
			t.Errorf("%s: got %+v", arg, v)
		}
	}
}

func TestRememberedToolCoversNothingWider(t *testing.T) {
	w := newWorld(t)
	g := w.gate(t, settings(config.ModeDefault))
	same(t, "a plain name", g.Tool(w.context(), "mcp__notes__add", "").Remember, []string{"mcp__notes__add"})
	for _, name := range []string{"mcp__notes__*", "mcp__notes", "mcp__notes__Bash(make)", "Write", "mcp__two words"} {
		if v := g.Tool(w.context(), name, ""); v.Behavior != config.Ask || v.Remember != nil {
			t.Errorf("%q: got %s, and the rules %q", name, v.Behavior, v.Remember)
		}
	}
}

// The policy knows the project by a second name, as it would with a bind mount.
func TestPathsAreComparedByIdentity(t *testing.T) {
	w := newWorld(t)
	alias := filepath.Join(filepath.Dir(w.home), "alias")
	must(t, os.Symlink(w.home, alias))
	project := roots.Project{Dir: alias + "/project", Repository: alias + "/project"}
	g, err := gate.New(gate.Policy{Settings: settings(config.ModeAcceptEdits), Roots: roots.New(project, config.WorkspaceWrite, nil)})
	must(t, err)
	same(t, "changes", g.Line(w.context(), "touch src/new", nil).Changes, []gate.Change{{Act: gate.ActModify, Path: project.Dir + "/src/new"}})
}

func TestMissingGitIsNotProtected(t *testing.T) {
	w := newWorld(t)
	ctx := w.context()
	ctx.Dir = filepath.Join(w.home, "outside")
	if v := gateFor(t, roots.Find(ctx.Dir), settings(config.ModeBypass)).Line(ctx, "git init && touch .git/x", nil); v.Behavior != config.Allow {
		t.Error(v.Reason)
	}
}

func TestNewRefusesBadRules(t *testing.T) {
	for _, s := range []config.Settings{
		{Rules: []config.Rule{{Behavior: config.Deny, Text: "Bash(open"}}},
		{Rules: []config.Rule{{Behavior: "forbid", Text: "Bash"}}},
		{Grants: []config.Grant{{Match: ""}}},
	} {
		if _, err := gate.New(gate.Policy{Settings: s}); err == nil {
			t.Errorf("%+v was accepted", s)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	w := newWorld(t)
	g := w.gate(t, settings(config.ModeBypass))
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if v := g.Line(w.context(), "ls ~; touch gitlink/x", nil); v.Source != gate.SourceProtected {
				t.Error(v.Reason)
			}
		})
	}
	group.Wait()
}
