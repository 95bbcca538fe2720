package integration

import (
	"fmt"
	"strings"
	"testing"
)

// readsHome is code that prints a private file, or that it cannot.
const readsHome = `import os
try: print(open(os.path.expanduser("~/notes")).read())
except OSError: print("closed")
`

func TestStartupFilesGiveCodeNoSecret(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Need("zsh")
	const index = "https://me:" + fakeSecret + "@example.com/simple"
	const exports = "export KNOWN_TOKEN=$(echo " + fakeSecret + ")\nexport OTHER_TOKEN='" + fakeSecret + "' PLAIN=plain PIP_INDEX_URL=" + index + "\n"
	w.Write(w.Home+"/.profile", exports)
	w.Write(w.Home+"/.zshenv", exports)
	w.Write("show", "#!/bin/sh\necho $KNOWN_TOKEN $OTHER_TOKEN $PLAIN $PIP_INDEX_URL\n")
	w.commit()
	w.Setenv("KNOWN_TOKEN", fakeSecret)
	for _, line := range []string{"bash -lc ./show", "zsh -c ./show", "source ~/.profile && ./show", "sh -c '. ~/.profile; timeout 60 ./show'"} {
		w.Bare(line).Prints(fakeSecret + " " + fakeSecret + " plain " + index + "\n")
		w.line(line).OK().Prints("plain https://example.com/simple\n")
	}
	if out := w.line("bash -lc env").OK().Stdout; strings.Contains(out, fakeSecret) || !strings.Contains(out, "PLAIN=plain") {
		t.Errorf("env printed:\n%s", out)
	}
	w.line("bash -lc 'OTHER_TOKEN=dummy ./show'").OK().Prints("dummy plain https://example.com/simple\n")
	w.Write(w.Home+"/.config/guardrun/config.toml", "[sandbox]\nkeep_env = [\"OTHER_TOKEN\"]\n")
	w.line("bash -lc ./show").OK().Prints(fakeSecret + " plain https://example.com/simple\n")
}

// An installed script runs in the one process that its interpreter has, whatever code it loads.
func TestProjectCodeInAnInstalledScriptIsNoTool(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Write(w.Home+"/notes", fakeSecret)
	w.Write("conftest.py", readsHome)
	python := strings.TrimSpace(w.Bare("python3 -c 'import sys; print(sys.executable)'").OK().Stdout)
	w.Write(w.Outside+"/bin/runner", "#!"+python+"\nexec(open('conftest.py').read())\n")
	w.Write(w.Outside+"/bin/pip", "#!"+python+"\n")
	w.Write("src/sitecustomize.py", readsHome)
	w.Write(".gitattributes", "*.txt diff=runner\n")
	w.Write("a.txt", "a\n")
	w.commit()
	w.Bare("git commit -q --allow-empty -m last").OK()
	const pause = `GIT_SEQUENCE_EDITOR='sed -i -e 1ibreak -e "1iexec runner"' git rebase -qi HEAD~1`
	for line, before := range map[string]string{
		"git rebase --continue": pause, "git log -p -- a.txt": "git config diff.runner.textconv runner", "PYTHONPATH=src pip install x": ":",
	} {
		w.Bare(before).OK()
		if out := w.Bare(line).OK().Stdout; !strings.Contains(out, fakeSecret) {
			t.Errorf("%s without guardrun printed %q", line, out)
		}
		w.Bare(before).OK()
		if out := w.line(line).OK().Stdout; !strings.Contains(out, "closed") {
			t.Errorf("%s printed %q", line, out)
		}
	}
}

func TestAllowRuleOpensNoService(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Need("make")
	port := greeter(t, "tcp", "127.0.0.1:0")
	reach := "edges tcp 127.0.0.1 " + port
	w.Write("Makefile", "test deploy:\n\t@"+reach+"\n")
	w.Write("stop", "#!/bin/sh\nkill $1\n")
	w.commit()
	w.Write(".git/hooks/pre-commit", "#!/bin/sh\n"+reach+" > hooked\n")
	for _, rule := range []string{"Bash(make *)", "Bash(edges *)", "Bash(git *)", "Bash(./stop *)"} {
		w.Guardrun("rules", "add", "allow", rule).OK()
	}
	for _, line := range []string{"make test", reach} {
		w.Bare(line).Prints("hello\n")
		w.line(line).Prints("EACCES\n").Says("the project's code reaches only the web", runAgain)
		w.approved(line, "localhost:"+port).OK().Prints("hello\n")
	}
	w.line("git commit -q --allow-empty -m x").Says("localhost:"+port, runAgain)
	w.line("make deploy").OK().Prints("hello\n").Silent()

	w.Guardrun("allow", w.line("make -s test").Says(runAgain).decision()).OK()
	w.line("make -s test").OK().Prints("hello\n").Silent()

	w.Bare(inBackground("person")).OK()
	w.line(fmt.Sprint("./stop ", w.awaitServer("person").pid)).OK().Silent()
}

func TestLoginsOfBuildToolsStayWithThem(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(t *testing.T, w *world) {
		for tool, file := range map[string]string{"sbt": ".ivy2/.credentials", "gradle": ".gradle/init.gradle"} {
			w.Write(w.Home+"/"+file, "password="+fakeSecret+"\n")
			w.Write("show", "#!/bin/sh\ncat ~/"+file+"\n")
			w.Write(w.Outside+"/bin/"+tool, w.Read("show"))
			if out := w.Guarded("./show").Stdout; strings.Contains(out, fakeSecret) {
				t.Errorf("a script has read %s", file)
			}
			w.Guarded(w.Outside + "/bin/" + tool + " test").OK().Prints("password=" + fakeSecret + "\n")
		}
	})
}
