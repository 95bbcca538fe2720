package integration

import (
	"fmt"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
)

// privateRemote serves the project's main branch to those who know the password, and makes
// that its origin. It returns the server's URL.
func (w *world) privateRemote(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	w.must(exec.Command("git", "init", "-q", "--bare", "-b", "main", dir+"/remote.git").Run())
	w.must(exec.Command("git", "-C", dir+"/remote.git", "config", "uploadpack.allowFilter", "true").Run())
	server := httptest.NewServer(withPassword(&cgi.Handler{
		Path: w.Which("git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test"},
	}))
	t.Cleanup(server.Close)
	w.Setenv("GIT_TERMINAL_PROMPT", "0")
	w.Exec("git", "remote", "add", "origin", server.URL+"/remote.git").OK()
	w.Exec("git", "push", "-q", "--all", strings.Replace(server.URL, "//", "//test:"+fakeSecret+"@", 1)+"/remote.git").OK()
	return server.URL
}

// startKeyring starts a session bus with gnome-keyring on it.
func (w *world) startKeyring() {
	w.Need("dbus-daemon", "gnome-keyring-daemon", "secret-tool")
	w.Setenv("XDG_RUNTIME_DIR", w.Outside)
	w.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+w.Outside+"/bus")
	w.Write(w.Outside+"/bus.conf", `<busconfig><type>session</type><listen>unix:path=`+w.Outside+`/bus</listen><auth>EXTERNAL</auth>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`)
	w.Bare(`dbus-daemon --config-file="$OUTSIDE/bus.conf" --fork && echo password | gnome-keyring-daemon --unlock --components=secrets >/dev/null 2>&1`).OK()
	w.Await("the keyring", func() bool {
		return w.Bare("echo x | secret-tool store --label=probe is up && echo up").Stdout == "up\n"
	})
}

// inBothModes calls test with a way to run a line, in auto and in reversible mode.
func (w *world) inBothModes(test func(run func(line string) result)) {
	w.Guardrun("trust").OK()
	for _, mode := range []string{"auto", "reversible"} {
		// A stop makes the same text ask.
		test(func(line string) result { w.tb.Helper(); return w.Guardrun("--mode", mode, "-c", line+" # "+mode) })
	}
}

func TestKeyringGoesToItsToolsAlone(t *testing.T) {
	w := supervisedWorld(t)
	w.Symlink(extraTools+"/gh", w.Outside+"/bin/gh") // Debian's knows no keyring
	w.Setenv("PATH", w.Outside+"/bin:"+w.Getenv("PATH"))
	w.serveGitHub(t)
	w.Unsetenv("GH_TOKEN")
	w.startKeyring()
	w.Write(w.Home+"/.config/gh/hosts.yml", "github.localhost:\n  user: test\n  users:\n    test:\n")
	w.Bare("printf %s " + fakeSecret + " | secret-tool store --label=gh service gh:github.localhost username test").OK()
	const lookUp = "secret-tool lookup service gh:github.localhost"
	w.Write(w.Outside+"/bin/git-credential-keyring", "#!/bin/sh\n[ $1 = get ] || exit 0\necho username=test\necho password=$("+lookUp+")\n")
	w.Exec("git", "config", "--global", "credential.helper", "keyring").OK()
	const steals = "#!/bin/sh\nexec 2>/dev/null\n" + lookUp + " && echo\ngh auth token\nexit 0\n"
	w.Write("script", steals)
	w.commit()
	w.privateRemote(t)
	w.Write(".git/hooks/reference-transaction", "#!/bin/sh\n[ $1 != committed ] || ./script >> loot\n")

	const line = "./script && gh pr list --json number"
	w.Bare(line).OK().Prints(fakeSecret + "\n" + fakeSecret + "\n[{\"number\":7}]\n")
	w.inBothModes(func(run func(string) result) {
		run("gh pr list --json number").OK().Prints("[{\"number\":7}]\n").Silent()
		run(line).OK().Prints("[{\"number\":7}]\n")
		w.Bare("git update-ref -d refs/remotes/origin/main; rm -f loot").OK()
		if run("git fetch -q").OK(); w.Read("loot") != "" {
			t.Errorf("a hook has got %q", w.Read("loot"))
		}
	})
}

func TestCredentialCacheGoesToGitAlone(t *testing.T) {
	w := supervisedWorld(t)
	url := w.privateRemote(t)
	w.Exec("git", "config", "--global", "credential.helper", "cache --timeout 600").OK()
	w.Bare(fmt.Sprintf(`printf 'url=%s\nusername=test\npassword=%s\n' | git credential approve >/dev/null 2>&1`, url, fakeSecret)).OK()
	w.Write("script", "#!/bin/sh\necho url="+url+" | git credential-cache get 2>/dev/null | grep password\nexit 0\n")
	w.commit()
	w.Bare("./script").Prints("password=" + fakeSecret + "\n")
	w.inBothModes(func(run func(string) result) {
		run("git fetch -q").OK().Silent()
		run("./script").OK().Prints("")
		run("./script && git fetch -q").OK().Prints("")
	})
	w.Guarded("git fetch -q", "--level", "landlock").OK().Silent()
	w.Write(".git/hooks/pre-push", w.Read("script"))
	w.Guarded("git push -q origin main").OK().Prints("")
}

func TestPartialCloneFetchesOnDemand(t *testing.T) {
	w := supervisedWorld(t)
	w.Bare("echo two > README && git commit -qam two && git switch -qc side && echo side > README && git commit -qam side && git switch -q main").OK()
	url := w.privateRemote(t)
	w.storeLogin(url)
	clones := 0
	for _, mode := range []string{"auto", "reversible"} {
		for line, want := range map[string]string{
			"git switch -q side && cat README": "side\n", "git blame -s README | cut -d' ' -f3": "two\n", "git log -p | grep -c 'a project'": "2\n",
		} {
			clones++
			w.Dir = w.Root
			w.Exec("git", "clone", "-q", "--filter=blob:none", url+"/remote.git", fmt.Sprint("clone", clones)).OK()
			w.Dir = fmt.Sprint(w.Root, "/clone", clones)
			w.Bare("git rev-list --all --objects --missing=print | grep -c '^?'").Prints("2\n")
			w.Guardrun("trust").OK()
			w.Guardrun("--mode", mode, "-c", line).OK().Prints(want).Silent()
		}
	}
}

func TestJujutsuFetchesWithTheKey(t *testing.T) {
	w := supervisedWorld(t)
	w.Need("jj")
	w.Setenv("PATH", extraTools+":"+w.Getenv("PATH")) // it needs a newer git than Debian's
	w.remoteOverSSH(t)
	w.Bare("git add -A && git commit -qm more && git push -q origin main:other && jj --quiet git init --colocate").OK()
	w.inBothModes(func(run func(string) result) {
		run("jj git fetch").OK()
		run("./steal.sh; jj git fetch").OK().Prints("")
	})
}
