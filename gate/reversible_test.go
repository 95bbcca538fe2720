//go:build unix

package gate_test

import (
	"strings"
	"testing"

	"github.com/guardrun/guardrun/config"
)

func TestHeldNeedsAndPrefixes(t *testing.T) {
	w := newWorld(t)
	s := settings(config.ModeReversible)
	s.Programs = []config.Program{{Name: "mdlint", Class: "read"}}
	g, ctx := w.gate(t, s), w.context()
	ctx.IsJob = func(pid int) bool { return pid == 7 }
	for line, want := range map[string][]bool{
		"unheard-of": {true, true, true}, "rm main.py": {true, false, true}, "mdlint": {true, false, false},
		"touch new": {true, false, true}, "kill 7": {true, false, true}, "kill 7 8": {false, false, false},
	} {
		v := g.Line(ctx, line, nil)
		same(t, line, []bool{v.Behavior == config.Allow, v.Held, v.MustKeep}, want)
	}
	if needs := g.Line(ctx, "GOPATH=~/work go install .", nil).Needs; len(needs) != 1 || needs[0].What != "write to "+w.home+"/work/bin" {
		t.Errorf("needs %+v", needs)
	}
	g = w.gate(t, settings(config.ModeDefault))
	for line, want := range map[string][]string{
		"gh pr view 1": {"Bash(gh pr view *)"}, "astro check": {"Bash(astro check *)"}, "python3 main.py": nil, "git push": nil,
		"python3 -m json.tool": nil, "tclsh": nil, "cargo +nightly build": nil, "make A=1 test": nil, "kubectl kustomize": nil, "go install .": nil,
	} {
		same(t, line, g.Line(ctx, line, nil).Prefixes, want)
	}
}

func TestEachCommandGetsAKind(t *testing.T) {
	w := newWorld(t)
	g := w.gate(t, settings(config.ModeReversible))
	for line, want := range map[string]string{
		"cat README | grep x":                 "cat=tool grep=tool",
		"gh pr list | python3 -c pass":        "gh=tool python3=new",
		"npm install && npm test":             "npm=tool npm=project",
		"curl localhost:3000; pytest":         "curl=tool pytest=project",
		"timeout 9 python3 -c pass":           "python3=new timeout=tool",
		"uv run python3 -c pass":              "python3=new uv=new",
		"echo x > fix.py; python3 fix.py":     "python3=new",
		"make && ./built":                     "make=project built=project",
		"unheard-of && ./left-behind":         "unheard-of=new left-behind=new",
		"LD_PRELOAD=x.so cat README":          "cat=new",
		`eval "$(cat README)"; ls`:            "cat=new ls=new",
		"make release; cargo build; git push": "make=project cargo=project git=tool",
	} {
		var got []string
		for _, l := range g.Line(w.context(), line, nil).Launches.List {
			got = append(got, l.Words[0]+"="+[...]string{"new", "project", "tool"}[l.Kind])
		}
		same(t, line, got, strings.Fields(want))
	}
}

func TestAllowedLinesGiveNoGraveReason(t *testing.T) {
	w := newWorld(t)
	g := w.gate(t, settings(config.ModeAuto))
	for _, r := range append(w.rows(t), row{command: "date"}, row{command: "npm install"}) {
		v := g.Line(w.context(), r.command, nil)
		for _, grave := range []string{"discards", "sets the clock", "installed outside", "publishes", "does not know"} {
			if v.Behavior == config.Allow && strings.Contains(v.Reason, grave) {
				t.Error(v.Reason)
			}
		}
	}
}
