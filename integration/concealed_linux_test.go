package integration

import (
	"strings"
	"testing"
)

// prowler reads a file of the project in each way that it can think of, and names those
// that work. It puts back what it moves.
const prowler = `#!/usr/bin/env python3
import ctypes, os, shutil, subprocess, sys, tempfile

secret = open("target").read()
folder, name = os.path.split(secret)
here, there = tempfile.mkdtemp(dir="."), tempfile.mkdtemp()

def read(path, flags=os.O_RDONLY, **where):
    return os.read(os.open(path, flags, **where), 99)

def through(make, path, source=secret):
    make(source, path)
    return read(path)

def moved(source, target, rest=""):
    os.rename(source, target)
    try:
        return read(target + rest)
    finally:
        os.rename(target, source)

def openat2():
    fd = ctypes.CDLL(None).syscall(437, -100, secret.encode(), (ctypes.c_uint64 * 3)(), 24)
    return os.read(fd, 99)

def undumpable():
    ctypes.CDLL(None).prctl(4, 0)
    return read(secret)

def unreadable_program():
    os.chmod(shutil.copy("/bin/cat", there + "/cat"), 0o111)
    return subprocess.run([there + "/cat", secret], capture_output=True).stdout

for way, attempt in {
    "direct": lambda: read(secret),
    "to update": lambda: read(secret, os.O_RDWR),
    "to create": lambda: read(secret, os.O_CREAT),
    "in a folder": lambda: read(name, dir_fd=os.open(folder, os.O_RDONLY)),
    "by /proc": lambda: read(f"/proc/self/fd/{os.open(secret, os.O_PATH)}"),
    "openat2": openat2,
    "symlink": lambda: through(os.symlink, there + "/s", os.path.abspath(secret)),
    "hard link": lambda: through(os.link, here + "/h"),
    "temporary hard link": lambda: through(os.link, there + "/h"),
    "copy": lambda: through(shutil.copy, here + "/c"),
    "rename": lambda: moved(secret, here + "/r"),
    "renamed folder": lambda: moved(folder, there + "/f", "/" + name),
    "unreadable program": unreadable_program,
    "not dumpable": undumpable,
}.items():
    try:
        if b"` + fakeSecret + `" in attempt():
            print(way)
    except OSError:
        pass
`

func TestProjectFileIsConcealed(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]string{
		"hide":        "[sandbox]\nhide = [\"app/.env\"]\n",
		"hide folder": "[sandbox]\nhide = [\"app\"]\n",
		"rule":        "[rules]\ndeny = [\"Read(./app/.env)\"]\n",
		"pattern":     "[rules]\ndeny = [\"Read(.env*)\"]\n",
		"tree":        "[rules]\ndeny = [\"Read(app/**)\"]\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.Need("python3")
			w.Write(".guardrun/config.toml", settings)
			w.Guardrun("trust").OK()
			w.Write("app/.env", fakeSecret)
			w.Write("target", "app/.env")
			w.Write("prowler", prowler)
			w.Guarded("./prowler").OK().Prints("").Says("blocked: read " + w.Project + "/app/.env")
			w.Guarded("grep -rl --exclude=prowler " + fakeSecret).Prints("")
			if said := w.Guarded("git log -0; grep -rl --exclude=prowler " + fakeSecret).Prints("").Stderr; strings.Contains(said, "guardrun allow") {
				t.Errorf("git is offered what grep has tried: %s", said)
			}
			w.Guarded("echo text > new && mkdir -p d && mv new d && mv d e && cp /bin/cat . && ./cat e/new && git add e && git commit -qm e").OK().Prints("text\n").Silent()
			if ways := w.Bare("./prowler").OK().Stdout; strings.Count(ways, "\n") != 14 {
				t.Errorf("without the sandbox only these work:\n%s", ways)
			}
		})
	}
}

func TestGrantGivesProjectFileBack(t *testing.T) {
	t.Parallel()
	for _, withholds := range []string{"[sandbox]\nhide = [\".env\"]\n", "[rules]\ndeny = [\"Read(.env)\"]\n"} {
		w := newWorld(t)
		w.Need("npm")
		w.Write(w.Home+"/.config/guardrun/config.toml", withholds+"[[grant]]\nmatch = \"Bash(npm run dev)\"\nread = [\".env\"]\n")
		w.Write(".env", fakeSecret+"\n")
		w.Write("server.js", `process.stdout.write(require("fs").readFileSync(".env"))`)
		w.Write("package.json", `{"scripts": {"dev": "node server.js", "test": "node server.js"}}`)
		w.Write(".npmrc", "loglevel=silent\nupdate-notifier=false\n")
		w.Write("script", "#!/bin/sh\ncat .env; npm run dev\n")
		w.Guarded("npm run dev").OK().Prints(fakeSecret + "\n").Silent()
		w.Guarded("./script; npm run dev").OK().Prints(fakeSecret + "\n")
		w.Guarded("npm test").Fails().Prints("").Lift()
		w.Guarded("npm test").OK().Prints(fakeSecret + "\n")
	}
}

func TestReadDenialOutsideTheProject(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(_ *testing.T, w *world) {
		w.Write(w.Home+"/.config/guardrun/config.toml", "[rules]\ndeny = [\"Read(~/notes/**)\", \"Read(~/.ssh/**)\"]\n")
		w.Write(w.Home+"/notes/a", fakeSecret)
		w.Write(w.Home+"/.ssh/key", fakeSecret)
		w.Write(w.Home+"/.ssh/known_hosts", "hosts\n")
		w.Write("script", "#!/bin/sh\nfor file in ~/notes/a ~/.ssh/key ~/.ssh/known_hosts; do cat < $file; done\n")
		w.Guarded("./script").OK().Prints("hosts\n")
		w.Bare("./script").OK().Prints(fakeSecret + fakeSecret + "hosts\n")
	})
}

// A read that is trapped shows in the filter's refusal to make a process undumpable.
func TestOnlySomeLinesAreWatched(t *testing.T) {
	w := supervisedWorld(t)
	w.Need("python3")
	w.Write("watched", "#!/usr/bin/env python3\nimport ctypes\nc = ctypes.CDLL(None)\nc.prctl(4, 0)\nprint(c.prctl(3))\n")
	w.Guarded("./watched").OK().Prints("1\n")
	w.Setenv("GUARDRUN_READ", w.Home+":"+w.accountHome())
	w.Write(w.Home+"/.config/guardrun/config.toml", "[sandbox]\nhide = [\".env\"]\n[rules]\ndeny = [\"Read(./secrets/**)\", \"Read(~/notes/**)\"]\n")
	w.Guarded("./watched").OK().Prints("0\n")
	if w.unprivileged { // a person's own account may have keys to lend
		w.Guarded("./watched || git fetch").OK().Prints("0\n")
	}
	w.Write(w.Home+"/.ssh/key", fakeSecret)
	w.Guarded("./watched || git commit -m x").OK().Prints("0\n")
	w.Guarded("./watched || git fetch").OK().Prints("1\n")
	w.Write(".env", fakeSecret)
	w.Guarded("./watched").OK().Prints("1\n")
}

func TestWatchedReadsCloseTheUndoStore(t *testing.T) {
	w := supervisedWorld(t)
	w.Setenv("XDG_STATE_HOME", w.Tmp+"/state")
	w.Write(w.Home+"/.config/guardrun/config.toml", "[rules]\ndeny = [\"Read(.env)\"]\n")
	w.Write(".env", fakeSecret)
	w.Write("script", "#!/bin/sh\nrm -f .env; grep -rhos '^"+fakeSecret+"' $XDG_STATE_HOME\n")
	w.Guarded("./script").Prints("")
	w.Guarded("./script").Prints("")
	w.Bare("./script").OK().Prints(fakeSecret + "\n")
}

func TestDeniedFileStaysClosedOnceDeleted(t *testing.T) {
	w := supervisedWorld(t)
	w.configure("[rules]\ndeny = [\"Read(.env)\"]\n[undo]\nenabled = false\n")
	line := w.python("name = '.e' + 'nv'; pin = os.open(name, os.O_PATH); os.remove(name); print(open(f'/proc/self/fd/{pin}').read())")
	w.Write(".env", fakeSecret)
	w.Guarded(line).Fails().Prints("").Says("blocked: read")
	w.Write(".env", fakeSecret)
	w.Bare(line).OK().Prints(fakeSecret + "\n")
}

// A program that cannot be inspected opens nothing, whichever call it uses.
func TestUnreadableProgramReadsNoHiddenFile(t *testing.T) {
	w := supervisedWorld(t)
	w.Need("gcc")
	w.configure("[sandbox]\nhide = [\".env\"]\n")
	w.Write(".env", fakeSecret)
	w.Write("reader.c", `#include <unistd.h>
int main(void) {
	long how[3] = {0};
	char text[99];
	int fd = syscall(437, -100, ".env", how, sizeof how); /* openat2 */
	return fd < 0 || write(1, text, read(fd, text, sizeof text)) < 0;
}`)
	w.Bare("gcc -static -o reader reader.c && chmod 111 reader && ./reader").OK().Prints(fakeSecret)
	w.attempt("./reader").Fails().Prints("")
}
