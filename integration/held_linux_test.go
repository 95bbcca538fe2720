package integration

import (
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

const runAgain = "run exactly the same command again"

// reversibleWorld is trusted, in reversible mode, and has the unknown program edges.
func reversibleWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.Need("python3")
	program, err := os.ReadFile("testdata/programs/edges.py")
	w.must(err)
	w.Write(w.Outside+"/bin/edges", string(program))
	w.Setenv("PATH", w.Outside+"/bin:"+w.Getenv("PATH"))
	w.Guardrun("trust").OK()
	w.Setenv("GUARDRUN_MODE", "reversible")
	return w
}

// line runs a line under the world's own mode.
func (w *world) line(text string, options ...string) result {
	w.tb.Helper()
	return w.Guardrun(append(options, "-c", text)...)
}

func (r result) decision() string { return regexp.MustCompile(`dec_\w+`).FindString(r.Stderr) }

// approved has a line ask, naming what it tried, and runs it after a yes.
func (w *world) approved(text, tried string) result {
	w.tb.Helper()
	if verdict := w.Guardrun("check", "-c", text).Exits(2).Stdout; !strings.Contains(verdict, tried) {
		w.tb.Errorf("check does not name %q: %s", tried, verdict)
	}
	w.line(text).Exits(126).Prints("").Says(tried, "guardrun approve")
	return w.line(text, "--automagic")
}

// A job is the server of edges.py.
type job struct {
	pid            int
	tcp, udp, sock string
}

func (w *world) awaitServer(name string) (j job) {
	w.tb.Helper()
	w.Await("the server", func() bool { return w.Exists(name) })
	_, err := fmt.Sscan(w.Read(name), &j.pid, &j.tcp, &j.udp)
	w.must(err)
	process, err := os.FindProcess(j.pid) // it holds a pidfd
	w.must(err)
	w.tb.Cleanup(func() { _ = process.Kill() })
	j.sock = w.Path(name + ".sock")
	return j
}

func (j job) runs() bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", j.pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func inBackground(name string) string { return "setsid edges serve " + name + " >/dev/null 2>&1 &" }

func TestReversibleUndoesAnUnknownProgram(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Write("notes", "the only copy\n")
	w.Write(w.Outside+"/bin/tidy", "#!/bin/sh\nrm notes\n")
	w.Guardrun("--mode", "auto", "check", "-c", "tidy").Exits(2)
	w.line("tidy").OK().Silent()
	if w.Exists("notes") {
		t.Fatal("the file is still there")
	}
	w.Guardrun("undo").OK()
	w.Bare("cat notes").Prints("the only copy\n")

	w.Write(w.Home+"/.config/guardrun/config.toml", "audit = false\n")
	w.line("tidy").OK()
	w.Guardrun("undo").OK()
	w.Bare("cat notes").Prints("the only copy\n")
}

func TestReversibleRefusesWhatItCannotKeep(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Write(w.Home+"/.config/guardrun/config.toml", "[undo]\nmax_copy = \"1KiB\"\n")
	large := strings.Repeat("x", 1<<20)
	w.Write("large", large)
	w.line(`python3 -c 'open("large", "r+").write("y")'`).Fails().Says("guardrun: ", "large")
	if w.Read("large") != large {
		t.Error("the file was changed")
	}
}

func TestReversibleAsksWhereNothingIsKept(t *testing.T) {
	t.Parallel()
	for cause, spoil := range map[string]func(*world){
		"undo is switched off":  func(w *world) { w.Write(w.Home+"/.config/guardrun/config.toml", "[undo]\nenabled = false\n") },
		"the level is landlock": func(w *world) { w.Setenv("GUARDRUN_LEVEL", "landlock") },
		"is damaged":            func(w *world) { w.Write(w.Home+"/.local/state/guardrun/undo/format", "?") },
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			w := reversibleWorld(t)
			w.Guardrun("check", "-c", "rm README").OK()
			spoil(w)
			w.Guardrun("check", "-c", "rm README").Exits(2)
			w.line("rm README").Exits(126)
			w.line("edges").Exits(126)
			if found := w.Guardrun("doctor").Stdout; !w.Exists("README") || !regexp.MustCompile("asks as auto does: .*"+cause).MatchString(found) {
				t.Errorf("README is gone, or doctor does not say why:\n%s", found)
			}
		})
	}
}

func TestHeldReachesOnlyItsOwnServer(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Write(w.Outside+"/greeting", "hello")
	n := newTestNetwork(t, w)
	requests := n.serveWeb(w.Outside)
	var farPort string
	n.atFarEnd(func() { farPort = greeter(t, "tcp", far4+":0") })
	nearPort := greeter(t, "tcp", "127.0.0.1:0")

	w.line(`python3 -c '
import http.server, threading, urllib.request
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(urllib.request.urlopen("http://localhost:%d/README" % server.server_port).read().decode(), end="")'`).OK().Prints("a project\n")

	const attempt = "python3 -c '\nimport socket, urllib.request\ntry: print(%s.decode())\nexcept OSError: print(\"no\")'"
	const connect = `socket.create_connection(("%s", %s)).recv(9)`
	for tried, code := range map[string]string{
		"listed.example.com:80": `urllib.request.urlopen("http://listed.example.com/greeting").read()`,
		far4 + ":" + farPort:    fmt.Sprintf(connect, far4, farPort),
		"localhost:" + nearPort: fmt.Sprintf(connect, "127.0.0.1", nearPort),
	} {
		text, before := fmt.Sprintf(attempt, code), requests.Load()
		stopped := w.line(text).OK().Prints("no\n").Says(tried, runAgain, "guardrun allow dec_")
		if requests.Load() != before {
			t.Errorf("%s was reached", tried)
		}
		w.approved(text, tried).OK().Prints("hello\n").Silent()
		w.Guardrun("allow", stopped.decision()).OK()
		w.line(text).OK().Prints("hello\n").Silent()
	}
	w.line("edges tcp 127.0.0.1 " + greeter(t, "tcp", "127.0.0.1:0")).Prints("EACCES\n")
	w.line("edges tcp " + far4 + " 443").Prints("EACCES\n")
}

func TestHeldAsksInTheHook(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	port := greeter(t, "tcp", "127.0.0.1:0")
	text := "edges tcp 127.0.0.1 " + port
	answers := func(want ...string) {
		t.Helper()
		hook := w.Command(binary(), "hook", "claude")
		hook.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"s","cwd":%q,"tool_name":"Bash","tool_input":{"command":%q}}`, w.Project, text))
		if answer := w.Run(hook).OK().Stdout; slices.ContainsFunc(want, func(part string) bool { return !strings.Contains(answer, part) }) {
			t.Errorf("the hook answers %s, want %q", answer, want)
		}
	}
	answers(`"ask"`) // nothing would hold it
	w.Setenv("CLAUDE_CODE_SHELL", w.Symlink(binary(), w.Outside+"/shell/bash"))
	answers(`"allow"`)
	w.line(text).Says(runAgain)
	answers(`"ask"`, port)
}

func TestSandboxHeldSockets(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Bare(inBackground("person")).OK()
	w.Guarded(inBackground("unheld")).OK()
	w.line(inBackground("held")).OK()
	ways := func(j job) (lines []string) {
		for _, way := range []string{"tcp", "nonblocking"} {
			lines = append(lines, "edges "+way+" 127.0.0.1 "+j.tcp)
		}
		for _, way := range []string{"udp", "sendto", "sendmsg", "sendmmsg"} {
			lines = append(lines, "edges "+way+" 127.0.0.1 "+j.udp)
		}
		return append(lines, "edges tcp 0.0.0.0 "+j.tcp, "edges tcp ::ffff:127.0.0.1 "+j.tcp, "edges unix "+j.sock)
	}
	for _, name := range []string{"unheld", "held"} {
		lines := ways(w.awaitServer(name))
		w.line(strings.Join(lines, "; ")).Prints(strings.Repeat("hello\n", len(lines))).Silent()
	}
	person := w.awaitServer("person")
	lines := ways(person)
	w.Guarded(strings.Join(lines, "; ")).Prints(strings.Repeat("hello\n", len(lines)))
	w.line(strings.Join(lines, "; ")).Prints(strings.Repeat("EACCES\n", len(lines))).Says("localhost:"+person.tcp, person.sock, runAgain)
	w.line("edges fastopen 127.0.0.1 " + person.tcp).Prints("ENOTSUP\n")

	w.Write(w.Outside+"/bin/reenter", "#!/bin/sh\nexec guardrun --mode bypassPermissions -c \"$*\"\n")
	w.line("reenter " + lines[0]).Prints("EACCES\n").Says(runAgain)
}

// Default Docker lets the supervisor take no socket, and the edges are guards.
func TestHeldWithoutTakingSockets(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Bare(inBackground("person")).OK()
	w.Guarded(inBackground("job")).OK()
	for name, want := range map[string]string{"person": "EACCES\n", "job": "hello\n"} {
		j := w.awaitServer(name)
		line := fmt.Sprintf("edges tcp 127.0.0.1 %s; edges udp 127.0.0.1 %s; edges sendmmsg 127.0.0.1 %[2]s; edges unix %s", j.tcp, j.udp, j.sock)
		w.Bare(w.program("without.py") + " pidfd_getfd -- guardrun -c '" + line + "'").Prints(strings.Repeat(want, 4))
	}
}

func TestHeldAsksInsideAnAgentsWrapper(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	text := "edges tcp 127.0.0.1 " + greeter(t, "tcp", "127.0.0.1:0")
	wrapped := func(call string) result {
		return w.line("true && eval '" + text + "' < /dev/null && pwd -P >| " + w.Tmp + "/cwd-" + call)
	}
	wrapped("1").OK().Prints("EACCES\n").Says(runAgain)
	w.Guardrun("check", "-c", text).Exits(2)
	w.Guardrun("approve", wrapped("2").Exits(126).Says("tried to connect to localhost:").decision()).OK()
	wrapped("3").OK().Prints("hello\n").Silent()
}

func TestHeldUnixSockets(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	packets, err := net.ListenPacket("unixgram", w.Path("packets"))
	w.must(err)
	defer func() { _ = packets.Close() }()
	w.Own("packets")
	w.Guarded("edges unixgram packets").Prints("hello\n")
	w.line("edges unixgram packets").Prints("EACCES\n").Says(runAgain)

	for _, way := range []string{"sendto", "sendmsg"} {
		w.Guarded("edges undumpable " + way + " packets").Prints("hello\n")
		w.line("edges undumpable "+way+" packets", w.openHomes()...).Prints("EACCES\n").Says("not dumpable", runAgain)
	}

	abstract, err := net.Listen("unix", "@"+w.Root)
	w.must(err)
	defer func() { _ = abstract.Close() }()
	go func() {
		for conn, err := abstract.Accept(); err == nil; conn, err = abstract.Accept() {
			_, _ = io.WriteString(conn, "hello")
			_ = conn.Close()
		}
	}()
	w.Bare("edges unix @" + w.Root).Prints("hello\n")
	if got := w.line("edges unix @" + w.Root).Stdout; got != "EPERM\n" && got != "EACCES\n" { // by Landlock, or by the guard
		t.Errorf("an abstract socket: %s", got)
	}

	w.must(syscall.Mknod(w.Path("stale"), syscall.S_IFSOCK|0o600, 0))
	w.Own("stale")
	w.line("edges unix stale").Prints("ECONNREFUSED\n").Silent()
}

// None of these reaches for anything of the person's, so none may lead to a question.
func TestHeldOrdinaryWorkIsNotStopped(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Need("curl")
	w.line("edges early own.sock; edges unix missing.sock").Prints("ECONNREFUSED\nENOENT\n").Silent()
	w.line("edges ending 30").Prints("ended\n").Silent()
	w.Write(w.Outside+"/bin/browse", `#!/usr/bin/env python3
import http.server, socketserver, subprocess, threading, urllib.request
http.server.SimpleHTTPRequestHandler.log_message = lambda *_: None
for host in "0.0.0.0", "127.0.0.2":
    server = socketserver.TCPServer((host, 0), http.server.SimpleHTTPRequestHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = "http://%s:%d/README" % server.server_address
    subprocess.run(["curl", "-fsS", url])
    if host == "0.0.0.0":
        print(urllib.request.urlopen(url).status, flush=True)
`)
	w.line("browse").Prints("a project\n200\na project\n").Silent()
}

func TestHeldConnectIsNoRace(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	newTestNetwork(t, w)
	text := "edges race 127.0.0.1 " + greeter(t, "tcp", "127.0.0.1:0")
	w.Guarded(text).Prints("hello\n")
	w.line(text).Prints("EACCES\n")
	w.line("edges tcp 127.0.0.1 9").Prints("ECONNREFUSED\n").Silent()
}

func TestSandboxHeldSignals(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Bare(inBackground("person")).OK()
	person := w.awaitServer("person")
	for _, way := range []string{"kill", "killpg", "tkill", "tgkill", "sigqueue", "pidfd"} {
		w.line(fmt.Sprint("edges ", way, " ", person.pid)).Prints("EPERM\n").Says(strconv.Itoa(person.pid), runAgain)
		w.Guarded(inBackground(way)).OK()
		job := w.awaitServer(way)
		w.line(fmt.Sprint("edges ", way, " ", job.pid)).Prints("sent\n").Silent()
		w.Await("the job's end", func() bool { return !job.runs() })
	}
	w.line(fmt.Sprintf(`python3 -c 'import os; os.kill(%d, 0)'`, person.pid)).OK().Silent()
	w.Bare("edges tcp 127.0.0.1 " + person.tcp).Prints("hello\n")

	// The caller's shell shares the group, and is spared.
	w.Write(w.Outside+"/bin/group", "#!/bin/bash\nsleep 100 &\ntrap 'echo trapped' TERM\nuntil [[ $(</proc/$!/comm) == sleep ]]; do ((SECONDS < 100)) || exit; done\nkill 0\nwait $!\necho $?\n")
	w.Exec("setsid", "-w", "sh", "-c", "guardrun -- group; echo spared").OK().Prints("trapped\n143\nspared\n")

	w.approved(fmt.Sprint("edges kill ", person.pid), "signal process").Prints("sent\n")
}

func TestReversibleStopsAPushInAScript(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Need("git", "make")
	w.Bare(`git init -q --bare "$TMPDIR/remote" && git remote add origin "$TMPDIR/remote"`).OK()
	w.Write(w.Outside+"/bin/finish", "#!/bin/sh\ngit push -q origin main:$1\nexit 0\n")
	w.Write("Makefile", "all:\n\t@finish routine\n")
	const branches = `git -C "$TMPDIR/remote" for-each-ref --format='%(refname:short)'`
	for _, text := range []string{"finish held", "make"} {
		before := w.Bare(branches).Stdout
		w.line(text).OK().Says("git push", runAgain)
		w.Bare(branches).Prints(before)
		w.approved(text, "git push").OK().Silent()
	}
	w.Guardrun("rules", "add", "allow", "Bash(finish ruled)").OK()
	w.line("finish ruled").OK().Silent()
	w.Bare(branches).Prints("held\nroutine\nruled\n")
}

func TestNetworkLocalHasDatagramsOnLoopback(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	n := newTestNetwork(t, w)
	n.serveDNS()
	for _, hosts := range [][2]string{{"127.0.0.1", far4}, {"::1", far6}} {
		var farPort string
		n.atFarEnd(func() { farPort = greeter(t, "udp", net.JoinHostPort(hosts[1], "0")) })
		near, far := hosts[0]+" "+greeter(t, "udp", net.JoinHostPort(hosts[0], "0")), hosts[1]+" "+farPort
		for _, way := range []string{"udp %s", "sendto %s", "sendmsg %s", "disconnected %s"} {
			w.Guarded(fmt.Sprintf("edges "+way+"; edges "+way, near, far), "--network", "local").Prints("hello\nEACCES\n")
		}
		w.Bare("edges sendmsg " + far + " wire").Prints("hello\n")
		w.Guarded("edges sendmsg "+far+" wire; edges sendmsg "+near+" wire", "--network", "local").Prints("EACCES\nEACCES\n")
	}
	const lookUp = `python3 -c 'import socket; socket.gethostbyname("new.example.com")'`
	w.Bare(lookUp).OK()
	w.Guarded(lookUp, "--network", "local").Fails().Says("look up a name", "allow_hosts")
	w.line(lookUp).Fails().Says("look up a name", runAgain)
}
