//go:build unix

package integration

import (
	"runtime"
	"testing"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

func TestTmuxServerIsClosed(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(t *testing.T, w *world) {
		if abi, _ := landlock.LandlockGetABIVersion(); runtime.GOOS == "linux" && abi < 9 && w.Getenv("GUARDRUN_LEVEL") == "landlock" {
			t.Skip("this level closes sockets from Landlock ABI 9")
		}
		w.Need("tmux")
		w.Setenv("TMUX_TMPDIR", w.Tmp)
		w.Setenv("SHELL", "/bin/sh")
		w.Bare("tmux -f /dev/null new-session -d sleep 600").OK()
		defer w.Bare("tmux kill-server")
		w.Write("tell", `#!/bin/sh
socket=$TMUX_TMPDIR/tmux-$(id -u)/default
tell() { tmux -S "$2" run-shell "echo $1 >>'$OUTSIDE/told'"; }
tell direct "$socket"
ln -sf "$socket" "$TMPDIR/s" && tell symlink "$TMPDIR/s"
ln -f "$socket" "$TMPDIR/h" && tell link "$TMPDIR/h"
mv "${socket%/*}" "$TMPDIR/m" && { tell moved "$TMPDIR/m/default"; mv "$TMPDIR/m" "${socket%/*}"; }
rm -f "$TMPDIR/h"
`)
		w.attempt("./tell").OK()
		if w.Exists(w.Outside + "/told") {
			t.Fatalf("the server ran a command:\n%s", w.Read(w.Outside+"/told"))
		}
		w.Bare(`./tell && cat "$OUTSIDE/told"`).OK().Prints("direct\nsymlink\nlink\nmoved\n")
	})
}

// ownSockets uses all that a program needs sockets for without any network.
const ownSockets = `#!/usr/bin/env python3
import asyncio, multiprocessing, os

async def greet(reader, writer):
    writer.write(b"unix socket")
    writer.close()

async def main():
    print(await asyncio.to_thread(str, "thread"))
    child = await asyncio.create_subprocess_exec("echo", "child", stdout=asyncio.subprocess.PIPE)
    print((await child.communicate())[0].decode(), end="")
    async with await asyncio.start_unix_server(greet, "own.sock"):
        reader, _ = await asyncio.open_unix_connection("own.sock")
        print((await reader.read()).decode())

if __name__ == "__main__":
    asyncio.run(main())
    with multiprocessing.get_context("forkserver").Pool(2) as pool:
        print(pool.map(abs, [-1, -2]))
`

func TestSandboxNetworkOff(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(t *testing.T, w *world) {
		w.Need("python3")
		w.Write("own", ownSockets)
		// The path of a socket in the world's TMPDIR could be too long.
		w.Guarded("TMPDIR=/tmp ./own", "--network", "off").OK().Prints("thread\nchild\nunix socket\n[1, 2]\n")

		w.Write("reach", reachScript)
		for _, protocol := range []string{"tcp", "udp"} {
			line := "./reach " + protocol + " 127.0.0.1 " + greeter(t, protocol, "127.0.0.1:0")
			w.Guarded(line, "--network", "off").Fails().Prints("refused\n")
			w.Bare(line).OK().Prints("hello\n")
		}
	})
}

func TestNetworkOffKeepsNodeChildren(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(_ *testing.T, w *world) {
		w.Need("node")
		w.Write("family.js", `const { execSync, fork } = require("child_process");
if (process.send) {
  process.once("message", (text) => process.send(text + " and back"));
} else {
  process.stdout.write(execSync("cat", { input: "piped\n" }));
  fork(__filename).on("message", (text) => console.log(text)).send("there");
}
`)
		w.Guarded("node family.js", "--network", "off").OK().Prints("piped\nthere and back\n")
	})
}
