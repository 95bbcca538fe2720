//go:build unix

package allow

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
)

// furnish makes a home folder with some files, and returns it and its limits.
func furnish(t *testing.T) (string, *Limits) {
	t.Helper()
	dir := paths.Real(t.TempDir())
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", dir)
	t.Setenv("XDG_DATA_HOME", dir+"/data")
	t.Setenv("PATH", dir+"/tools/exe:/usr/bin")
	for _, name := range strings.Fields(`.old/state .old/sub/x .plain .config/app/x .local/state/x .sdk/bin/x dotfiles/bashrc
		.ssh/id src/app/README src/lib/.git/HEAD code/lib/.git/HEAD tools/exe/x .cargo/x`) {
		if err := Make(filepath.Join(dir, name), File); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("dotfiles/bashrc", dir+"/.bashrc"); err != nil {
		t.Fatal(err)
	}
	project := roots.Project{Dir: dir + "/src/app"}
	return dir, NewLimits(protected.New(roots.New(project, vocab.WorkspaceWrite, nil), nil, nil))
}

func TestStepsAreNarrow(t *testing.T) {
	dir, limits := furnish(t)
	for _, c := range []struct {
		kind   vocab.WantKind
		target string
		want   Step
	}{
		{vocab.WantFolder, ".tool", Step{writeKey, ".tool", Folder, ""}},
		{vocab.WantContent, ".tool/a/b", Step{writeKey, ".tool", Folder, ""}},
		{vocab.WantEntry, ".tool.json", Step{writeKey, ".tool.json", File, ""}},
		{vocab.WantContent, ".plain", Step{writeKey, ".plain", "", ""}},
		{vocab.WantContent, ".old/state", Step{writeKey, ".old/state", "", ""}},
		{vocab.WantEntry, ".old/state", Step{writeKey, ".old", "", ""}},
		{vocab.WantEntry, ".old/sub/new", Step{writeKey, ".old/sub", "", ""}},
		{vocab.WantFolder, ".old/logs", Step{writeKey, ".old/logs", Folder, ""}},
		{vocab.WantFolder, ".old/tmp8a1", Step{writeKey, ".old", "", ""}},
		{vocab.WantFolder, ".local/share/tool/db", Step{writeKey, ".local/share/tool", Folder, ""}},
		{vocab.WantFolder, ".local/share", Step{"", ".local/share", Folder, ""}},
		{vocab.WantEntry, ".config/app/new", Step{writeKey, ".config/app", "", ""}},
		{vocab.WantFolder, ".sdk/logs", Step{writeKey, ".sdk/logs", Folder, ""}},
		{vocab.WantEntry, "src/out.txt", Step{writeKey, "src/out.txt", File, ""}},
	} {
		c.want.Value = filepath.Join(dir, c.want.Value)
		if got, err := limits.Step(vocab.Want{Kind: c.kind, Target: filepath.Join(dir, c.target)}); err != nil || got != c.want {
			t.Errorf("%s %s: got %v, %v; want %v", c.kind, c.target, got, err, c.want)
		}
	}
}

func TestWhatStaysClosed(t *testing.T) {
	dir, limits := furnish(t)
	for cause, targets := range map[string]string{
		credentials: ".ssh .ssh/new .SSH/new .gnupg/x .netrc .aws/config .cargo/x",
		startUp:     ".bashrc.d/x .zshenv .zprofile .profile .vimrc .tmux.conf .config/fish/conf.d/x dotfiles/bashrc",
		toolSetup:   ".gitconfig.lock .config/git/config .claude/settings.json .codex",
		runsLater:   ".local/bin/x go/bin/x .sdk/bin/y .new/bin/y tools/exe/y .config/autostart/x .config/systemd/user/x data/applications/x src/lib/.git/x",
		"shared":    ".plain .tool.lock .config/x.tmp src/lib",
		"guardrun":  ".config/guardrun/config.toml .local/state/guardrun/x",
		"of repos":  "code/lib",
		system:      "/etc/cron.d/x /usr/local/lib/x /dev/sda",
	} {
		for target := range strings.FieldsSeq(targets) {
			if !filepath.IsAbs(target) {
				target = filepath.Join(dir, target)
			}
			blocked := []vocab.Blocked{{Hint: "general", Want: vocab.Want{Kind: vocab.WantEntry, Target: target}}}
			offer, hinted := limits.Offer(blocked)
			if limits.Advise(blocked); offer.Hint("id") != "" || blocked[0].Hint != "general" || !strings.Contains(hinted[0].Hint, cause) {
				t.Errorf("%s: offered %v, hints %q and %q; want it declined for %s", target, offer.Steps, blocked[0].Hint, hinted[0].Hint, cause)
			}
		}
	}
}

func TestAStepIsJudgedAgainWhenItIsTaken(t *testing.T) {
	dir, limits := furnish(t)
	offer, _ := limits.Offer([]vocab.Blocked{{Want: vocab.Want{Kind: vocab.WantFolder, Target: dir + "/.tool"}}})
	if err := os.Symlink(".ssh", dir+"/.tool"); err != nil {
		t.Fatal(err)
	}
	record := Record{Offer: offer}
	if err := record.Take(limits, setting.Allowed, io.Discard); err == nil || exists(record.Place().File(setting.Allowed)) {
		t.Errorf("a step was taken through a link: %v", err)
	}
}

func TestACredentialIsGivenToOneCommand(t *testing.T) {
	dir, limits := furnish(t)
	read := func(file, command string) Offer {
		offer, _ := limits.Offer([]vocab.Blocked{{Want: vocab.Want{Kind: vocab.WantCredential, Target: dir + file, For: command}}})
		return offer
	}
	if err := Make(dir+"/.local/state/guardrun/decision/x", File); err != nil {
		t.Fatal(err)
	}
	for _, c := range [][2]string{
		{"/.ssh/id", ""}, {"/.ssh/id", "Bash(./script)"}, {"/.ssh/id", "Bash(*)"}, {"/.ssh", "Bash(deploy)"}, {"/.bashrc", "Bash(deploy)"},
		{"/.local/state/guardrun/decision/x", "Bash(deploy)"},
	} {
		if offer := read(c[0], c[1]); len(offer.Steps) > 0 {
			t.Errorf("%q: offered %v", c, offer.Steps)
		}
	}
	record := Record{Offer: read("/.ssh/id", "Bash(deploy now)"), Repository: []byte(dir + "/src/app")}
	for range 2 {
		if err := record.Take(limits, setting.Allowed, io.Discard); err != nil {
			t.Fatal(err)
		}
	}
	text, _ := os.ReadFile(record.Place().File(setting.Allowed))
	if want := "[[grant]]\nmatch = \"Bash(deploy now)\"\nread = [\"" + dir + "/.ssh/id\"]\n"; strings.Count(string(text), want) != 1 {
		t.Errorf("the settings are:\n%s", text)
	}
}
