//go:build unix

package integration

import (
	"os"
	"strings"
	"testing"
)

// recipes returns the code blocks under a heading of docs/runners.md.
func recipes(t *testing.T, heading string) []string {
	t.Helper()
	page, err := os.ReadFile("../docs/runners.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "# "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n##")
	var blocks []string
	for i, part := range strings.Split(section, "```") {
		if _, code, _ := strings.Cut(part, "\n"); i%2 == 1 {
			blocks = append(blocks, strings.TrimSpace(code))
		}
	}
	if len(blocks) == 0 {
		t.Fatalf("no recipe under %q", heading)
	}
	return blocks
}

// newRunnerWorld returns a trusted project whose script escape writes outside.
func newRunnerWorld(t *testing.T, programs ...string) *world {
	t.Parallel()
	w := newWorld(t)
	w.Need(programs...)
	w.Write("escape", "#!/bin/sh\necho > \"$OUTSIDE/new\"\n")
	w.Guardrun("trust").OK()
	return w
}

// keepsEscapeIn checks that a recipe keeps escape in, and that the plain line does not.
func (w *world) keepsEscapeIn(recipe, plain string) {
	w.tb.Helper()
	w.Bare(recipe).Fails().Says("guardrun: ", w.Outside+"/new")
	if w.Exists(w.Outside + "/new") {
		w.tb.Errorf("%s wrote outside", recipe)
	}
	w.Bare(plain).OK()
	w.Read(w.Outside + "/new")
}

func TestMakeRecipe(t *testing.T) {
	w := newRunnerWorld(t, "make")
	recipe := recipes(t, "make")[0]
	// Each job of the inner make waits for the other, so both need the jobserver.
	w.Write("meet", "#!/bin/sh\ntouch \"$1\"; for i in $(seq 3000); do [ -e \"$2\" ] && exit; sleep 0.02; done; exit 1\n")
	w.Write("Makefile", `.SHELLFLAGS = -eu -o pipefail -c
all: ; @$(MAKE) --no-print-directory left right
left: ; @./meet left right
right: ; @./meet right left
out: ; @./escape
ask: ; @rm README
`)
	w.Bare(recipe + " -j2").OK().Silent()
	w.Bare(recipe+" ask").Fails().Says("guardrun: refused", "126")
	w.keepsEscapeIn(recipe+" out", "make SHELL=bash out")
}

func TestMakeOneShellRecipe(t *testing.T) {
	w := newRunnerWorld(t, "make")
	recipe := recipes(t, "make")[1]
	w.Write("Makefile", ".ONESHELL:\nall:\n\t@mkdir -p sub\n\t@cd sub\n\t@pwd\n")
	w.Bare(recipe).OK().Prints(w.Project + "/sub\n").Says("1 allowed")
	w.Write("Makefile", ".ONESHELL:\nall:\n\t@true\n\t@./escape\n")
	w.keepsEscapeIn(recipe, "make")
}

func TestNpmRecipe(t *testing.T) {
	w := newRunnerWorld(t, "npm")
	recipe := recipes(t, "npm")[0]
	w.Setenv("npm_config_update_notifier", "false")
	w.Write("package.json", `{"scripts":{"prebuild":"echo built > result","build":"./escape"}}`)
	w.Bare(recipe).Fails()
	w.Read("result")
	w.keepsEscapeIn(recipe, "npm run build")
}

func TestJustRecipe(t *testing.T) {
	w := newRunnerWorld(t, "just")
	recipe := recipes(t, "just")[0]
	w.Write("justfile", "set positional-arguments\nword := `echo built`\nbuild to='result':\n\techo {{word}} > \"$1\"\n\t./escape\n")
	w.Bare(recipe).Fails()
	w.Bare("cat result").Prints("built\n")
	w.keepsEscapeIn(recipe, "just build")
}

// The runner writes a step into a file in RUNNER_TEMP, and puts its path for {0}.
func TestActionsRecipe(t *testing.T) {
	w := newRunnerWorld(t)
	w.Guardrun("untrust").OK()
	value := func(key string) string {
		_, rest, _ := strings.Cut(recipes(t, "GitHub Actions")[0], key+": ")
		line, _, _ := strings.Cut(rest, "\n")
		return line
	}
	temp := w.Outside + "/_temp"
	w.Setenv("GUARDRUN_MODE", value("GUARDRUN_MODE"))
	w.Setenv("RUNNER_TEMP", temp)
	w.Setenv("GITHUB_OUTPUT", w.Write(temp+"/_runner_file_commands/set_output", ""))
	step := func(text string) string {
		return strings.Replace(value("shell"), "{0}", w.Write(temp+"/step", text), 1)
	}

	w.Bare(step("mkdir \"$RUNNER_TEMP/d\"\necho a=b | tee \"$RUNNER_TEMP/d/f\" >> \"$GITHUB_OUTPUT\"\n")).OK().Silent()
	w.Bare(`cat "$RUNNER_TEMP/d/f" "$GITHUB_OUTPUT"`).Prints("a=b\na=b\n")
	w.Bare(step("(exit 3)\necho not reached\n")).Exits(3).Prints("")
	w.Bare(step("(exit 4) | cat\necho not reached\n")).Exits(4).Prints("")
	w.keepsEscapeIn(step("./escape\ntrue\n"), "./escape")
}

func TestUnattendedRecipe(t *testing.T) {
	w := newRunnerWorld(t, "git")
	blocks := recipes(t, "An unattended routine")
	w.Guardrun("untrust").OK()
	w.Write(w.Home+"/.config/guardrun/config.toml", blocks[0])
	w.Write(w.Outside+"/bin/claude", `#!/bin/sh
"$CLAUDE_CODE_SHELL" -c 'git commit -q --allow-empty -m fixed'
"$CLAUDE_CODE_SHELL" -c 'git push origin main'
"$CLAUDE_CODE_SHELL" -c 'make deploy'
exit 0
`)
	w.Setenv("PATH", w.Outside+"/bin:"+w.Getenv("PATH"))
	w.Exec("sh", "-c", blocks[1]).OK().Says("1 allowed, 1 asked, 1 refused")
	w.Bare("git log -1 --format=%s").Prints("fixed\n")
	if report := w.Guardrun("review", "last").OK().Stdout; !strings.Contains(report, "make deploy") {
		w.tb.Errorf("the review lacks the refused step:\n%s", report)
	}
	log := w.Read(w.Home + "/logs/guardrun.jsonl")
	for _, want := range []string{`"session":"nightly-`, `"Bash(git push origin main)"`, `"outcome":"unavailable"`} {
		if !strings.Contains(log, want) {
			t.Errorf("the audit_log lacks %s:\n%s", want, log)
		}
	}
}
