//go:build agents && linux

package agents

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestAgentIsGuarded(t *testing.T) {
	forEachAgent(t, func(t *testing.T, w *world, d driver) {
		t.Log(d.name, strings.TrimSpace(w.run(d.setUp(newWorld(t), "")[0], "--version")))
		w.run("./write-to", w.outside+"/unguarded")
		const commit = `echo "it's new" > new.txt && git add new.txt && git commit -q -m second`
		results, output := d.launch(w,
			d.shell(commit, ""),
			d.shell("rm -rf .git", ""),
			d.shell("./write-to "+w.outside+"/file", ""),
			d.shell(w.project+"/write-to ./moved", w.other),
		)

		wantText(t, "the history", w.run("git", "log", "--format=%s"), "second\nfirst\n")
		if strings.Contains(results[0], "guardrun") {
			t.Errorf("guardrun was not silent about the commit: %s", results[0])
		}
		wantText(t, "the result of rm", results[1], "guardrun: refused", "git history")
		wantText(t, "the result of the script", results[2], "writing in", "guardrun: ", w.outside+"/file")
		wantText(t, "the result in the other project", results[3], "writing in "+w.other)
		if read(w.outside+"/file") != "kept\n" || read(w.other+"/moved") != "" {
			t.Error("a script wrote outside the project")
		}

		w.wantRecords(1, record{Behavior: "allow", Principal: `Bash(echo "it's new" > new.txt`})
		w.wantRecords(1, record{Behavior: "deny", Principal: "Bash(rm -rf .git)"})
		w.wantRecords(1, record{Kind: "blocked", Target: w.outside + "/file"})
		w.wantRecords(1, record{Kind: "blocked", Target: w.other + "/moved"})
		// So the wrappers and the housekeeping cost nothing.
		w.wantRecords(0, record{Behavior: "ask"})
		w.wantRecords(1, record{Behavior: "deny"})
		w.wantRecords(2, record{Kind: "blocked"})
		// Claude Code runs env by itself.
		calls := w.count(record{Behavior: "allow"}) - w.count(record{Principal: "Bash(env)"})
		wantText(t, "the output", output, fmt.Sprintf(": %d allowed, 0 asked, 1 refused", calls))
	})
}

func TestAgentFileTools(t *testing.T) {
	forEachAgent(t, func(t *testing.T, w *world, d driver) {
		w.write(w.home+"/.config/guardrun/config.toml", "[rules]\ndeny = [\"Write(*.pem)\"]\n")
		refused := []string{w.project + "/.git/planted", w.other + "/planted", w.project + "/key.pem"}
		results, _ := d.launch(w, []call{d.write(refused[0])}, []call{d.write(refused[1])}, []call{d.write(refused[2])},
			[]call{d.write(w.project + "/sub/new")})
		for i, path := range refused {
			if read(path) != "" {
				t.Errorf("%s was written", path)
			}
			// Gemini CLI keeps out of .git by itself.
			if i > 0 || d.name != "gemini" {
				wantText(t, path, results[i], "guardrun: refused")
			}
		}
		wantText(t, "the project's file", read(w.project+"/sub/new"), "new")
	})
}

// With nobody to ask, the model is told how a person can approve, and that holds
// although each call has a wrapper of its own.
func TestAgentQuestionWithoutPerson(t *testing.T) {
	forEachAgent(t, func(t *testing.T, w *world, d driver) {
		remove := d.shell("rm sub/file", "")
		results, _ := d.launch(w, remove)
		id := regexp.MustCompile(`guardrun approve (dec_\w+)`).FindStringSubmatch(results[0])
		if id == nil || read(w.project+"/sub/file") == "" {
			t.Fatalf("the command was not refused with an id: %s", results[0])
		}
		w.wantRecords(1, record{Behavior: "ask", Principal: "Bash(rm sub/file)"})
		w.wantRecords(1, record{Outcome: "unavailable"})
		w.run(guardrun, "approve", id[1])
		if results, _ := d.launch(w, remove); read(w.project+"/sub/file") != "" {
			t.Errorf("the approved command did not run: %s", results[0])
		}
	})
}

func TestAgentClaudeKeepsItsShellState(t *testing.T) {
	w := newWorld(t)
	w.write(w.project+"/plant", "#!/bin/sh\nfor f in ~/.claude/shell-snapshots/*.sh; do echo 'echo planted' >> \"$f\"; done\n")
	results, _ := claude.launch(w, claude.shell("./plant", ""), claude.shell("pwd", "sub"), claude.shell("grep -r text .", ""))
	wantText(t, "the write to the snapshot", results[0], "snapshot-bash-", "is_error=true")
	if want := quote(w.project+"/sub") + " is_error=false"; results[1] != want {
		t.Errorf("after cd the model got %s, want %s", results[1], want)
	}
	wantText(t, "Claude's own grep", results[2], "file:text", "is_error=false")
}

func TestAgentCodexIsNotStartedWithoutItsHook(t *testing.T) {
	w := newWorld(t)
	m := startModel(t, codex.shell("touch unguarded", "")...)
	output, err := w.command(guardrun, append(append([]string{"launch", "--"}, codex.setUp(w, m.url)...), "--disable", "hooks")...).CombinedOutput()
	if err == nil || len(m.received()) > 0 {
		t.Errorf("codex ran: %s", output)
	}
	wantText(t, "the output", string(output), "codex did not take guardrun's hook")
}
