//go:build unix

package gate_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
)

// scopeWorld has a real repository on the branch topic, with one remote.
func scopeWorld(t *testing.T) (w world, git func(args string)) {
	t.Helper()
	w = newWorld(t)
	must(t, os.RemoveAll(filepath.Join(w.project, ".git")))
	git = func(args string) {
		t.Helper()
		if out, err := exec.Command("git", append([]string{"-C", w.project}, strings.Fields(args)...)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v: %s", args, err, out)
		}
	}
	git("init -q -b topic")
	git("remote add origin https://token@example.com/o/r.git")
	return w, git
}

// approving returns a judge of lines in a session where the scopes of these lines are approved.
func (w world) approving(t *testing.T, mode config.Mode, lines ...string) func(string) gate.Verdict {
	t.Helper()
	var approved []gate.ActScope
	g, ctx := w.gate(t, settings(mode)), w.context()
	ctx.IsApproved = func(scope gate.ActScope) bool { return slices.Contains(approved, scope) }
	for _, line := range lines {
		v := g.Line(ctx, line, nil)
		if v.Behavior != config.Ask || len(v.Scopes) != 1 {
			t.Fatalf("%s: got %s with the scopes %v", line, v.Behavior, v.Scopes)
		}
		approved = append(approved, v.Scopes...)
	}
	return func(line string) gate.Verdict { return g.Line(ctx, line, nil) }
}

func TestScopesCoverOnlyTheirAct(t *testing.T) {
	w, _ := scopeWorld(t)
	text, err := os.ReadFile("testdata/scopes.rows")
	must(t, err)
	var judge func(string) gate.Verdict
	for row := range strings.Lines(string(text)) {
		want, line, _ := strings.Cut(strings.ReplaceAll(strings.TrimSpace(row), "↵", "\n"), "  ")
		switch want {
		case "":
		case "reversible", "auto":
			judge = w.approving(t, config.Mode(want), line)
		default:
			v := judge(line)
			got := string(v.Behavior)
			if len(v.Scopes) > 0 {
				got = "offer"
			}
			if got != want {
				t.Errorf("%s: got %s, want %s: %s %v", line, got, want, v.Reason, v.Scopes)
			}
		}
	}
}

func TestPushScopeFollowsGitsSettings(t *testing.T) {
	const plain = "git push, without force, of the branch topic to topic at https://example.com/o/r.git"
	for change, want := range map[string]string{
		"status": plain,
		"config remote.origin.pushurl https://example.org/x":                       "at https://example.org/x",
		"config --add remote.origin.url https://example.org/x":                     "r.git and https://example.org/x",
		"config url.https://example.org/.pushInsteadOf https://token@example.com/": "at https://example.org/o/r.git",
		"config --global url.me@box:.insteadOf https://token@example.com/":         "at me@box:o/r.git (me@box:22)",
		"config remote.pushDefault https://example.org/x":                          "at https://example.org/x",
		"config --global includeIf.gitdir:~/project/.path other":                   "at https://example.org/included",
		"config --global includeIf.gitdir:~/elsewhere/.path other":                 plain,
		"config --global includeIf.onbranch:top*.path other":                       "at https://example.org/included",
		"config --global includeIf.hasconfig:remote.*.url:x.path other":            "",
		"config push.default upstream; config branch.topic.merge refs/heads/main":  "topic to main at",
		"symbolic-ref HEAD refs/heads/main":                                        "main to main at",
		"config push.default matching":                                             "",
		"config push.followTags true":                                              "",
		"config remote.origin.mirror true":                                         "",
		"config remote.origin.push +refs/heads/*:refs/heads/*":                     "",
	} {
		w, git := scopeWorld(t)
		must(t, os.WriteFile(w.home+"/other", []byte("[remote \"origin\"]\r\npushurl = https://example.org/included\r\n"), 0o600))
		judge := w.approving(t, config.ModeReversible, "git push")
		for args := range strings.SplitSeq(change, ";") {
			git(args)
		}
		switch v := judge("git push"); {
		case want == plain:
			if v.Behavior != config.Allow || !strings.HasSuffix(v.Reason, plain) {
				t.Errorf("after git %s: %s: %s", change, v.Behavior, v.Reason)
			}
		case v.Behavior != config.Ask, want == "" && len(v.Scopes) > 0, want != "" && (len(v.Scopes) != 1 || !strings.Contains(v.Scopes[0].String(), want)):
			t.Errorf("after git %s: got %s with %v, want a question with %q", change, v.Behavior, v.Scopes, want)
		}
	}
}

func TestSSHScopeIsWhereSSHConnects(t *testing.T) {
	w := newWorld(t)
	file := w.home + "/settings"
	must(t, os.WriteFile(w.home+"/more", []byte("Host db*\n  Port=2201\n"), 0o600))
	must(t, os.WriteFile(file, []byte("Include "+w.home+"/mor*\nHost web !db\n HostName \"%h.example.com\" # the site\n User deploy\n"+
		"Match host web.example.com\n Port 2200\nHost far\n ProxyJump web\nHost *\n User other\n Port 23\n"), 0o600))
	g := w.gate(t, settings(config.ModeReversible))
	scope := func(args string) []gate.ActScope {
		return g.Line(w.context(), "ssh -F "+file+" "+args+" uptime", nil).Scopes
	}
	for _, args := range []string{"web", "db1", "me@web", "-l a b@web", "b@web -l a", "-p 1 web -p 2", "-o Port=3 -p 4 db", "ssh://c@web:5", "-o HostName=example.org web"} {
		out, err := exec.Command("ssh", slices.Concat([]string{"-G", "-F", file}, strings.Fields(args))...).Output()
		must(t, err)
		used := map[string]string{}
		for line := range strings.Lines(string(out)) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
			used[key] = value
		}
		if got, want := scope(args), used["user"]+"@"+used["hostname"]+":"+used["port"]; len(got) != 1 || got[0].Destination != want {
			t.Errorf("ssh %s: got %v, and ssh connects to %s", args, got, want)
		}
	}
	if got := scope("far"); len(got) != 1 || got[0].Destination != "other@far:23 through deploy@web.example.com:2200" {
		t.Errorf("with a jump host: %v", got)
	}
	must(t, os.WriteFile(file, []byte("Match exec true\n HostName example.org\n"), 0o600))
	if got := scope("web"); got != nil {
		t.Errorf("where a program picks the host: %v", got)
	}
}
