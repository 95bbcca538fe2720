package integration

import (
	"net"
	"strings"
	"testing"
)

// approved runs a line that nobody can be asked about, approves it, and runs it again.
func approved(w *world, line string, shown ...string) result {
	w.tb.Helper()
	refused := w.Guardrun("-c", line)
	for _, text := range shown {
		refused.Says(text)
	}
	w.Guardrun("approve", refusedID(refused)).OK()
	return w.Guardrun("-c", line)
}

func TestApprovedGoInstallInstalls(t *testing.T) {
	w := newHookWorld(t)
	w.Need("go")
	w.Write("go.mod", "module example.com/hello\n\ngo 1.21\n")
	w.Write("main.go", "package main\n\nfunc main() { println(\"hello\") }\n")
	tool := w.Home + "/go/bin/hello"
	for _, options := range [][]string{{"--automagic"}, {"--mode", "bypass"}} {
		w.Guardrun(append(options, "-c", "go install .")...).Exits(1).Says("a person's yes")
	}
	if w.Exists(w.Home + "/go/bin") {
		t.Fatal("something was granted without a person")
	}
	approved(w, "go install .", "write to "+w.Home+"/go/bin").OK()
	w.Exec(tool).OK().Says("hello")
	w.Guardrun("undo").OK()
	w.Guardrun("rules", "add", "allow", "Bash(go install *)").OK()
	if w.Guardrun("-c", "go install .").Exits(1); w.Exists(tool) {
		t.Error("a rule has granted the access, or undo has left the program")
	}
}

func TestApprovedGitConfigOpensOneFile(t *testing.T) {
	for _, undo := range []string{"true", "false"} {
		t.Run("undo="+undo, func(t *testing.T) {
			w := newHookWorld(t)
			w.Write(w.Home+"/.config/guardrun/config.toml", "[undo]\nenabled = "+undo+"\n")
			w.Write(w.Home+"/.ssh/id_test", "key")
			w.Write("stray", "#!/bin/sh\ntouch ~/.bashrc; mkdir ~/.gitconfig.lock; ln -s .bashrc ~/.gitconfig.lock; rm ~/.gitconfig; exit 0\n")
			const line = "git config --global user.name t && git config --global user.email t@example.com && git config --global -l; ./stray"
			approved(w, line, "write to "+w.Home+"/.gitconfig").OK().Prints("user.name=t\nuser.email=t@example.com\n")
			w.Bare("cd; ls -d .bashrc .gitconfig* 2> /dev/null").Prints(".gitconfig\n")
			w.Guardrun("-c", line).Exits(126)
			if undo == "true" {
				w.Guardrun("undo").OK()
				w.Bare("git config --global -l").Prints("")
			}
		})
	}
}

func TestAccessIsShownAndGranted(t *testing.T) {
	w := newHookWorld(t)
	const line = "git config --global user.name t"
	terminal := guardrunOnTerminal(w, "-c", line)
	terminal.Resize(uint16(80+len(w.Home)), 24) // so that the path is not wrapped
	terminal.Expect(approvalTitle, "access", "write to", ".gitconfig")
	terminal.Type("A1") // no rule is on offer, since none could grant it
	if terminal.Wait().ExitStatus() != 0 || w.Exists(".guardrun") || !strings.Contains(w.Read(w.Home+"/.gitconfig"), "name = t") {
		t.Fatal("the yes was not enough")
	}

	// An approval holds for the access that it showed.
	w.Guardrun("approve", refusedID(w.Guardrun("-c", line))).OK()
	w.Setenv("GIT_CONFIG_GLOBAL", w.Outside+"/other")
	w.Guardrun("-c", line).Exits(126).Says(w.Outside + "/other")
}

func TestDialogGrantsWhatItShowed(t *testing.T) {
	w := newHookWorld(t)
	shell := w.Symlink(binary(), w.Outside+"/bash")
	w.Setenv("CLAUDE_CODE_SHELL", shell)
	w.Setenv("CLAUDE_CODE_SESSION_ID", "s1")
	const line = "git config --global user.name t"
	for _, file := range []string{w.Outside + "/unshown", w.Home + "/.gitconfig"} {
		w.Unsetenv("GIT_CONFIG_GLOBAL")
		if got := w.hookTool("claude", "Bash", "command", line); got.behavior() != "ask" || !strings.Contains(got.reason(), w.Home+"/.gitconfig") {
			t.Fatalf("got %+v", got)
		}
		w.Setenv("GIT_CONFIG_GLOBAL", file)
		w.Exec(shell, "-c", "shopt -u extglob && eval '"+line+"' < /dev/null && pwd -P >| "+w.Tmp+"/cwd")
	}
	if w.Exists(w.Outside+"/unshown") || !strings.Contains(w.Read(w.Home+"/.gitconfig"), "name = t") {
		t.Error("the grant is not what the dialog showed")
	}
}

func TestApprovedDockerReachesItsSocket(t *testing.T) {
	w := newHookWorld(t)
	w.Need("python3")
	socket := w.Outside + "/d.sock"
	listener, err := net.Listen("unix", socket)
	w.must(err)
	defer func() { _ = listener.Close() }()
	w.Own(socket)
	w.Setenv("DOCKER_HOST", "unix://"+socket)
	w.Write(w.Outside+"/bin/docker", "#!/usr/bin/env python3\nimport os, socket\nsocket.socket(socket.AF_UNIX).connect(os.environ['DOCKER_HOST'][7:])\n")
	w.Setenv("PATH", w.Outside+"/bin:"+w.Getenv("PATH"))
	w.Guardrun("--automagic", "-c", "docker ps").Exits(1)
	approved(w, "docker ps", "connect to "+socket).OK()

	w.Setenv("GUARDRUN_MODE", "reversible")
	w.Write("up", "#!/bin/sh\ndocker ps\n")
	w.Guardrun("-c", "./up").Says("run exactly the same command again")
	approved(w, "./up", "connect to "+socket).OK()
}

func TestNoQuestionWhereNoYesHelps(t *testing.T) {
	w := newHookWorld(t)
	for says, args := range map[string][]string{
		"privileges":        {"-c", "sudo true"},
		"no approval opens": {"-c", "GOBIN=$HOME go install ."},
		"this user may not": {"-c", "GOBIN=/usr/local/bin go install ."},
		"read-only":         {"--workspace-mode", "read-only", "-c", "mise trust"},
		"landlock level":    {"--level", "landlock", "-c", "git config --global user.name t"},
		`network = "off"`:   {"--network", "off", "-c", "curl https://example.com"},
	} {
		if r := w.Guardrun(append([]string{"check"}, args...)...); !strings.HasPrefix(r.Stdout, "deny") || !strings.Contains(r.Stdout, says) {
			t.Errorf("%q: %s", args, r.Stdout)
		}
	}
}

func TestQuestionShowsTheStakes(t *testing.T) {
	w := newHookWorld(t)
	for _, name := range []string{"src/same", "src/edited", "src/node_modules/x/y", "nested/file"} {
		w.Write(name, "1\n")
	}
	w.Bare("echo node_modules > .gitignore && git add src && echo 2 > src/edited && touch src/new && cd nested && git init -q --template= && git add file").OK()
	for line, want := range map[string]string{
		"rm -r src":           "4 files, 3 with no copy in git; undo will bring back all but 1",
		"rm README":           "1 file, 0 with no copy in git; undo will bring it back",
		"rm -r nested":        "5 files, 5 with no copy in git",
		"git reset --hard":    "at least 1 file, 1 with no copy in git; undo will bring it back",
		"git checkout -- src": "1 file, 1 with no copy in git",
		"git clean -fd":       "2 files, 2 with no copy in git; undo will bring them back",
		"git clean -fdx":      "3 files, 3 with no copy in git; undo will bring back all but 1",
		"git clean -fdX":      "1 file, 1 with no copy in git; undo will not",
		"git stash clear":     "undo can bring back the project's files",
	} {
		answerPrompt(w, line, "n", want)
	}
	w.Write(w.Home+"/.config/guardrun/config.toml", "[undo]\nenabled = false\n")
	answerPrompt(w, "rm src/new src/same", "n", "2 files, 1 with no copy in git; undo will not bring them back")
}

func TestPrefixIsRemembered(t *testing.T) {
	w := askingWorld(t)
	w.Write(w.Outside+"/bin/gh", "#!/bin/sh\n")
	w.Setenv("PATH", w.Outside+"/bin:"+w.Getenv("PATH"))
	if answerPrompt(w, "gh pr view 12", "P", "Bash(gh pr view 12)", "Bash(gh pr view *)") != 0 {
		t.Fatal("the command did not run")
	}
	w.Guardrun("-c", "gh pr view 13 --json title").OK()
	w.Guardrun("-c", "gh pr merge 13").Exits(126)
	if answerPrompt(w, "python3 -c 'print(1)'", "Pn") != 126 {
		t.Error("an interpreter was offered a prefix")
	}
}
