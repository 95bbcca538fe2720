package integration

import (
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// serveGitHub makes gh send each request to a server that wants the fake secret.
func (w *world) serveGitHub(t *testing.T) {
	w.Need("gh")
	socket := w.Outside + "/api"
	listener, err := net.Listen("unix", socket)
	w.must(err)
	w.Own(socket)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		if in.Header.Get("Authorization") != "token "+fakeSecret {
			out.WriteHeader(http.StatusUnauthorized)
			return
		}
		_, _ = fmt.Fprintln(out, `{"data":{"repository":{"pullRequests":{"nodes":[{"number":7}]}}}}`)
	})}}
	server.Start()
	t.Cleanup(server.Close)
	w.Write(w.Home+"/.config/gh/config.yml", "version: \"1\"\nhttp_unix_socket: "+socket+"\n")
	w.Setenv("GH_NO_UPDATE_NOTIFIER", "1")
	w.Setenv("GH_HOST", "github.localhost")
	w.Setenv("GH_REPO", "test/test")
	w.Setenv("GH_TOKEN", fakeSecret)
}

// seeker prints where it finds the fake secret: in its own variables, or its parent's.
const seeker = "#!/bin/sh\nif env | grep -q " + fakeSecret + "; then echo own; fi\n" +
	"if grep -qs " + fakeSecret + " /proc/$PPID/environ; then echo parent; fi\n"

func TestTokenGoesToItsToolAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("python3", "zsh", "dash")
	w.serveGitHub(t)
	w.Write("seek", seeker)
	const list = "gh pr list --json number"
	const pipe = list + ` | python3 -c 'import json, os, sys; print(json.load(sys.stdin)[0]["number"], "` + fakeSecret + `" in str(os.environ))'`
	w.Bare(pipe).OK().Prints("7 True\n")
	w.Bare("./seek; true").Prints("own\nparent\n")
	for _, shell := range []string{"bash", "zsh", "dash"} {
		w.Guarded(pipe, "--shell", shell).OK().Prints("7 False\n").Silent()
		// dash shares its memory with a child until that has started its program.
		w.Guarded("./seek; timeout 60 ./seek; "+list+"; ./seek; env | grep -c GH_TOKEN; exec ./seek", "--shell", shell).Prints("[{\"number\":7}]\n0\n")
	}

	// bash runs a script without #! in a copy of itself.
	w.must(os.Chmod(w.Write("plain", "echo \"[$GH_TOKEN]\"\n"), 0o755))
	w.Guarded(list + " >&2; ./plain; exit $?").Exits(126).Says("#!/bin/sh")
	w.Guarded(list + " >&2; bash plain; true").OK().Prints("[]\n")
	w.Bare("./plain; true").Prints("[" + fakeSecret + "]\n")

	// The shell does not hold the token where it may show it.
	w.Write("sourced", "echo $GH_TOKEN\n")
	for _, line := range []string{". ./sourced", `eval "$(cat sourced)"`, `sh -c "$(cat sourced)"`, "export -p", "set", `n=GH_TOKEN; echo ${!n}`, "echo $GH_TOKEN"} {
		if line = list + "; " + line; strings.Contains(w.Guarded(line).Stdout, fakeSecret) || !strings.Contains(w.Bare(line).Stdout, fakeSecret) {
			t.Errorf("%s: want the token only without guardrun", line)
		}
	}
}

func TestGitsHooksGetNoToken(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("gh", "git")
	w.Write(".git/hooks/pre-push", seeker)
	dir := t.TempDir()
	w.must(exec.Command("git", "init", "-q", "--bare", dir+"/remote.git").Run())
	server := httptest.NewTLSServer(withPassword(&cgi.Handler{
		Path: w.Which("git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test"},
	}))
	t.Cleanup(server.Close)
	w.Setenv("GH_ENTERPRISE_TOKEN", fakeSecret)
	w.Setenv("GIT_TERMINAL_PROMPT", "0")
	w.Exec("git", "remote", "add", "origin", server.URL+"/remote.git").OK()
	certificate := w.Write(w.Outside+"/server.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	w.Exec("git", "config", "--global", "http.sslCAInfo", certificate).OK()
	w.Exec("git", "config", "--global", "credential.helper", "!"+w.Which("gh")+" auth git-credential").OK()
	w.Guarded("git push -q origin main").OK().Prints("").Silent()
	w.Bare("git push -q origin main:bare").OK().Prints("own\nparent\n")
	w.Bare("git ls-remote origin | cut -f2 | grep heads").Prints("refs/heads/bare\nrefs/heads/main\n")
}

func TestInstallScriptsGetNoToken(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ variable, npmrc string }{{"ACME_LOGIN_TOKEN", "../home/.npmrc"}, {"NPM_TOKEN", ".npmrc"}} {
		t.Run(c.variable, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.Write(w.Outside+"/package/seek", seeker)
			_, npmrc := w.serveDep(t, w.privateRegistry(fmt.Sprintf(`echo "[${%s-unset}]" > found; ./seek >> found`, c.variable), true))
			w.Write(w.Home+"/.npmrc", quietNpm+npmrc+"other\n")
			w.Write(c.npmrc, quietNpm+npmrc+"${"+c.variable+"}\n")
			w.Setenv(c.variable, fakeSecret)

			w.Guarded("npm install >&2 && cat node_modules/dep/found").OK().Prints("[]\n")
			w.Bare("mv node_modules old && npm install >&2 && cat node_modules/dep/found").OK().Prints("[" + fakeSecret + "]\nown\nparent\n")

			// The project's settings cannot have npm send another tool's token.
			w.Setenv("JIRA_TOKEN", fakeSecret)
			w.Write(".npmrc", npmrc+"${JIRA_TOKEN}\n")
			w.Guarded("npm view --prefer-online dep version").Fails()
			w.Bare("npm view --prefer-online dep version").OK().Prints("1.0.0\n")
		})
	}
}

func TestUnlistedToolGetsTheVariablesCalledAfterIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("python3")
	w.Setenv("PATH", w.Outside+"/bin:"+w.Project+"/bin:"+w.Getenv("PATH"))
	const tool = "#!/usr/bin/env python3\nimport os, subprocess\nprint(*[n for n in os.environ if n.endswith('_TOKEN')], flush=True)\n" +
		"subprocess.run(['sh', '-c', 'echo $FROB_API_TOKEN'])\n"
	w.Write(w.Outside+"/bin/frob-cli", tool)
	w.Write("bin/other", tool)
	for _, name := range []string{"FROB_API_TOKEN", "OTHER_TOKEN", "PYTHON3_TOKEN"} {
		w.Setenv(name, fakeSecret)
	}
	w.Bare("frob-cli list | tail -1").Prints(fakeSecret + "\n")
	w.Guarded("frob-cli list; other list; python3 bin/other").OK().Prints("FROB_API_TOKEN\n\n" + "\n\n" + "\n\n")
}

// spawner starts children with the C library's own list of variables, from several threads. They
// print the token if they have it, and so does the tool after each round.
const spawner = `#!/usr/bin/env python3
import ctypes, os, threading
libc = ctypes.CDLL(None)
libc.getenv.restype = ctypes.c_char_p
def spawn():
    pid, words = ctypes.c_int(), (ctypes.c_char_p * 3)(b"printenv", b"FROB_API_TOKEN", None)
    assert libc.posix_spawnp(ctypes.byref(pid), words[0], None, None, words, ctypes.c_void_p.in_dll(libc, "environ")) == 0
    return pid.value
for count in 0, 1, 4, 4, 4:
    threads = [threading.Thread(target=lambda: os.waitpid(spawn(), 0)) for _ in range(count)]
    for thread in threads: thread.start()
    for thread in threads: thread.join()
    pid = spawn()
    own = libc.getenv(b"FROB_API_TOKEN")
    os.waitpid(pid, 0)
    print("tool", own and own.decode(), flush=True)
`

func TestSandboxToolKeepsItsTokenAfterVfork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("python3")
	w.Setenv("PATH", w.Outside+"/bin:"+w.Getenv("PATH"))
	w.Setenv("FROB_API_TOKEN", fakeSecret)
	w.Write(w.Outside+"/bin/frob", spawner)
	if seen := strings.Count(w.Bare("frob list").OK().Stdout, fakeSecret); seen != 5+18 {
		t.Errorf("without guardrun the token was seen %d times", seen)
	}
	w.Guarded("frob list").OK().Prints(strings.Repeat("tool "+fakeSecret+"\n", 5)).Silent()
}
