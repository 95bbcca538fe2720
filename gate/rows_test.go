//go:build unix

package gate_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/roots"
)

// A row is a command from testdata, and what to judge it by.
type row struct {
	where, command string
	want           []string
	settings       config.Settings
	ctx            gate.Context
	exec           bool
}

func (w world) rows(t testing.TB) []row {
	t.Helper()
	files, err := filepath.Glob("testdata/*.txt")
	must(t, err)
	var rows []row
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		var group row
		for line := range strings.Lines(string(text)) {
			switch first, rest, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " "); first {
			case "", "#":
			case "with":
				group = row{where: file + ", " + rest, ctx: w.context(), settings: settings(config.Mode(strings.Replace(rest, "bypass", string(config.ModeBypass), 1)))}
			case "and":
				w.adjust(t, &group, rest)
			default:
				group.want, group.command = strings.Split(first, ","), strings.ReplaceAll(rest[1:], "↵", "\n")
				rows = append(rows, group)
			}
		}
	}
	return rows
}

func (w world) adjust(t testing.TB, r *row, setting string) {
	s := &r.settings
	switch name, value, _ := strings.Cut(setting, " "); name {
	case "allow", "ask", "deny":
		s.Rules = append(s.Rules, config.Rule{Behavior: config.Behavior(name), Text: value})
	case "grant":
		s.Grants = append(s.Grants, config.Grant{Match: value, Read: []string{w.home + "/.ssh"}})
	case "workspace":
		s.Workspace = config.Workspace(value)
	case "protect":
		s.Protect = append(s.Protect, filepath.Join(w.project, value))
	case "hide":
		s.Hide = append(s.Hide, filepath.Join(w.project, value))
	case "untrusted":
		s.Trusted = false
	case "no-auto-allow":
		s.AutoGit, s.AutoReads = false, false
	case "env":
		r.ctx.Env = append(r.ctx.Env, value)
	case "shell":
		r.ctx.Shell = value
	case "in":
		r.ctx.Dir = map[string]string{"~": w.home, "gone": ""}[value]
	case "exec":
		r.exec = true
	default:
		t.Fatalf("unknown setting %q", setting)
	}
}

// facts lists the words that a row may expect of a verdict.
func facts(v gate.Verdict) []string {
	classes := []gate.Class{
		gate.ClassNeutral, gate.ClassRead, gate.ClassGit, gate.ClassReadOutside, gate.ClassEdit, gate.ClassRoutine, gate.ClassRisky, gate.ClassUnknown,
	}
	gravest := 0
	for _, command := range v.Commands {
		gravest = max(gravest, slices.Index(classes, command.Class))
	}
	grant := "ungranted"
	if v.Withheld != "" {
		grant = "withheld"
	} else if len(v.Grants) > 0 {
		grant = "granted"
	}
	list := []string{string(v.Behavior), string(v.Source), strings.ReplaceAll(string(classes[gravest]), " ", "-"), grant}
	if v.Behavior != config.Deny { // there, "roots" is the source
		list = append(list, [...]string{"roots", "temporary", "nothing"}[v.Reach])
	}
	return list
}

func TestRows(t *testing.T) {
	w := newWorld(t)
	for _, r := range w.rows(t) {
		project := roots.Find(w.project)
		if r.ctx.Dir == w.home {
			project = roots.Find(w.home)
		}
		g, v := gateFor(t, project, r.settings), gate.Verdict{Behavior: config.Allow}
		if !r.exec {
			v = g.Line(r.ctx, r.command, nil)
		} else if denial, denied := g.Exec(r.ctx.Dir, strings.Fields(r.command)); denied {
			v = denial
		}
		got := facts(v)
		if slices.ContainsFunc(r.want, func(want string) bool { return !slices.Contains(got, want) }) {
			t.Errorf("%s: %q\n\tgot %v, want %v: %s", r.where, r.command, got, r.want, v.Reason)
		}
		if v.Behavior == config.Deny && (v.Hint == "" || v.Reason == "") {
			t.Errorf("%s: %q is refused without a reason or a hint: %+v", r.where, r.command, v)
		}
	}
}
