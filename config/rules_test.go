package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/guardrun/guardrun/internal/policy/rule"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/state"
)

func TestConcurrentWritersLoseNothing(t *testing.T) {
	f := newFixture(t)
	f.write(f.local, "# top", "[rules] # table", "allow = [ # list", "  'First', # item", "]", "# end")
	f.grant()
	var group sync.WaitGroup
	for i := range 32 {
		group.Go(func() {
			if err := AddRules(f.Sources, ScopeLocal, []Behavior{Allow, Deny}[i%2], fmt.Sprintf("Bash(tool %d)", i), "First"); err != nil {
				t.Error(err)
			}
			if _, err := Load(f.Sources); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if text := f.read(f.local); len(f.load().Rules) != 34 || strings.Count(text, "# ") != 5 || len(f.pending().Changes) > 0 {
		t.Errorf("pending %v in:\n%s", f.pending().Changes, text)
	}
}

func TestRememberingPinsNobodyElsesChange(t *testing.T) {
	f := newFixture(t)
	f.write(f.local, "rules.deny = ['A']")
	f.trust()
	f.write(f.local, "rules.allow = ['Theirs', 'Both']", "sandbox.write = ['~']")
	f.must(AddRules(f.Sources, ScopeLocal, Allow, "Mine", "Both"))
	f.hasRules("allow Mine, allow Both, deny A")
	if f.load().Write != nil || !strings.Contains(f.read(f.local), "Theirs") {
		t.Errorf("write %v; file:\n%s", f.load().Write, f.read(f.local))
	}
	removed, err := f.place().RemoveRule(setting.Local, "a")
	if f.hasRules("allow Mine, allow Both"); !removed || err != nil {
		t.Errorf("RemoveRule = %v, %v", removed, err)
	}
}

func TestRuleTextStaysText(t *testing.T) {
	f := newFixture(t)
	for _, text := range []string{
		"Bash(a\"]\n[sandbox]\nwrite = [\"~\"] #)", `Bash(a '''\)`, rule.ForCommand([]string{"\xff\x00", "it's", `"`, "*"}),
	} {
		f.must(os.RemoveAll(f.user))
		f.must(AddRules(f.Sources, ScopeUser, Allow, text))
		f.hasRules("allow " + text)
	}
}

func TestBadAdditionChangesNothing(t *testing.T) {
	f := newFixture(t)
	for _, err := range []error{
		AddRules(f.Sources, ScopeLocal, Allow, "A", "git push"),
		AddRules(f.Sources, ScopeLocal, Allow, "Bash(\xff)"),
		AddRules(f.Sources, ScopeLocal, Allow, "Bash("+strings.Repeat("a", 1<<20)+")"),
		AddRules(f.Sources, ScopeLocal, "permit", "A"),
		AddRules(f.Sources, "global", Allow, "A"),
	} {
		if entries, _ := os.ReadDir(f.Project); err == nil || len(entries) > 0 {
			t.Errorf("error %v; the project holds %v", err, entries)
		}
	}
}

func TestSessionRules(t *testing.T) {
	f := newFixture(t)
	f.must(AddRules(f.Sources, ScopeSession, Allow, "A"))
	f.hasRules("allow A")
	f.in("other").hasRules("")
	later := f
	later.Session = "../../two"
	later.hasRules("")

	path, old := f.place().File(setting.Session), time.Now().Add(-state.Retention-time.Hour)
	f.must(os.Chtimes(path, old, old))
	f.must(AddRules(later.Sources, ScopeSession, Allow, "B"))
	f.hasRules("")
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("the session folder holds %v", entries)
	}
}
