//go:build unix

package gate_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/testkit/fuzztest"
)

var modes = []config.Mode{config.ModePlan, config.ModeDefault, config.ModeAcceptEdits, config.ModeAuto, config.ModeReversible, config.ModeBypass}

func strictness(v gate.Verdict) int {
	return slices.Index([]config.Behavior{config.Allow, config.Ask, config.Deny}, v.Behavior)
}

func check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			must(t, flag.Set(name, value))
		}
	}
	rapid.Check(t, property)
}

// lines draws from the rows that end where their text does.
func (w world) lines(t *testing.T) *rapid.Generator[string] {
	var lines []string
	g := w.gate(t, settings(config.ModeBypass))
	for _, r := range w.rows(t) {
		if !strings.Contains(r.command, "<<") && g.Line(w.context(), r.command, nil).Source != gate.SourceParse {
			lines = append(lines, r.command)
		}
	}
	return rapid.SampledFrom(lines)
}

func TestAddingACommandNeverLoosens(t *testing.T) {
	w := newWorld(t)
	lines := w.lines(t)
	check(t, func(r *rapid.T) {
		g := w.gate(t, settings(rapid.SampledFrom(modes).Draw(r, "mode")))
		first, second := lines.Draw(r, "first"), lines.Draw(r, "second")
		if strings.Contains(first, "trap") || strings.Contains(first, "() {") {
			first = "(" + first + "\n)" // or the second would supply values to the first
		}
		joint := rapid.SampledFrom([]string{"\n", "\ntrue && ", "\nfalse && ", "\ntrue | "}).Draw(r, "joint")
		alone, both := g.Line(w.context(), first, nil), g.Line(w.context(), first+joint+"{ :\n"+second+"\n}", nil)
		if strictness(both) < strictness(alone) || both.Source != gate.SourceParse && both.Reach > alone.Reach {
			r.Fatalf("alone: %+v\nboth: %+v", alone, both)
		}
	})
}

func TestAddingADenyRuleNeverLoosens(t *testing.T) {
	w := newWorld(t)
	lines := w.lines(t)
	texts := rapid.SampledFrom([]string{"Bash", "Bash(git *)", "Bash(rm *)", "Bash(* src*)", "Write(**)", "Write(obj/)", "Read(*.py)", "Read(//etc)"})
	rules := rapid.Custom(func(r *rapid.T) config.Rule {
		return config.Rule{Behavior: rapid.SampledFrom([]config.Behavior{config.Allow, config.Ask, config.Deny}).Draw(r, "behavior"), Text: texts.Draw(r, "text")}
	})
	check(t, func(r *rapid.T) {
		s, line := settings(rapid.SampledFrom(modes).Draw(r, "mode"), rapid.SliceOfN(rules, 0, 3).Draw(r, "rules")...), lines.Draw(r, "line")
		before := w.gate(t, s).Line(w.context(), line, nil)
		s.Rules = append([]config.Rule{{Behavior: config.Deny, Text: texts.Draw(r, "denial")}}, s.Rules...)
		if after := w.gate(t, s).Line(w.context(), line, nil); strictness(after) < strictness(before) {
			r.Fatalf("before: %+v\nafter: %+v", before, after)
		}
	})
}

func (w world) remembering(t *testing.T, v gate.Verdict) *gate.Gate {
	s := settings(config.ModeDefault)
	for _, text := range v.Remember {
		s.Rules = append(s.Rules, config.Rule{Behavior: config.Allow, Text: text})
	}
	return w.gate(t, s)
}

func TestRememberedRulesCoverTheirLine(t *testing.T) {
	w := newWorld(t)
	g := w.gate(t, settings(config.ModeDefault))
	for _, r := range w.rows(t) {
		if v := g.Line(w.context(), r.command, nil); len(v.Remember) > 0 {
			if again := w.remembering(t, v).Line(w.context(), r.command, nil); again.Behavior != config.Allow {
				t.Errorf("%q with %q: %s", r.command, v.Remember, again.Reason)
			}
		}
	}
}

func TestRememberedRuleCoversNothingWider(t *testing.T) {
	w := newWorld(t)
	g := w.gate(t, settings(config.ModeDefault))
	arguments := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune(`a *:\'")`+"\n")), 0, 3, -1), 0, 3)
	check(t, func(r *rapid.T) {
		own, other := arguments.Draw(r, "own"), arguments.Draw(r, "other")
		remembered := w.remembering(t, g.Program(w.context(), append([]string{"tool"}, own...)))
		for _, args := range [][]string{own, other, slices.Concat(own, other), {strings.Join(own, " ")}} {
			if v := remembered.Program(w.context(), append([]string{"tool"}, args...)); v.Behavior == config.Allow != slices.Equal(args, own) {
				r.Fatalf("%q: %s", args, v.Reason)
			}
		}
	})
}

func FuzzLine(f *testing.F) {
	fuzztest.RequireLimits(f)
	w := newWorld(f)
	for _, r := range w.rows(f) {
		f.Add(r.command, r.ctx.Shell == "zsh")
	}
	g := w.gate(f, settings(config.ModeAcceptEdits,
		config.Rule{Behavior: config.Deny, Text: "Write(*.lock)"}, config.Rule{Behavior: config.Allow, Text: "Bash(make *)"}))
	f.Fuzz(func(t *testing.T, line string, zsh bool) {
		ctx := w.context()
		if zsh {
			ctx.Shell = "zsh"
		}
		g.Exec(ctx.Dir, strings.Fields(line))
		if v := g.Line(ctx, line, nil); strictness(v) < 0 || v.Reason == "" || v.Commands == nil {
			t.Errorf("incomplete verdict: %+v", v)
		}
		if v := g.Line(ctx, ": > .git/HEAD\n"+line, nil); v.Behavior != config.Deny {
			t.Errorf("the line hides a denial before it: %s", v.Reason)
		}
	})
}
