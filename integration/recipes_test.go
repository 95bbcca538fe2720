//go:build unix

package integration

import (
	"os"
	"strings"
	"testing"
)

// recipes returns the code blocks under a heading of docs/agents.md.
func recipes(t *testing.T, heading string) []string {
	t.Helper()
	page, err := os.ReadFile("../docs/agents.md")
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

func TestUnattendedRecipe(t *testing.T) {
	w := newRunnerWorld(t, "git")
	blocks := recipes(t, "An unattended routine")
	w.Guardrun("untrust").OK()
	w.Write(w.Home+"/.config/guardrun/config.toml", blocks[0])
	w.Write(w.Outside+"/bin/claude", `#!/bin/sh
"$CLAUDE_CODE_SHELL" -c 'git commit -q --allow-empty -m fixed'
"$CLAUDE_CODE_SHELL" -c 'git push origin main'
"$CLAUDE_CODE_SHELL" -c 'rm README'
exit 0
`)
	w.Setenv("PATH", w.Outside+"/bin:"+w.Getenv("PATH"))
	w.Exec("sh", "-c", blocks[1]).OK().Says("1 allowed, 1 asked, 2 refused")
	w.Bare("git log -1 --format=%s").Prints("fixed\n")
	log := w.Read(w.Home + "/logs/guardrun.jsonl")
	for _, want := range []string{`"session":"nightly-`, `"Bash(git push origin main)"`, `"outcome":"unavailable"`} {
		if !strings.Contains(log, want) {
			t.Errorf("the audit_log lacks %s:\n%s", want, log)
		}
	}
}
