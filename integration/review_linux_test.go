package integration

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/internal/review"
	"github.com/guardrun/guardrun/internal/state/audit"
)

// night runs a line as an unattended agent of the session "night" would.
func (w *world) night(line string, options ...string) result {
	w.tb.Helper()
	return w.Guardrun(slices.Concat([]string{"--trust", "--mode", "reversible", "--session", "night"}, options, []string{"-c", line})...)
}

func (w *world) sessions() (list []review.Summary) {
	w.tb.Helper()
	for line := range strings.Lines(w.Guardrun("sessions", "--json").OK().Silent().Stdout) {
		var s review.Summary
		w.must(json.Unmarshal([]byte(line), &s))
		list = append(list, s)
	}
	return list
}

func TestSessionsAndLast(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Guardrun("sessions").OK().Prints("").Says("no session yet")
	w.Guardrun("review").Exits(125).Says("no session yet")
	w.Guarded("touch early", "--session", "evening").OK()
	w.launchScript("robot", `bash -c 'echo new > README; touch made gone'; bash -c 'rm gone'; bash -c 'git push'; bash -c 'mv .git old'`,
		"--trust", "--mode", "reversible", "--session", "night").Exits(126).Says("2 allowed, 1 asked, 1 refused")
	list := w.sessions()
	want := review.Summary{ID: "night", Agent: "robot", Project: w.Project, Calls: 4, Files: 2, Questions: 1, Refusals: 1}
	if want.Started, want.Ended = list[len(list)-1].Started, list[len(list)-1].Ended; len(list) != 2 || list[1] != want || !want.Ended.After(want.Started) {
		t.Fatalf("the sessions are %+v", list)
	}
	w.Guardrun("changes", "--session", "last").OK().Shows("SESSION", " night ")
	w.Guardrun("audit", "--session", "last").OK().Shows("session night")
	w.Guardrun("config", "show", "--session", "last").OK().Shows("session: night")
	w.Guardrun("diff", "--session=last", "--stat").OK().Prints(" README | 2 +-\n made   | 0\n 2 files changed, 1 insertion(+), 1 deletion(-)\n")
	w.Guarded("guardrun diff --session last --stat", "--session", "evening").OK().Shows(" early | 0")
	w.Guarded("guardrun review", "--session", "evening").OK().Shows("# Session `evening`")
	w.Guarded("guardrun review night", "--session", "evening").Exits(126).Says("only its own session")
	if own := w.Guarded("guardrun sessions", "--session", "evening").OK().Shows("evening").Stdout; strings.Contains(own, "night") {
		t.Errorf("a command sees another session:\n%s", own)
	}
	w.launchScript("robot", `bash -c 'touch resumed'`, "--mode", "bypass", "--session", "last").OK().Says("guardrun review evening")
	w.night("true").OK()

	// A person's undo starts no session, so that last stays the same.
	w.Guardrun("undo", "--session", "last", "made").OK()
	if list = w.sessions(); len(list) != 2 || list[1].ID != "night" || list[1].Undone || !list[1].PartlyUndone || list[0].Files != 2 {
		t.Fatalf("after the undo of a file the sessions are %+v", list)
	}
	w.Guardrun("undo", "--session", "last").OK()
	if list = w.sessions(); !list[1].Undone || list[0].Undone || w.Read("README") != "a project\n" {
		t.Fatalf("after the undo the sessions are %+v", list)
	}
	w.Guardrun("review", "nigth").Exits(125).Says("no session", "night")
	w.Guardrun("changes", "forget", "--session", "last").OK()
	w.Guardrun("audit", "rm", "last").OK()
	w.Guardrun("audit", "rm", "last").OK()
	// Without a trail, a session is known by what it changed.
	w.Guardrun("review", "last").OK().Shows("# Session `evening`", "created `resumed`")
}

func TestTrailHasStatusAndInput(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const line = "sh <<'END'\ntouch made; sleep 0.05; exit 3\nEND"
	w.Guarded(line).Exits(3)
	w.Guarded("touch other").OK()
	records := auditRecords(w)
	if len(records) != 2 || slices.ContainsFunc(records, func(r audit.Record) bool { return r.Kind != audit.KindDecision || r.Status == nil }) {
		t.Fatalf("the records are %+v", records)
	}
	if r := records[0]; *r.Status != 3 || r.Duration < 50 || r.Subject() != line || *records[1].Status != 0 {
		t.Errorf("the records are %+v", records)
	}
	w.Guarded("cat <<END\nthe input\nEND").OK()
	w.Guardrun("audit").OK().Shows("status: 3, after ", "the input")
}

func TestReviewAsMarkdown(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write(".gitignore", ".env\n")
	w.Write(".env", "KEY=old-secret\n")
	w.Write("packed", "in an old commit\n")
	w.Write("escape", "#!/bin/sh\necho > \"$OUTSIDE/new\"\n")
	w.Bare("git add . && git commit -qm more && git rm -q --cached packed && git commit -qm less && git gc -q").OK()
	w.Write("notes", "the only copy\n")
	w.Write("<img src=x>`*\x1b[2J", "````\n\x1b]0;title\a\n")
	w.night("rm README packed notes .env ./*img*; touch scratch").OK()
	w.night("rm scratch").OK()
	w.night("./escape").Fails()
	w.night("mv .git old").Exits(126)
	w.night("mv .git old").Exits(126)
	w.night("git push", "--automagic").Exits(128)
	w.night("cat <<'END'\n```\n::error::<b>\nEND").OK()
	report := w.Guardrun("review").OK().Silent().Shows("7 steps, 5 files changed, 1 question, 2 refusals, 1 block.", `## Worth a look

- **Refused** (step 4 and 1 more): `+"`mv .git old`"+`
- **Blocked** (step 3): `+"`create "+w.Outside+"/new`"+`
- **Cannot be taken back** (step 6): `+"`git push`"+`
- **Deleted, and not in git** (step 1): `+"`.env`"+` and 2 more

`, "- deleted `README`\n", "- deleted `packed`\n", "- deleted `notes`, not in git", "- deleted `` <img src=x>`*\\x1b[2J ``, not in git",
		"3. **exit ", "   ````console\n   $ cat <<'END'\n   > ```\n   > ::error::<b>\n   > END\n   ````\n", "`````diff\n", "-the only copy\n", "# .env: hidden").Stdout
	if strings.Contains(report, "old-secret") || regexp.MustCompile(`[\x00-\x08\x0b-\x1f]`).MatchString(report) {
		t.Errorf("the report has a secret or a control character:\n%q", report)
	}
}

func TestMarkdownMasksTypedSecrets(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.night("echo DB_PASSWORD=hunter2 > settings\ntrue --token hunter2").OK()
	w.night("API_TOKEN=hunter2 mv .git old").Exits(126)
	w.night("curl -u me:hunter2 -X DELETE https://example.com/a").Exits(126)
	w.Guardrun("audit").OK().Shows("hunter2")
	w.Guardrun("review").OK().Shows("> true --token ***", "+DB_PASSWORD=***", "API_TOKEN=*** mv .git old", "-u me:***").Omits("hunter2")
}

func TestRefusalNamesAWaitingSetting(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write("escape", "#!/bin/sh\necho > \"$OUTSIDE/new\"\n")
	w.Guardrun("trust").OK()
	const waits = "not in force until the user runs guardrun trust"
	if r := w.Guardrun("-c", "touch a").Exits(126); strings.Contains(r.Stderr, waits) {
		t.Errorf("nothing waits: %s", r.Stderr)
	}
	w.Write(".guardrun/config.toml", "[rules]\nallow = [\"Bash(touch *)\"]\n[sandbox]\nwrite = [\""+w.Outside+"\"]\n")
	w.Guardrun("-c", "touch a").Exits(126).Says("guardrun approve", waits, ".guardrun/config.toml:")
	w.Guardrun("--mode", "auto", "-c", "./escape").Fails().Says("blocked", waits)
	w.Guardrun("trust").OK()
	w.Guardrun("-c", "touch a").OK().Silent()
}

func TestSummaryAfterOnlyFileTools(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	call := func(tool, input string) string {
		return `echo '{"hook_event_name":"PreToolUse","session_id":"s","tool_name":"` + tool + `","tool_input":` + input + `}' | "${CLAUDE_CODE_SHELL%/*}/guardrun" hook claude` + "\n"
	}
	read := call("Read", `{"file_path":"README"}`)
	if r := w.launchScript("claude", read, "--trust").OK().Says("1 allowed, 0 asked, 0 refused"); strings.Contains(r.Stderr, "not guarded") {
		t.Errorf("a needless warning: %s", r.Stderr)
	}
	// This command is announced, and never reaches guardrun's shell.
	w.launchScript("claude", read+call("Bash", `{"command":"ls"}`)).OK().Says("not guarded")
}

func TestDemo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	script, err := os.ReadFile("../packaging/demo")
	w.must(err)
	demo := w.Write(w.Outside+"/demo", string(script))
	w.Exec(demo, binary(), w.Outside+"/scratch").OK().Silent().Shows("## Worth a look", "restored notes/ideas.txt", "Every check passed")
	w.Exec(demo, w.Which("true"), w.Outside+"/scratch").Exits(1).Says("FAILED")
	w.Bare(`ls -A "$OUTSIDE/scratch"; ls -A ~`).OK().Prints("")
}

func TestMarkdownShowsNoFileWhoseIgnoreRuleIsGone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write("api/.gitignore", "local.ini\n")
	w.Bare("git add api && git commit -qm api").OK()
	w.Write("api/local.ini", "private\n")
	w.Write(".env.local", "private\n")
	w.night("rm -r api .env.local; mkdir api; echo public > api/new").OK()
	w.Guardrun("review").OK().Shows("-local.ini", "+public").Omits("private")
}

func TestReviewFollowsWhoseAFileIs(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, line := range []string{"mkdir gen; echo a > gen/a", "mv gen out", "rm -r out", "echo b > used", "rm used"} {
		w.night(line).OK()
	}
	w.Guardrun("review").OK().Omits("not in git")
	w.Write("used", "the person's\n")
	w.Write("notes", "the only copy\n")
	for _, line := range []string{"rm used", "echo c > scratch", "mv notes scratch", "rm scratch"} {
		w.night(line).OK()
	}
	w.Guardrun("review").OK().Shows("(step 6): `used`", "(step 9): `scratch`")
}

func TestReviewOfAnUndoneStepHasNoDiff(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.night("cat > long <<END\n" + strings.Repeat("a line\n", 3000) + "the last\nEND").OK()
	w.Guardrun("review").OK().Shows("## Changes", " bytes]…", "> the last")
	w.Guardrun("undo").OK()
	w.Guardrun("review").OK().Omits("## Changes")
}

func TestReviewOfAKilledCommandAndATornTrail(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write("end", "#!/bin/sh\nkill -9 \"$FRONT\"; sleep 5\n")
	w.Bare(`(FRONT=$BASHPID exec guardrun --trust --mode auto --session night -c ./end); echo $?`).Prints("137\n")
	w.Bare(`printf '{"kind":"dec' >> ~/.local/state/guardrun/decision/night.jsonl`).OK()
	w.night("echo a > new && guardrun undo").OK()
	w.Guardrun("review").Shows("1. **no end** `./end`", "`echo a > new && guardrun undo`", "not an audit record")
	if out := w.Guardrun("sessions", "--json").Stdout; !strings.Contains(out, `"calls":2,`) {
		t.Errorf("the session is %s", out)
	}
}
