package integration

import (
	"strings"
	"testing"
)

func TestOpensReleasedAllowances(t *testing.T) {
	withEachRelease(t, secondRelease, func(_ *testing.T, w *world, released string) {
		w.Setenv("GUARDRUN_MODE", "auto")
		w.Setenv("GUARDRUN_SESSION", "kept")
		w.Exec(released, "trust").OK()
		block := func(name string) (id string) {
			w.Write(name, "#!/bin/sh\nmkdir -p ~/."+name+" && echo 1 > ~/."+name+"/state\n")
			return w.Exec(released, "-c", "./"+name).Fails().Says("guardrun allow dec_").decision()
		}
		w.Exec(released, "allow", block("in-project")).OK()
		w.Exec(released, "allow", "--scope", "session", block("in-session")).OK()
		w.Exec(released, "allow", "--scope", "user", block("for-user")).OK()
		pending := block("pending")

		for _, name := range []string{"in-project", "in-session", "for-user"} {
			w.line("./" + name).OK()
			w.Exec("cat", w.Home+"/."+name+"/state").Prints("1\n")
		}
		w.line("./in-session", "--session", "other").Fails()
		w.line("./pending").Fails()
		w.Guardrun("allow", pending).OK()
		w.line("./pending").OK()
	})
}

func TestOpensReleasedStops(t *testing.T) {
	withEachRelease(t, secondRelease, func(t *testing.T, w *world, released string) {
		w.Need("python3")
		w.Setenv("GUARDRUN_MODE", "reversible")
		w.Exec(released, "trust").OK()
		stop := func() (line, port, id string) {
			port = greeter(t, "tcp", "127.0.0.1:0")
			line = `python3 -c 'import socket; print(socket.create_connection(("127.0.0.1", ` + port + `)).recv(9).decode())'`
			return line, port, w.Exec(released, "-c", line).Prints("").Says("guardrun allow dec_").decision()
		}
		allowed, _, id := stop()
		w.Exec(released, "allow", id).OK()
		pending, _, id := stop()
		stopped, port, _ := stop()

		w.line(allowed).OK().Prints("hello\n")
		w.approved(stopped, "localhost:"+port).OK().Prints("hello\n")
		w.Guardrun("allow", id).OK()
		w.line(pending).OK().Prints("hello\n")
	})
}

func TestOpensReleasedWorktrees(t *testing.T) {
	withEachRelease(t, secondRelease, func(_ *testing.T, w *world, released string) {
		w.Need("git")
		w.Exec(released, "--mode", "bypass", "-c", "git worktree add -q ../recorded").OK()
		w.Bare("git worktree add -q ../unrecorded").OK()

		w.Guarded(w.unseen("echo more >> ../recorded/README && git -C ../recorded commit -qam more")).OK()
		w.Bare("git show recorded:README").Prints("a project\nmore\n")
		w.holds("../unrecorded/README", w.unseen("echo more >> ../unrecorded/README")).Fails()
		w.Guarded("git worktree remove ../recorded").OK()
		w.Bare("test -e ../recorded").Exits(1)
	})
}

func TestOpensReleasedConversations(t *testing.T) {
	withEachRelease(t, secondRelease, func(t *testing.T, w *world, released string) {
		// The agent names its conversation to the hook, and then runs a command.
		agent := w.Write(w.Outside+"/robot", `#!/bin/sh
printf '{"session_id":"%s","hook_event_name":"PreToolUse","tool_name":"Read","tool_input":{"file_path":"README"}}' "$1" |
	"${SHELL%/*}/guardrun" hook claude >/dev/null
"$SHELL" -c "touch $2" && "$SHELL" -c 'guardrun changes'
`)
		launch := func(program, conversation, file string) (sessionsChanges string) {
			return w.Exec(program, "launch", "--mode", "bypass", "--", agent, conversation, file).OK().Stdout
		}
		launch(released, "one", "first")
		if changes := launch(binary(), "one", "second"); !strings.Contains(changes, "touch first") || !strings.Contains(changes, "touch second") {
			t.Errorf("the conversation does not continue its session:\n%s", changes)
		}
		if changes := launch(binary(), "two", "third"); strings.Contains(changes, "touch first") {
			t.Errorf("another conversation continues that session:\n%s", changes)
		}
	})
}
