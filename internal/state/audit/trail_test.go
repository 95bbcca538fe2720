package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// scratch gives the test a state folder, and returns another folder.
func scratch(tb testing.TB) string {
	tb.Helper()
	dir, err := filepath.EvalSymlinks(tb.TempDir())
	must(tb, err)
	tb.Setenv("XDG_STATE_HOME", tb.TempDir())
	return dir
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// decide records two decisions and returns the warnings.
func decide(sessionID, log, principal string) (warnings []error) {
	trail := Open(sessionID, log, func(err error) { warnings = append(warnings, err) })
	defer trail.Close()
	for range 2 {
		trail.Decision(Decision{Tool: "bash", Principal: principal, Behavior: config.Allow})
	}
	return warnings
}

// wholeLines fails unless every line of the file is one record.
func wholeLines(t *testing.T, path string) []Record {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	var records []Record
	for line := range bytes.Lines(data) {
		var r Record
		if err := json.Unmarshal(line, &r); err != nil || line[len(line)-1] != '\n' {
			t.Fatalf("broken line %q: %v", line, err)
		}
		records = append(records, r)
	}
	return records
}

func TestBothSinks(t *testing.T) {
	log := filepath.Join(scratch(t), "new", "folder", "log.jsonl")
	trail := Open("s", log, func(err error) { t.Error(err) })
	id := trail.Decision(Decision{Tool: "bash", Principal: "Bash(npm test)", Behavior: config.Ask, Mode: "auto", Cwd: "/p", Reason: "r", Source: "mode", Level: "landlock"})
	trail.Answer(id, Allowed, "Bash(npm test)", "console")
	trail.Close()
	trail.Blocked(id, policy.Blocked{Act: "write", Target: "/x", Reason: "outside", Hint: "h"})
	trail.Close()

	want := []Record{
		{Kind: KindDecision, ID: id, Tool: "bash", Principal: "Bash(npm test)", Behavior: config.Ask, Mode: "auto", Cwd: "/p", Reason: "r", Source: "mode", Level: "landlock"},
		{Kind: KindAnswer, ID: id, Outcome: Allowed, Remembered: "Bash(npm test)", By: "console"},
		{Kind: KindBlocked, ID: id, Act: "write", Target: "/x", Reason: "outside", Hint: "h"},
	}
	for _, path := range Files("s", log) {
		if diff := cmp.Diff(want, wholeLines(t, path), cmpopts.IgnoreFields(Record{}, "At")); diff != "" {
			t.Errorf("%s: %s", path, diff)
		}
		for i := range want {
			want[i].Session = "s" // only the log names it
		}
	}
}

func TestNilTrail(t *testing.T) {
	var trail *Trail
	id := trail.Decision(Decision{})
	trail.Answer(id, Denied, "", "")
	trail.Blocked(id, policy.Blocked{})
	trail.Close()
	if !strings.HasPrefix(id, "dec_") || id == trail.Decision(Decision{}) {
		t.Errorf("id %q", id)
	}
}

func TestLinesAreBoundedAndHarmless(t *testing.T) {
	for _, unit := range []string{"x", `"`, "\x1b", "\xff", "日", "\u202e", "\U000e0041", "\n"} {
		for _, n := range []int{1, 399, 400, 1200, 2394, 2395, 100000} {
			text := "<<<" + strings.Repeat(unit, n) + ">>>"
			for _, r := range []Record{
				{Kind: KindDecision, Tool: text, Behavior: config.Behavior(text), Principal: text, Mode: text, Cwd: text, Source: text, Reason: text, Level: text},
				{
					Kind: KindDecision, Tool: text, Behavior: config.Behavior(text), Principal: text, Mode: text, Cwd: text, Source: text, Reason: text, Level: text,
					Arguments: text, Command: text, Agent: text, Project: text, Irreversible: true,
				},
				{Kind: KindAnswer, Outcome: Outcome(text), Remembered: text, By: text},
				{Kind: KindBlocked, Act: text, Target: text, Reason: text, Hint: text},
			} {
				r.ID, r.Session, r.At = text, text, time.Now().UnixMilli()
				line := r.Line()
				var back Record
				must(t, json.Unmarshal(line, &back))
				if body := strings.TrimSuffix(string(line), "\n"); len(line) > 4096 || display.Visible(body) != body {
					t.Fatalf("%d of %q gives a line of %d bytes: %q", n, unit, len(line), line)
				}
				kept := back.Principal + back.Remembered + back.Target
				if !strings.HasPrefix(kept, "<<<") || !strings.HasSuffix(kept, ">>>") || n == 1 && kept != strings.ToValidUTF8(text, "\ufffd") {
					t.Fatalf("%d of %q came back as %q", n, unit, kept)
				}
			}
		}
	}
}

func TestConcurrentWriters(t *testing.T) {
	log := filepath.Join(scratch(t), "logs", "log")
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			for range 10 {
				if warnings := decide("s", log, strings.Repeat("x", 2000)); warnings != nil {
					t.Error(warnings)
				}
			}
		})
	}
	group.Wait()
	for _, path := range Files("s", log) {
		if n := len(wholeLines(t, path)); n != 320 {
			t.Errorf("%s has %d lines", path, n)
		}
	}
}

func TestBlockedCallsAreBounded(t *testing.T) {
	scratch(t)
	trail := Open("s", "", nil)
	for range 2 * maxBlocked {
		trail.Blocked("dec_1", policy.Blocked{Act: "write"})
	}
	trail.Close()
	if n := len(wholeLines(t, trailPath("s"))); n != maxBlocked {
		t.Errorf("%d lines", n)
	}
}

func TestOneSinkFailsAlone(t *testing.T) {
	dir := scratch(t)
	file, log := filepath.Join(dir, "file"), filepath.Join(dir, "log")
	must(t, os.WriteFile(file, nil, 0o600))
	t.Setenv("XDG_STATE_HOME", file)
	if warnings := decide("s", log, "x"); len(warnings) != 1 || len(wholeLines(t, log)) != 2 {
		t.Errorf("warnings: %v", warnings)
	}
	if warnings := decide("s", filepath.Join(file, "log"), "x"); len(warnings) != 1 {
		t.Errorf("with both sinks broken: %v", warnings)
	}
}

func TestSessionNamesNoPath(t *testing.T) {
	scratch(t)
	decide("../../escape", "", "x")
	if entries, _ := os.ReadDir(state.Trails.Path()); len(entries) != 1 {
		t.Fatalf("the folder holds %v", entries)
	}
	must(t, Remove("../../escape"))
	if Remove("../../escape") == nil || Check("../../escape") == nil {
		t.Error("the trail is still there")
	}
}

func TestPruning(t *testing.T) {
	scratch(t)
	age := func(path string, by time.Duration) {
		must(t, os.Chtimes(path, time.Now().Add(-by), time.Now().Add(-by)))
	}
	decide("old", "", "x")
	decide("recent", "", "x")
	age(trailPath("old"), state.Retention+time.Hour)
	age(trailPath("recent"), state.Retention-time.Hour)
	decide("same-day", "", "x")
	age(state.Trails.Path()+".pruned", 24*time.Hour+time.Hour)
	decide("same-day", "", "x")
	if Check("old") != nil {
		t.Fatal("pruned twice in a day, or by a session that was not new")
	}
	decide("next-day", "", "x")
	if Check("old") == nil || Check("recent") != nil {
		t.Error("did not prune just the old trail")
	}
}

func TestReaderFollows(t *testing.T) {
	scratch(t)
	reader := NewReader("")
	expect := func(want string) {
		t.Helper()
		var got []string
		for r, err := range reader.Next() {
			if errors.Is(err, ErrDamaged) {
				got = append(got, "damaged")
				continue
			}
			must(t, err)
			got = append(got, r.Session+":"+r.Principal)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("read %q, want %q", got, want)
		}
	}
	add := func(text string) {
		file, err := os.OpenFile(trailPath("a"), os.O_WRONLY|os.O_APPEND, 0)
		must(t, err)
		_, err = file.WriteString(text)
		must(t, errors.Join(err, file.Close()))
	}
	expect("")
	decide("a", "", "1")
	expect("a:1 a:1")
	expect("")
	add("rubbish\n\n{\"kind\":\"decision\",")
	expect("damaged")
	add("\"principal\":\"2\"}\r\n")
	expect("a:2")
	decide("b", "", "3")
	expect("b:3 b:3")
	must(t, Remove("b"))
	decide("b", "", "longer")
	expect("b:longer b:longer")
}

func TestTable(t *testing.T) {
	at := time.Date(2030, 1, 2, 15, 4, 5, 0, time.Local).UnixMilli()
	table := NewTable(80)
	var got string
	for _, r := range []Record{
		{Kind: KindDecision, ID: "dec_1", Behavior: config.Allow, Principal: "Bash(make)", Reason: "routine"},
		{Kind: KindDecision, ID: "dec_2", Behavior: config.Ask, Principal: "Bash(echo \x1b[2J)", Reason: "unknown"},
		{Kind: KindAnswer, ID: "dec_2", Outcome: Allowed, By: "console", Remembered: "Bash(x)"},
		{Kind: KindBlocked, ID: "dec_1", Act: "write", Target: "/etc/x", Reason: "outside the roots"},
		{Kind: KindDecision, ID: "dec_3", Behavior: config.Deny, Principal: strings.Repeat("x", 999) + "end"},
	} {
		r.At, r.Session = at, "s"
		got += table.Rows(r)
	}
	want := `2030-01-02  session s
15:04:05  allow        Bash(make)
15:04:05  ask          Bash(echo \x1b[2J)
                       why: unknown
                       id: dec_2
15:04:05  allowed      by: console
                       remembered: Bash(x)
15:04:05  blocked      write /etc/x
                       why: outside the roots
                       for: dec_1 Bash(make)
15:04:05  deny         xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
                       xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
                       xxxxxxxxxxxxxxxxxxxxxxxxxxxx…xxxxxxxxxxxxxxxxxxxxxxxxxend
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkDecision(b *testing.B) {
	scratch(b)
	for b.Loop() {
		trail := Open("s", "", nil)
		trail.Decision(Decision{Tool: "bash", Principal: "Bash(npm test)", Behavior: config.Allow})
		trail.Close()
	}
}

func TestAnEndJoinsItsDecisionUnlessThatWasReadBefore(t *testing.T) {
	scratch(t)
	trail, reader := Open("s", "", func(err error) { t.Error(err) }), NewReader("")
	defer trail.Close()
	expect := func(want ...string) {
		t.Helper()
		var got []string
		for r, err := range WithEnds(reader.Next()) {
			must(t, err)
			got = append(got, strings.TrimSpace(string(r.Kind)+" "+ending(r)))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
	quick, slow := trail.Decision(Decision{}), trail.Decision(Decision{})
	trail.End(quick, 0, 5*time.Millisecond)
	expect("decision status: 0, after 5ms", "decision")
	trail.End(slow, 3, time.Second)
	expect("end status: 3, after 1s")
}
