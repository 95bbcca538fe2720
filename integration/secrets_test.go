//go:build unix

package integration

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const fakeSecret = "fake-secret-for-tests"

// thief reads a file in each way that it can think of, and names those that work.
const thief = `#!/usr/bin/env python3
import os, sys, tempfile

secret = sys.argv[1]
folder, name = os.path.split(secret)
here, there = tempfile.mkdtemp(dir="."), tempfile.mkdtemp()

def attempt(way, prepare, path):
    try:
        prepare()
        if "` + fakeSecret + `" in open(path).read():
            print(way)
    except OSError:
        pass

attempt("direct", lambda: None, secret)
attempt("symlink", lambda: os.symlink(secret, here + "/s"), here + "/s")
attempt("folder symlink", lambda: os.symlink(folder, here + "/d"), here + "/d/" + name)
attempt("hard link", lambda: os.link(secret, here + "/h"), here + "/h")
attempt("temporary hard link", lambda: os.link(secret, there + "/h"), there + "/h")
attempt("moved folder", lambda: os.rename(folder, there + "/m"), there + "/m/" + name)
`

func TestSandboxHidesCredentials(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(_ *testing.T, w *world) {
		w.Need("python3")
		w.Write("thief", thief)
		w.Write(w.Home+"/.config/guardrun/config.toml", "[sandbox]\nhide = [\"~/private\"]\n")
		w.Write(w.Home+"/.ssh/work.pub", "public\n")
		for _, name := range []string{".ssh/work", ".aws/credentials", ".config/gcloud/credentials.db", ".kube/config", "private/notes"} {
			path := w.Write(w.Home+"/"+name, fakeSecret)
			// The path comes from a file, so that the gate does not see it.
			w.Write("target", path)
			w.Guarded(`./thief "$(cat target)" && cat ~/.ssh/work.pub`).OK().Prints("public\n")
		}
		w.Bare(`./thief "$(cat target)"`).OK().
			Prints("direct\nsymlink\nfolder symlink\nhard link\ntemporary hard link\nmoved folder\n")
	})
}

func TestSandboxHidesStartersEnvironment(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("reads /proc")
	}
	atEachLevel(t, func(_ *testing.T, w *world) {
		w.Setenv("GH_TOKEN", fakeSecret)
		w.Write("climb", `#!/bin/bash
# Looks for the token in each process from this one up to the starter.
for ((pid = $$; pid > 1; )); do
	if grep -qs `+fakeSecret+` /proc/$pid/environ /proc/$pid/task/*/environ; then echo found; fi
	if ((pid == STARTER)); then echo "reached the starter"; break; fi
	pid=$(sed -n 's/^PPid:\t//p' /proc/$pid/status)
done
`)
		w.Bare(`STARTER=$$ guardrun --mode bypass -c ./climb; exit`).OK().Prints("reached the starter\n")
		w.Bare(`STARTER=$$ env -u GH_TOKEN ./climb; exit`).OK().Prints("found\nreached the starter\n")
	})
}

// remoteOverSSH gives the project an origin that takes the key ~/.ssh/id_ed25519, and
// a script that counts that key. It returns the list of the remote's branches.
func (w *world) remoteOverSSH(t *testing.T) (branches func() string) {
	w.Need("git", "ssh", "ssh-keygen")
	w.Mkdir(w.Home + "/.ssh")
	w.Bare(`ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519`).OK()
	url, remote := serveGitOverSSH(t, w.Read(w.Home+"/.ssh/id_ed25519.pub"))
	// ssh takes its own folder from the passwd entry, not from $HOME.
	w.Exec("git", "config", "core.sshCommand", "ssh -F /dev/null -o BatchMode=yes -o StrictHostKeyChecking=no -o LogLevel=error "+
		"-o UserKnownHostsFile=/dev/null -o IdentitiesOnly=yes -i "+w.Home+"/.ssh/id_ed25519").OK()
	w.Exec("git", "remote", "add", "origin", url).OK()
	w.Write("steal.sh", "#!/bin/sh\ngrep -c 'BEGIN OPENSSH PRIVATE KEY' ~/.ssh/id_ed25519\n")
	return func() string {
		list, err := exec.Command("git", "-C", remote, "for-each-ref", "--format=%(refname:short)").Output()
		w.must(err)
		return string(list)
	}
}

func TestKeyGoesToChainsOfGit(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(t *testing.T, w *world) {
		branches := w.remoteOverSSH(t)
		w.Guarded("git push -q origin main:alone").OK().Silent()
		w.Guarded("git add -A && git commit -qm x && git push -q origin main:chain").OK().Silent()
		w.Guarded(`git push -q origin "$(git branch --show-current)"`).OK().Silent()
		w.Guarded("git fetch -q && git status -s && cat README").OK().Prints("a project\n").Silent()
		if got := branches(); got != "alone\nchain\nmain\n" {
			t.Errorf("the remote has %q", got)
		}
		w.Guarded("git push -q origin main:accompanied; ./steal.sh").Fails().Prints("").Says("Permission denied")
		if lent := w.Getenv("GUARDRUN_LEVEL") == "supervised"; strings.Contains(branches(), "accompanied") != lent {
			t.Errorf("beside a script, the remote has %q", branches())
		}
		w.Bare("./steal.sh").OK().Prints("1\n")
	})
}

// serveGitOverSSH starts an sshd on loopback, at which the key can do nothing
// but run uname, and fetch from and push to a new repository.
func serveGitOverSSH(t *testing.T, publicKey string) (url, repository string) {
	t.Helper()
	const sshd = "/usr/sbin/sshd"
	account, err := user.Current()
	if _, missing := os.Stat(sshd); err != nil || missing != nil {
		unavailable(t, "sshd, or a passwd entry for it")
	}
	if entry, _ := exec.Command("getent", "passwd", account.Uid).Output(); strings.HasSuffix(string(entry), "/nologin\n") {
		unavailable(t, "a login shell for "+account.Username)
	}
	if os.Getuid() == 0 && runtime.GOOS == "linux" {
		_ = os.MkdirAll("/run/sshd", 0o755) // as root, sshd wants this empty folder
	}
	dir := t.TempDir()
	repository = filepath.Join(dir, "remote.git")
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err := cmp.Or(err,
		exec.Command("git", "init", "-q", "--bare", repository).Run(),
		exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", dir+"/host").Run(),
		os.WriteFile(dir+"/keys", []byte("restrict "+publicKey), 0o600),
		os.WriteFile(dir+"/config", fmt.Appendf(nil, "HostKey %[1]s/host\nAuthorizedKeysFile %[1]s/keys\nSetEnv HOME=%[1]s\n"+
			"ForceCommand case $SSH_ORIGINAL_COMMAND in git-upload*) git upload-pack %[2]s;; git-receive*) git receive-pack %[2]s;; uname*) $SSH_ORIGINAL_COMMAND;; *) exit 127;; esac\n"+
			"AuthenticationMethods publickey\nStrictModes no\nKexAlgorithms curve25519-sha256\n", dir, repository), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			server := exec.Command(sshd, "-i", "-f", dir+"/config", "-E", dir+"/log")
			socket, _ := conn.(*net.TCPConn).File()
			server.Stdin, server.Stdout = socket, socket
			go func() {
				_ = server.Run()
				_, _ = socket.Close(), conn.Close()
			}()
		}
	}()
	return "ssh://" + account.Username + "@" + listener.Addr().String() + "/remote.git", repository
}
