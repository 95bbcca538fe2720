//go:build unix

package remedy_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/internal/approval/allow"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/setting/remedy"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
)

// furnish makes a home folder with some files, and returns it and its limits.
func furnish(t *testing.T) (string, *remedy.Limits) {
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
		if err := remedy.Make(filepath.Join(dir, name), remedy.File); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("dotfiles/bashrc", dir+"/.bashrc"); err != nil {
		t.Fatal(err)
	}
	project := roots.Project{Dir: dir + "/src/app"}
	return dir, remedy.NewLimits(protected.New(roots.New(project, vocab.WorkspaceWrite, nil), nil, nil))
}

func TestStepsAreNarrow(t *testing.T) {
	dir, limits := furnish(t)
	for _, c := range []struct {
		kind   vocab.WantKind
		target string
		want   remedy.Step
	}{
		{vocab.WantFolder, ".tool", remedy.Step{Key: "write", Value: ".tool", Makes: remedy.Folder}},
		{vocab.WantContent, ".tool/a/b", remedy.Step{Key: "write", Value: ".tool", Makes: remedy.Folder}},
		{vocab.WantEntry, ".tool.json", remedy.Step{Key: "write", Value: ".tool.json", Makes: remedy.File}},
		{vocab.WantContent, ".plain", remedy.Step{Key: "write", Value: ".plain"}},
		{vocab.WantContent, ".old/state", remedy.Step{Key: "write", Value: ".old/state"}},
		{vocab.WantEntry, ".old/state", remedy.Step{Key: "write", Value: ".old"}},
		{vocab.WantEntry, ".old/sub/new", remedy.Step{Key: "write", Value: ".old/sub"}},
		{vocab.WantFolder, ".old/logs", remedy.Step{Key: "write", Value: ".old/logs", Makes: remedy.Folder}},
		{vocab.WantFolder, ".old/db.tmp-8a1", remedy.Step{Key: "write", Value: ".old"}},
		{vocab.WantFolder, ".old/temp.8a1", remedy.Step{Key: "write", Value: ".old"}},
		{vocab.WantFolder, ".old/tmp8a1", remedy.Step{Key: "write", Value: ".old"}},
		{vocab.WantFolder, ".local/share/tool/db", remedy.Step{Key: "write", Value: ".local/share/tool", Makes: remedy.Folder}},
		{vocab.WantFolder, ".local/share", remedy.Step{Key: "", Value: ".local/share", Makes: remedy.Folder}},
		{vocab.WantEntry, ".config/app/new", remedy.Step{Key: "write", Value: ".config/app"}},
		{vocab.WantFolder, ".sdk/logs", remedy.Step{Key: "write", Value: ".sdk/logs", Makes: remedy.Folder}},
		{vocab.WantEntry, "src/out.txt", remedy.Step{Key: "write", Value: "src/out.txt", Makes: remedy.File}},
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
		"credentials":                               ".ssh .ssh/new .SSH/new .gnupg/x .netrc .aws/config .cargo/x",
		"start-up files":                            ".bashrc.d/x .zshenv .zprofile .profile .vimrc .vimrc.local .kshrc_work .tmux.conf .config/fish/conf.d/x dotfiles/bashrc",
		"settings of git or of an agent":            ".gitconfig.lock .config/git/config .claude/settings.json .codex",
		"things that later run outside the sandbox": ".local/bin/x go/bin/x .sdk/bin/y .new/bin/y tools/exe/y .config/autostart/x .config/systemd/user/x data/applications/x src/lib/.git/x .m2/wrapper/dists/x .gradle/wrapper/dists/x",
		"shared":                 ".plain .tool.lock .config/x.tmp src/lib",
		"guardrun":               ".config/guardrun/config.toml .local/state/guardrun/x",
		"of repos":               "code/lib",
		"the system's own files": "/etc/cron.d/x /usr/local/lib/x /dev/sda",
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

func TestABareRepositoryIsOpenedWholeOrNotAtAll(t *testing.T) {
	dir, limits := furnish(t)
	for _, repository := range []string{"/remotes/p.git/", "/.tool/p.git/"} {
		for name := range strings.FieldsSeq("HEAD config objects/info/x refs/heads/main hooks/x.sample") {
			if err := remedy.Make(dir+repository+name, remedy.File); err != nil {
				t.Fatal(err)
			}
		}
	}
	const push = "Bash(git push origin main)"
	for _, c := range []struct {
		kind                 vocab.WantKind
		target, command, key string // without a key it is declined
	}{
		{vocab.WantRead, "remotes/p.git/HEAD", push, "write"},
		{vocab.WantRead, "remotes/p.git/HEAD", "Bash(git fetch)", "read"},
		{vocab.WantRead, "remotes/p.git/refs/heads/main", "", "read"},
		{vocab.WantFolder, "remotes/p.git/objects/tmp_objdir-incoming-a1", "", "write"},
		{vocab.WantEntry, "remotes/p.git/refs/heads/main.lock", "", "write"},
		{vocab.WantEntry, "remotes/p.git/hooks/post-receive", "", ""},
		{vocab.WantContent, "remotes/p.git/config", "", ""},
		{vocab.WantEntry, "remotes/p.git", "", ""},
		{vocab.WantEntry, ".tool/p.git/HEAD.lock", "", ""},
	} {
		got, err := limits.Step(vocab.Want{Kind: c.kind, Target: filepath.Join(dir, c.target), For: c.command})
		if (err != nil) != (c.key == "") || err == nil && got != (remedy.Step{Key: c.key, Value: dir + "/remotes/p.git"}) {
			t.Errorf("%v: got %v, %v", c, got, err)
		}
	}
}

func TestAStepIsJudgedAgainWhenItIsTaken(t *testing.T) {
	dir, limits := furnish(t)
	offer, _ := limits.Offer([]vocab.Blocked{{Want: vocab.Want{Kind: vocab.WantFolder, Target: dir + "/.tool"}}})
	if err := os.Symlink(".ssh", dir+"/.tool"); err != nil {
		t.Fatal(err)
	}
	record := allow.Record{Offer: offer}
	if err := record.Take(limits, setting.Allowed, io.Discard); err == nil || paths.Exists(record.Place().File(setting.Allowed)) {
		t.Errorf("a step was taken through a link: %v", err)
	}
}

func TestACredentialIsGivenToOneCommand(t *testing.T) {
	dir, limits := furnish(t)
	read := func(file, command string) remedy.Offer {
		offer, _ := limits.Offer([]vocab.Blocked{{Want: vocab.Want{Kind: vocab.WantCredential, Target: dir + file, For: command}}})
		return offer
	}
	if err := remedy.Make(dir+"/.local/state/guardrun/decision/x", remedy.File); err != nil {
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
	record := allow.Record{Offer: read("/.ssh/id", "Bash(deploy now)"), Repository: []byte(dir + "/src/app")}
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
