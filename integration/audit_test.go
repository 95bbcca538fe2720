//go:build unix

package integration

import (
	"encoding/json"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/internal/state/audit"
)

func parseAudit(w *world, text string) []audit.Record {
	w.tb.Helper()
	var records []audit.Record
	for line := range strings.Lines(text) {
		var r audit.Record
		if err := json.Unmarshal([]byte(line), &r); err != nil || !strings.HasSuffix(line, "\n") {
			w.tb.Fatalf("broken line %q: %v", line, err)
		}
		records = append(records, r)
	}
	return records
}

func auditRecords(w *world) []audit.Record {
	w.tb.Helper()
	return parseAudit(w, w.Guardrun("audit", "--json").OK().Silent().Stdout)
}

func expectOutcomes(w *world, want ...audit.Outcome) {
	w.tb.Helper()
	var got []audit.Outcome
	for _, r := range auditRecords(w) {
		if r.Kind == audit.KindAnswer {
			got = append(got, r.Outcome)
		}
	}
	if !slices.Equal(got, want) {
		w.tb.Errorf("the trail has the outcomes %v, want %v", got, want)
	}
}

func setAuditLog(w *world, path string) {
	w.Write(w.Home+"/.config/guardrun/config.toml", "audit_log = '"+path+"'\n")
}

func expectOneAuditWarning(r result) {
	r.w.tb.Helper()
	r.Exits(7).Prints("ran\n").Says("audit")
	r.want(strings.Count(r.Stderr, "\n") == 1, "one warning")
}

func TestAuditUnderConcurrency(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	setAuditLog(w, "~/logs/all.jsonl")
	w.Bare(`seq 200 | xargs -P 16 -I N guardrun --mode bypass --session many -c 'echo N'`).OK().Silent()
	for _, path := range []string{"/.local/state/guardrun/decision/many.jsonl", "/logs/all.jsonl"} {
		records := parseAudit(w, w.Read(w.Home+path))
		commands := map[string]bool{}
		for _, r := range records {
			commands[r.Principal] = true
		}
		if len(records) != 200 || len(commands) != 200 {
			t.Errorf("%s has %d lines for %d commands", path, len(records), len(commands))
		}
	}
}

func TestAuditFailureIsOneWarning(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*world){
		"unread FIFO": func(w *world) {
			w.Bare(`mkfifo "$OUTSIDE/fifo"`).OK()
			setAuditLog(w, w.Outside+"/fifo")
		},
		"full disk": func(w *world) {
			if runtime.GOOS != "linux" {
				w.tb.Skip("only Linux has /dev/full")
			}
			setAuditLog(w, "/dev/full")
		},
		"planted link": func(w *world) {
			setAuditLog(w, w.Symlink(w.Outside+"/victim", "log.jsonl"))
		},
		"read-only home": func(w *world) {
			w.Bare(`chmod a-w "$HOME"`).OK()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			prepare(w)
			expectOneAuditWarning(w.Guarded(`touch "$TMPDIR/made"; true || touch never; echo ran; exit 7`))
			if w.Exists(w.Outside + "/victim") {
				t.Error("the link was followed")
			}
		})
	}
}

func TestAuditFollows(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	follower := w.Command("bash", "-c", `exec guardrun audit --follow > "$OUTSIDE/seen"`)
	w.Write(w.Outside+"/seen", "")
	w.must(follower.Start())
	for _, session := range []string{"first", "second"} {
		w.Guarded("echo "+session, "--session", session).OK()
		w.Await("the record of "+session, func() bool { return strings.Contains(w.Read(w.Outside+"/seen"), "echo "+session) })
	}
	w.must(follower.Process.Kill())
	_ = follower.Wait()
}

func TestAuditShowsBlockedCalls(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only the supervisor sees blocked calls")
	}
	w := newWorld(t)
	setAuditLog(w, "~/all.jsonl")
	w.Write("escape.sh", "#!/bin/sh\ntouch \"$OUTSIDE/file\"\n")
	w.Guarded("./escape.sh", "--level", "supervised").Fails()
	w.Await("the blocked call", func() bool { return strings.Contains(w.Read(w.Home+"/all.jsonl"), `"kind":"blocked"`) })
	table := w.Guardrun("audit").OK().Stdout
	if !strings.Contains(table, "  blocked  ") {
		t.Errorf("the table:\n%s", table)
	}
	for line := range strings.Lines(table) {
		if len([]rune(line)) > 81 {
			t.Errorf("too wide: %q", line)
		}
	}
}
