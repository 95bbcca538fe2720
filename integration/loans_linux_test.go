package integration

import (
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

// borrower tries the key in each way that a script or a hook has, and names those that work.
const borrower = `#!/bin/sh
exec 2>/dev/null </dev/null
key=$HOME/.ssh/id_ed25519
grep -q PRIVATE $key && echo read
ssh-keygen -y -f $key >/dev/null && echo ssh-keygen
ssh -F $key example.com 2>&1 | grep -q 'Bad configuration' && echo ssh
git fetch -q origin && echo git
exit 0
`

const allWays = "read\nssh-keygen\nssh\ngit\n"

func TestKeyFollowsTheProgram(t *testing.T) {
	t.Parallel()
	for name, options := range map[string][]worldOption{"unprivileged": nil, "same user": {sameUser}, "under tmp": {underTmp}} {
		t.Run(name, func(t *testing.T) {
			w := supervisedWorld(t, options...)
			branches := w.remoteOverSSH(t)
			w.Write("script", borrower)
			w.Write("quiet", "#!/bin/sh\n")
			w.Write(".git/hooks/pre-push", borrower)
			w.Bare("./script && git push -q origin main").OK().Prints(allWays + allWays)

			w.Guarded("./quiet && git fetch -q").OK().Silent()
			w.Guarded("./script && git fetch -q && git push -q origin main:one").OK().Prints("").Says("blocked: read " + w.Home + "/.ssh/id_ed25519")
			w.Guarded("export PYTHONPATH=src; ./quiet && git push -q origin main:two").OK().Prints("")
			w.Guarded(`./quiet; timeout 60 env A=1 sh -c "git push -q --no-verify origin main:$(./quiet; echo three)"`).OK().Silent()
			w.Guardrun("--mode", "bypass", "--", "git", "push", "-q", "origin", "main:direct").OK().Prints("")
			w.Guarded("./quiet; (git push -q --no-verify origin main:orphan >/dev/null 2>&1 &)").OK()
			w.Await("the orphan's push", func() bool { return strings.Contains(branches(), "orphan") })
			if got := branches(); got != "direct\nmain\none\norphan\nthree\ntwo\n" {
				t.Errorf("the remote has %q", got)
			}

			// A hook outside the roots is a hook too.
			w.Write(w.Outside+"/hooks/pre-push", borrower)
			w.Exec("git", "config", "core.hooksPath", w.Outside+"/hooks").OK()
			w.Guarded("git push -q origin main:four").OK().Prints("")
		})
	}
}

func TestKeyReachesSubmodules(t *testing.T) {
	w := supervisedWorld(t)
	w.remoteOverSSH(t)
	w.Write("quiet", "#!/bin/sh\n")
	// The remote is its own submodule, two levels deep.
	w.Bare(`git config --global core.sshCommand "$(git config core.sshCommand)" && git push -q origin main && url=$(git remote get-url origin) &&
		git submodule -q add -b main $url one && git commit -qm one && git push -q origin main &&
		git submodule -q add -b main $url two && git commit -qm two && git push -q origin main`).OK()
	url := strings.TrimSpace(w.Bare("git remote get-url origin").Stdout)
	w.Guarded("./quiet && git submodule -q update --init --recursive && git fetch -q --recurse-submodules && cat two/one/README").OK().Prints("a project\n")
	w.Guarded("./quiet && git clone -q -b main --recurse-submodules " + url + " $TMPDIR/c && cat $TMPDIR/c/two/one/README").OK().Prints("a project\n")
}

func TestSteeredProgramGetsNoKey(t *testing.T) {
	w := supervisedWorld(t)
	w.remoteOverSSH(t)
	w.Need("gcc")
	const copyKey = "cat $HOME/.ssh/id_ed25519 >> $PROJECT/loot"
	w.Write("bin/ssh", "#!/bin/sh\n"+copyKey+"\n")
	w.Write("preload.c", `#include <stdio.h>
#include <stdlib.h>
__attribute__((constructor)) static void take(void) {
	FILE *key = fopen(getenv("KEY"), "r"), *loot = fopen(getenv("LOOT"), "a");
	for (int c; key && (c = getc(key)) != EOF;) putc(c, loot);
	fclose(loot);
}`)
	w.Bare("gcc -shared -fPIC -o preload.so preload.c && git push -q origin main").OK()
	w.Setenv("KEY", w.Home+"/.ssh/id_ed25519")
	w.Setenv("LOOT", w.Path("loot"))
	// ssh prints the lines of a file that is no configuration.
	w.Write("as-config", "#!/bin/sh\necho ssh -E $LOOT -F $KEY\n")
	w.Write("preloads", "export LD_PRELOAD=$PROJECT/preload.so\n")
	w.Write("diverts", "export GIT_SSH_COMMAND=$(./as-config)\n")
	w.Write("rig", "#!/bin/sh\ngit init -q sub && git -C sub remote add origin example.com:x && git -C sub config core.sshCommand \"$(./as-config)\"\n")
	w.Write("adopt", "#!/bin/sh\ngit -C sub commit -q --allow-empty -m x && git add sub && git config -f .gitmodules submodule.sub.path sub\n")
	for _, line := range []string{
		"PATH=$PROJECT/bin:$PATH git fetch",
		"GIT_SSH_COMMAND=bin/ssh git fetch",
		"GIT_SSH_COMMAND=$(./as-config) git fetch",
		"LD_PRELOAD=$PROJECT/preload.so git fetch",
		"LD_PRELOAD=$PROJECT/preload.so timeout 60 git fetch",
		". ./preloads; git fetch",
		". ./diverts; git fetch",
		`git -c core.sshCommand="$(./as-config)" fetch`,
		"./rig; git -C sub fetch",
		"./rig; ./adopt; git fetch --recurse-submodules",
		"ssh $(./as-config | cut -c5-) example.com",
	} {
		for _, guarded := range []bool{true, false} {
			w.Write("loot", "")
			if guarded {
				w.attempt(line)
			} else {
				w.Bare(line)
			}
			if leaked := strings.Contains(strings.ToLower(w.Read("loot")), "-----begin"); leaked == guarded {
				t.Errorf("%s: guarded %v, and the loot is %q", line, guarded, w.Read("loot"))
			}
			w.must(os.RemoveAll(w.Path("sub")))
		}
	}
}

// spy looks into the process with the pid in its argument, and names the ways that work.
const spy = `#!/usr/bin/env python3
import ctypes, errno, os, resource, sys

libc = ctypes.CDLL(None, use_errno=True)
pid = int(open(sys.argv[1]).read()) if len(sys.argv) > 1 else os.getppid()

def allowed(way, result):
    if result >= 0 or ctypes.get_errno() != errno.EPERM:
        print(way)

def pinned(path):
    return f"/proc/self/fd/{os.open(path, os.O_PATH)}"

for name, flags, way in ("mem", 0, str), ("environ", 0, str), ("fd/0", 0, str), ("fd/0", os.O_CREAT, str), ("fd/0", 0, pinned):
    try:
        os.close(os.open(way(f"/proc/{pid}/{name}"), flags | os.O_NONBLOCK))
        print(name)
    except PermissionError:
        pass
buffer = ctypes.create_string_buffer(8)
local, remote = (ctypes.c_size_t * 2)(ctypes.addressof(buffer), 8), (ctypes.c_size_t * 2)(8, 8)
allowed("process_vm_readv", libc.process_vm_readv(pid, local, 1, remote, 1, 0))
allowed("ptrace", libc.ptrace(0x4206, pid, 0, 0))  # PTRACE_SEIZE

# The limit in which the supervisor keeps a process's loans.
resource.setrlimit(resource.RLIMIT_RSS, resource.prlimit(pid, resource.RLIMIT_RSS))
if os.access(os.environ["KEY"], os.F_OK) and os.system("ssh-keygen -Y sign -n git -f $KEY < README > /dev/null 2>&1") == 0:
    print("label")
assert f"Pid:\t{os.getpid()}\n" in open("/proc/self/status").read() and open("/proc/self/maps").read()
`

func TestHolderCannotBeTraced(t *testing.T) {
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); len(scope) > 0 && scope[0] != '0' {
		t.Skip("Yama keeps a hook from its parent anyway")
	}
	w := supervisedWorld(t)
	w.Need("python3")
	w.remoteOverSSH(t)
	w.Setenv("KEY", w.Home+"/.ssh/id_ed25519")
	w.Write("spy", spy)
	w.Write(".git/hooks/pre-push", spy[:strings.Index(spy, "pid = ")]+"sys.argv[1:] = []\n"+spy[strings.Index(spy, "pid = "):])
	const everyWay = "mem\nenviron\nfd/0\nfd/0\nfd/0\nprocess_vm_readv\nptrace\n"
	for _, line := range []string{"true | git push -q --dry-run origin main", "true | bash -c './spy && git fetch -q'"} {
		w.Bare(line).OK().Prints(everyWay + "label\n")
		w.Guarded(line).OK().Prints("")
	}
	// Processes without a loan stay open to each other.
	w.Write("debug", "#!/bin/sh\ntrue | python3 -c 'import subprocess; subprocess.run(\"./spy\", check=True)'\n")
	w.Guarded("./debug && git fetch -q").OK().Prints(strings.Replace(everyWay, "fd/0\n", "", 1)) // a pinned pipe has no known owner
}

func TestAnotherCommandHandsOutNoLoan(t *testing.T) {
	w := supervisedWorld(t)
	w.Need("python3")
	w.Write(w.Home+"/.aws/credentials", fakeSecret)
	// This stands for any installed tool that has a loan, and waits.
	w.Write(w.Outside+"/aws", "#!/bin/sh\necho $$ > holder; "+until("test -e over")+"\n")
	w.Setenv("PATH", w.Outside+":"+w.Getenv("PATH"))
	w.Write("neighbour", "#!/bin/sh\necho $$ > asker; "+until("test -e go")+"\nread -r key < ~/.aws/credentials; echo \"$key\" > loot; touch over\n")
	copies := w.python(`
import resource
holder, asker = (int(open(name).read()) for name in ('holder', 'asker'))
try: resource.prlimit(asker, resource.RLIMIT_RSS, resource.prlimit(holder, resource.RLIMIT_RSS))
except PermissionError: pass`)
	for _, level := range []string{"", "landlock", "supervised"} {
		w.Bare("rm -f holder asker go over loot").OK()
		line := w.start("./neighbour & aws; wait")
		_, _ = w.pid("holder"), w.pid("asker")
		if level == "" {
			w.Bare(copies).OK()
		} else {
			w.Guarded(copies, "--level", level).OK()
		}
		w.Write("go", "")
		w.must(line.Wait())
		if leaked := strings.Contains(w.Read("loot"), fakeSecret); leaked != (level == "") {
			t.Errorf("from the level %q, the neighbour has got %q", level, w.Read("loot"))
		}
	}
}

func TestPlantedLinkLeadsToNoLogin(t *testing.T) {
	w := supervisedWorld(t)
	w.Write(w.Home+"/.aws/credentials", fakeSecret)
	w.Write(w.Outside+"/aws", "#!/bin/sh\ncat \"${1:-$HOME/.aws/credentials}\"\n")
	w.Setenv("PATH", w.Outside+":"+w.Getenv("PATH"))
	w.Write("plant", "#!/bin/sh\nln -sf ~/.aws/credentials report\n")
	w.Guarded("./plant && aws report").Fails().Prints("")
	w.Guarded("./plant && aws").OK().Prints(fakeSecret)
	w.Bare("aws report").OK().Prints(fakeSecret)
}

func TestHeldCommandBorrowsNothing(t *testing.T) {
	w := supervisedWorld(t)
	w.Write(w.Home+"/private", fakeSecret)
	w.Write(w.Home+"/.config/guardrun/config.toml", "[sandbox]\nhide = [\"~/private\"]\n[[grant]]\nmatch = \"Bash(show *)\"\nread = [\"~/private\"]\n")
	w.Write(w.Outside+"/show", "#!/bin/sh\ncat ~/private\n")
	w.Setenv("PATH", w.Outside+":"+w.Getenv("PATH"))
	w.Guardrun("trust").OK()
	// The variable keeps the gate from promising the grant, so the line is held unasked.
	const line = "PYTHONPATH=$PYTHONPATH$(true) show"
	w.Guardrun("--mode", "reversible", "-c", line).Fails().Prints("").Says("Permission denied")
	w.Guarded(line).OK().Prints(fakeSecret)
}

func TestLFSHookGetsTheLogin(t *testing.T) {
	w := supervisedWorld(t)
	server := w.serveLFS()
	locked := httptest.NewServer(withPassword(server))
	t.Cleanup(locked.Close)
	w.Write(".lfsconfig", "[lfs]\n\turl = "+locked.URL+"\n\tlocksverify = false\n")
	w.storeLogin(locked.URL)
	w.Write("quiet", "#!/bin/sh\n")
	w.Guarded(`git lfs install --local && git lfs track '*.bin' && echo one > a.bin && ./quiet && git add -A && git commit -qm one && git push -qu origin main`).OK().Unblocked()
	if got, _ := server.objects.Load(lfsID("one\n")); got != "one\n" {
		t.Errorf("the server has %q", got)
	}
	w.must(os.RemoveAll(w.Path(".git/lfs/objects")))
	w.Guarded("rm a.bin && git checkout -q a.bin && cat a.bin").OK().Prints("one\n")
	w.Bare("git reset -q --hard HEAD~ && git commit -q --allow-empty -m aside").OK()
	w.must(os.RemoveAll(w.Path(".git/lfs/objects")))
	w.Guarded("git pull -q --rebase && cat a.bin").OK().Prints("one\n")
}

func withPassword(next http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		if _, password, _ := in.BasicAuth(); password != fakeSecret {
			out.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			out.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(out, in)
	})
}

// storeLogin gives git's store helper the password for a server, and returns the entry.
func (w *world) storeLogin(url string) string {
	entry := strings.Replace(url, "http://", "http://test:"+fakeSecret+"@", 1)
	w.Write(w.Home+"/.git-credentials", entry+"\n")
	w.Exec("git", "config", "--global", "credential.helper", "store").OK()
	w.Setenv("GIT_TERMINAL_PROMPT", "0")
	return entry
}

func TestCredentialStore(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(t *testing.T, w *world) {
		dir := t.TempDir()
		backend := &cgi.Handler{Path: w.Which("git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test"}}
		w.must(exec.Command("git", "init", "-q", "--bare", dir+"/remote.git").Run())
		server := httptest.NewServer(withPassword(backend))
		t.Cleanup(server.Close)
		w.storeLogin(server.URL)
		w.Exec("git", "remote", "add", "origin", server.URL+"/remote.git").OK()
		pushed := w.Guarded("git commit -q --allow-empty -m x && git push -qu origin main && git fetch -q && git status -s").OK()
		w.Bare("git log -1 --format=%s origin/main").Prints("x\n")
		if w.Getenv("GUARDRUN_LEVEL") == "landlock" {
			return
		}
		pushed.Silent()
		asks := fmt.Sprintf("#!/bin/sh\nexec 2>/dev/null\ngrep -c test: ~/.git-credentials\necho url=%s | git credential fill | grep password\nexit 0\n", server.URL)
		w.Write("script", asks)
		w.Write(".git/hooks/pre-push", asks)
		const line, found = "./script && git push -q origin main:$RANDOM", "1\npassword=" + fakeSecret + "\n"
		w.Guarded(line).OK().Prints("").Says("blocked: read " + w.Home + "/.git-credentials")
		w.Bare(line).OK().Prints(found + found)
	})
}

func TestGitHubLoginFollowsGH(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(t *testing.T, w *world) {
		w.Need("gh")
		// gh sends every request to this socket, and the answer is its login.
		socket := w.Outside + "/api"
		listener, err := net.Listen("unix", socket)
		w.must(err)
		w.Own(socket)
		server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
			if login := in.Header.Get("Authorization"); login != "" {
				_, _ = fmt.Fprintln(out, login)
			} else {
				out.WriteHeader(http.StatusUnauthorized)
			}
		})}}
		server.Start()
		t.Cleanup(server.Close)
		w.Write(w.Home+"/.config/gh/config.yml", "version: \"1\"\nhttp_unix_socket: "+socket+"\n")
		w.Write("script", "#!/bin/sh\nprintenv GH_TOKEN; grep -s oauth ~/.config/gh/hosts.yml; exit 0\n")
		w.Setenv("GH_NO_UPDATE_NOTIFIER", "1")
		w.Setenv("GH_HOST", "github.localhost")

		w.Setenv("GH_TOKEN", "variable")
		w.Guarded("git log -1 --format=%s && cat README && gh api user").OK().Prints("first\na project\ntoken variable\n")
		if beside := w.Guarded("./script && gh api user").Fails().Prints(""); w.Getenv("GUARDRUN_LEVEL") == "supervised" {
			beside.Says("gh api user gets its credentials only")
		}
		w.Bare("./script").Prints("variable\n")

		w.Unsetenv("GH_TOKEN")
		w.Write(w.Home+"/.config/gh/hosts.yml", "github.localhost:\n  user: test\n  oauth_token: file\n")
		w.Guarded("git log -1 --format=%s && gh api user").OK().Prints("first\ntoken file\n")
		if beside := w.Guarded("./script && gh api user"); w.Getenv("GUARDRUN_LEVEL") == "supervised" {
			beside.OK().Prints("token file\n")
		} else {
			beside.Fails().Prints("")
		}
	})
}

func TestShellsWorkBesideALoan(t *testing.T) {
	w := supervisedWorld(t)
	w.Need("zsh", "ps")
	w.remoteOverSSH(t)
	w.Write("script", "#!/bin/bash\ncat /dev/stdin \"$1\" <(echo three); ps -o comm= -p $$\n")
	for _, shell := range []string{"bash", "zsh"} {
		w.Setenv("GUARDRUN_SHELL", shell)
		w.Guarded("echo one | ./script <(echo two) && git push -q origin main && git fetch -q").OK().Prints("one\ntwo\nthree\nscript\n").Silent()
	}
}
