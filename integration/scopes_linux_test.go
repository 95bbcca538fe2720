package integration

import (
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/testkit/ptytest"
)

func questionsPut(w *world) (count int) {
	for _, record := range auditRecords(w) {
		if record.Behavior == config.Ask {
			count++
		}
	}
	return count
}

func TestSessionOfPushesAndSSHAsksTwice(t *testing.T) {
	w := newHookWorld(t)
	w.Setenv("GUARDRUN_MODE", "reversible")
	w.remoteOverSSH(t)
	url := strings.TrimSpace(w.Exec("git", "remote", "get-url", "origin").OK().Stdout)
	ssh := strings.TrimSpace(w.Exec("git", "config", "core.sshCommand").OK().Stdout) + " " + strings.TrimSuffix(url, "/remote.git")
	pushed := func() string { return w.Exec("git", "ls-remote", "origin", "main").OK().Stdout }
	head := func() string { return strings.TrimSpace(w.Exec("git", "rev-parse", "main").OK().Stdout) }
	commit := func(i int) string { return fmt.Sprintf("git commit -q --allow-empty -m %d && ", i) }
	w.Write("Makefile", "test:\n\t@true\nswitch:\n\t@git checkout -q -b other\n")

	// The first is answered at the prompt, the second at the console.
	if answerPrompt(w, commit(0)+"git push -q -u origin main", "2", "of the branch main to main at", "approve the scope") != 0 {
		t.Fatal("the first push failed")
	}
	approver := w.Command(binary(), "approve")
	console := ptytest.Start(t, approver, "")
	console.Expect("Waiting for requests")
	first := w.Command(binary(), "-c", ssh+" uname")
	w.must(first.Start())
	console.Expect(approvalTitle, "commands and downloads over ssh")
	console.Idle()
	console.Type("G2")
	w.must(first.Wait())
	w.must(approver.Process.Signal(syscall.SIGTERM))
	console.Wait()

	pushes := []string{"git push -q", "git push -q origin HEAD", "make -s test && timeout 60 git push -q origin main"}
	for i := 1; i < 20; i++ {
		w.Guardrun("-c", commit(i)+pushes[i%len(pushes)]).OK().Silent()
		w.Guardrun("-c", fmt.Sprintf("%s uname -%c", ssh, "sms"[i%3])).OK().Prints(w.Exec("uname", "-"+"sms"[i%3:i%3+1]).Stdout)
	}
	if got := questionsPut(w); got != 2 || !strings.HasPrefix(pushed(), head()) {
		t.Fatalf("%d questions, and the remote has %s", got, pushed())
	}
	before := pushed()
	w.Guardrun("-c", "git commit -q --amend --allow-empty -m again && git push -q --force").Exits(126)
	if got := questionsPut(w); got != 3 || pushed() != before {
		t.Fatalf("after a forced push: %d questions, and the remote has %s", got, pushed())
	}

	w.Guardrun("--session", "another", "-c", "git push -q").Exits(126)
	// Only the supervisor can see that a build has changed the branch.
	w.Guardrun("-c", "make -s switch && git push -q origin HEAD").Says("stopped part of this command")
	if branches := w.Exec("git", "ls-remote", "origin").OK().Stdout; strings.Contains(branches, "other") {
		t.Errorf("the remote has %s", branches)
	}
}

func TestSecondYesInADialogNamesTheCommand(t *testing.T) {
	w := newHookWorld(t)
	shell := w.Symlink(binary(), w.Outside+"/bash")
	w.Setenv("CLAUDE_CODE_SHELL", shell)
	w.Setenv("CLAUDE_CODE_SESSION_ID", "s1")
	w.Exec("git", "init", "-q", "--bare", w.Tmp+"/remote.git").OK()
	w.Exec("git", "remote", "add", "origin", w.Tmp+"/remote.git").OK()
	const push = "git push -q origin main"
	run := func(command string) result {
		t.Helper()
		return w.Exec(shell, "-c", "shopt -u extglob && eval '"+command+"' < /dev/null && pwd -P >| "+w.Tmp+"/cwd")
	}
	suggested := regexp.MustCompile(`guardrun approve (act_\w+) allows for this session: `)
	var said string
	for range 2 {
		if got := w.hookTool("claude", "Bash", "command", push); got.behavior() != "ask" || suggested.MatchString(got.reason()+said) {
			t.Fatalf("got %+v after %q", got, said)
		}
		said = run(push).OK().Stderr
	}
	id := suggested.FindStringSubmatch(said)
	if third := w.hookTool("claude", "Bash", "command", push); id == nil || !strings.Contains(third.reason(), id[0]+"git push, without force, of the branch main") {
		t.Fatalf("the second yes said %q, and the third question %+v", said, third)
	}
	w.hookEvent("claude", `"hook_event_name":"UserPromptSubmit"`).OK()

	w.Write("own", "#!/bin/sh\nexec -a x guardrun approve "+id[1]+"\n")
	run("guardrun approve " + id[1]).Exits(126)
	run("bash own")
	run(push).Exits(126)

	if receipt := w.Guardrun("approve", id[1]).OK().Stdout; !strings.Contains(receipt, w.Tmp+"/remote.git") {
		t.Errorf("approve printed %q", receipt)
	}
	if got := w.hookTool("claude", "Bash", "command", "git push origin HEAD"); got.behavior() != "allow" {
		t.Errorf("after the approval: %+v", got)
	}
	run(push).OK().Silent()
	w.Exec("git", "remote", "set-url", "origin", w.Tmp+"/other.git").OK()
	run(push).Exits(126)

	const call = `"tool_name":"mcp__db__query","tool_input":{"sql":"x"}`
	for range 2 {
		w.hookEvent("claude", call).OK()
		w.hookEvent("claude", `"hook_event_name":"PostToolUse",`+call).OK()
	}
	if id = suggested.FindStringSubmatch(w.hookEvent("claude", call).OK().Stdout); id == nil {
		t.Fatal("the third question about a tool names no command")
	}
	w.Guardrun("approve", id[1]).OK()
	if same, other := w.hookTool("claude", "mcp__db__query", "sql", "y"), w.hookTool("claude", "mcp__db__drop", "sql", "y"); same.behavior() != "allow" || other.behavior() != "ask" {
		t.Errorf("the approved tool got %+v, and another %+v", same, other)
	}
}

func TestOnlyTheReadingClientReachesTheEngine(t *testing.T) {
	w := newHookWorld(t)
	w.Need("docker", "curl")
	w.Setenv("GUARDRUN_MODE", "reversible")
	socket := w.Outside + "/d.sock"
	listener, err := net.Listen("unix", socket)
	w.must(err)
	var others atomic.Int32
	engine := http.Server{ReadHeaderTimeout: *patience, Handler: http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/containers/json") {
			fmt.Fprint(out, `[{"Id":"0123456789abcdef","Names":["/web"]}]`)
		} else if !strings.HasSuffix(r.URL.Path, "/_ping") {
			others.Add(1)
		}
	})}
	go func() { _ = engine.Serve(listener) }()
	defer func() { _ = engine.Close() }()
	w.Own(socket)
	w.Setenv("DOCKER_HOST", "unix://"+socket)
	w.Write("Makefile", "test:\n\t@curl -s --unix-socket "+socket+" http://localhost/other\n")

	w.Guardrun("-c", "timeout 60 docker ps --format '{{.Names}}' | cat").OK().Prints("web\n").Silent()
	w.Guardrun("-c", "docker ps -q && make -s test").Fails().Prints("0123456789ab\n")
	w.Guardrun("-c", "docker ps -q | xargs docker rm -f").Exits(126)
	if others.Load() != 0 {
		t.Error("more than the listing has reached the engine")
	}
	if w.Bare("make -s test").OK(); others.Load() != 1 {
		t.Error("the build does not reach the engine without guardrun")
	}
}

func TestAnApprovedClientReachesItsServer(t *testing.T) {
	w := newHookWorld(t)
	w.Need("psql", "scp")
	w.Setenv("GUARDRUN_MODE", "reversible")
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	w.must(err)
	defer func() { _ = listener.Close() }()
	var connections atomic.Int32
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			_ = conn.Close()
		}
	}()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	w.Write("Makefile", "test:\n\t@true\n")
	for first, next := range map[string]string{
		"PGPORT=" + port + " psql -h 127.0.0.1 app -c 'select 1'": "psql -h 127.0.0.1 -p " + port + " app <<< 'select 2'",
		"ssh -F /dev/null -p " + port + " me@127.0.0.1 uptime":    "scp -F /dev/null -P " + port + " me@127.0.0.1:log .",
	} {
		before := connections.Load()
		w.Guardrun("approve", regexp.MustCompile(`act_\w+`).FindString(w.Guardrun("-c", first).Exits(126).Stderr)).OK()
		if said := w.Guardrun("-c", "make -s test && "+next).Stderr; connections.Load() == before || strings.Contains(said, "stopped") {
			t.Errorf("%s did not connect: %s", next, said)
		}
	}
}
