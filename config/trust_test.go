package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/state/trust"
)

func TestOnlyExplicitTrustLoosens(t *testing.T) {
	for _, file := range trust.Files() {
		f := newFixture(t)
		path := file.Path(f.Project)
		f.write(path, everyKey)
		all, want := f.everySetting(path), defaultSettings()
		want.Rules, want.Protect, want.Hide, want.Network = all.Rules[1:], all.Protect, all.Hide, NetworkLocal
		f.loads(want)

		want.Trusted, want.Rules, want.AutoReads, want.DropEnv = true, all.Rules, false, all.DropEnv
		f.AssumeTrust = true
		f.loads(want)
		f.AssumeTrust = false
		f.grant()
		f.loads(want)
		f.must(AddRules(f.Sources, ScopeLocal, Deny))
		f.loads(want)

		f.trust()
		f.grant()
		all.Trusted = true
		f.loads(all)
		if changes := f.pending().Changes; len(changes) > 0 {
			t.Errorf("still pending: %v", changes)
		}
	}
}

func TestProjectCannotWidenTheUsersLimits(t *testing.T) {
	f := newFixture(t)
	f.write(f.user, "workspace_mode = 'read-only'", "sandbox.network = 'off'")
	f.write(f.shared, "workspace_mode = 'workspace-write'", "sandbox.network = 'local'")
	f.grant()
	if s := f.load(); s.Workspace != WorkspaceReadOnly || s.Network != NetworkOff {
		t.Errorf("got %+v", s)
	}
}

func TestPinnedContentStaysInForce(t *testing.T) {
	f := newFixture(t)
	f.write(f.shared, "sandbox.network = 'off'", "rules = {deny = ['A'], allow = ['B']}")
	f.trust()
	f.write(f.shared, "sandbox = {network = 'local', write = ['~']}", "rules = {deny = ['C'], allow = ['D']}")
	f.grant()
	f.hasRules("deny A, allow B, deny C")
	if s := f.load(); s.Network != NetworkOff || s.Write != nil {
		t.Errorf("got %+v", s)
	}
	for _, want := range []string{`"off"  (can loosen`, `- config.toml: rules.deny = "A"  (can loosen`, `+ config.toml: rules.allow = "D"`} {
		if got := fmt.Sprint(f.pending().Changes); !strings.Contains(got, want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}

	f.write(f.shared, "[rules")
	f.fails(f.shared + ":")
	f.must(os.RemoveAll(filepath.Dir(f.shared)))
	f.hasRules("deny A, allow B")
	f.trust()
	f.hasRules("")
}

func TestTrustPinsWhatWasShown(t *testing.T) {
	f := newFixture(t)
	f.write(f.shared, "rules.allow = ['A']")
	review := f.pending()
	f.write(f.shared, "rules.allow = ['A', 'B']")
	f.must(review.Accept())
	f.hasRules("allow A")
}

func TestChangedGrantWaits(t *testing.T) {
	f := newFixture(t)
	f.write(f.shared, "grant = [{match = 'Bash(a)', env = ['A']}, {match = 'Bash(b)'}]")
	f.trust()
	f.write(f.shared, "grant = [{match = 'Bash(a)'}, {match = 'Bash(b)', env = ['A']}]")
	if grants := f.load().Grants; len(grants) != 2 || len(grants[0].Env) != 1 || grants[1].Env != nil || len(f.pending().Changes) != 2 {
		t.Errorf("grants %+v, pending %v", grants, f.pending().Changes)
	}
}

func TestBrokenFileCanBeCorrectedAfterImplicitTrust(t *testing.T) {
	f := newFixture(t)
	f.write(f.shared, "rules.denny = ['A']")
	f.grant()
	f.fails("denny")
	f.write(f.shared, "rules.deny = ['A']")
	f.must(AddRules(f.Sources, ScopeProject, Allow, "B"))
	f.hasRules("allow B, deny A")
}

func TestOtherWorkTreeInheritsThePins(t *testing.T) {
	f := newFixture(t)
	f.write(f.shared, "rules.deny = ['A']", "sandbox = {write = ['../data', 'out'], protect = ['golden']}")
	f.trust()
	other := f.in("deep/worktree")
	other.write(other.shared, "rules.allow = ['B']", "sandbox.write = ['~']")
	other.grant()
	other.must(AddRules(other.Sources, ScopeLocal, Allow, "C"))
	other.hasRules("deny A, allow C")
	s := other.load()
	want := fmt.Sprint([]string{filepath.Join(f.home, "data"), filepath.Join(f.Project, "out")}, []string{filepath.Join(other.Project, "golden")})
	if got := fmt.Sprint(s.Write, s.Protect); got != want || !s.Trusted {
		t.Errorf("got %s, want %s", got, want)
	}

	other.trust()
	other.hasRules("allow B, allow C")
	f.hasRules("deny A")
	if was, err := trust.Revoke(f.Repository); !was || err != nil || other.load().Trusted || f.load().Trusted {
		t.Errorf("Revoke = %v, %v, and left trust behind", was, err)
	}
}

func TestTrustingAWorkTreeLoosensNoOtherContent(t *testing.T) {
	f := newFixture(t)
	f.write(f.shared, "sandbox.write = ['~']")
	f.in("worktree").trust()
	if s := f.load(); !s.Trusted || s.Write != nil {
		t.Errorf("got %+v", s)
	}
}

func TestProjectDecidesAudit(t *testing.T) {
	f := newFixture(t)
	f.write(f.user, "audit = false")
	f.write(f.shared, "audit = true")
	f.write(f.local, "audit = false")
	if f.load().Audit {
		t.Error("a project decided before it was trusted")
	}
	f.trust()
	if values, _ := Explain(f.Sources); !f.load().Audit || !strings.Contains(fmt.Sprint(values), "for everyone") {
		t.Errorf("got %v", values)
	}
}

func TestDamagedRecord(t *testing.T) {
	for _, damage := range []func(string) string{
		func(string) string { return "" },
		func(text string) string { return text[:len(text)-2] },
		func(text string) string { return strings.Replace(text, "'A'", "'B'", 1) },
		func(text string) string { return strings.Replace(text, "trust 1", "trust 2", 1) },
	} {
		f := newFixture(t)
		f.write(f.shared, "rules.deny = ['A']")
		f.grant()
		record := filepath.Join(home.StateDir(), "trust", trust.Key(f.Repository), trust.Key(f.Project))
		f.must(os.WriteFile(record, []byte(damage(f.read(record))), 0o600))
		f.AssumeTrust = true
		f.fails("is damaged")
		if err := trust.Grant(f.Project, f.Repository); !strings.Contains(hint.Of(err), "guardrun trust") {
			t.Errorf("Grant = %v", err)
		}
		f.trust()
		f.hasRules("deny A")
	}
}

func TestHomeThatCannotBeWritten(t *testing.T) {
	f := newFixture(t)
	f.write(f.shared, "rules.deny = ['A']")
	t.Setenv("HOME", f.shared) // a file, which stops root too
	t.Setenv("USERPROFILE", f.shared)
	f.hasRules("deny A")
	if err := trust.Grant(f.Project, f.Repository); !strings.Contains(hint.Of(err), "XDG_STATE_HOME") {
		t.Errorf("Grant = %v", err)
	}
}
