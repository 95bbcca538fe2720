package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func portWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	w := reversibleWorld(t)
	w.Need("lsof", "fuser")
	return w
}

func TestEndsTheJobThatHasAPort(t *testing.T) {
	t.Parallel()
	for line, options := range map[string][]string{
		"kill $(lsof -ti:PORT)":                       nil,
		"fuser -k PORT/tcp":                           nil,
		"lsof -t -i tcp:PORT | xargs -r kill -9":      nil,
		"sh -c 'fuser -k -TERM -n tcp PORT'":          {"--mode", "auto"},
		"kill $(lsof -ti :PORT -sTCP:LISTEN)":         {"--mode", "auto", "--level", "landlock"},
		"kill $(lsof -i:PORT | awk 'NR>1{print $2}')": {"--shell", "zsh"},
		// A line with a loan cannot open /proc itself.
		"git ls-remote . >/dev/null; fuser -k PORT/tcp": nil,
		// As an agent's snapshot of the user's shell does.
		"source ~/snapshot; eval 'kill $(lsof -ti:PORT)'": {"--mode", "bypass"},
	} {
		t.Run(line, func(t *testing.T) {
			w := portWorld(t)
			w.Write(w.Home+"/snapshot", "export PATH="+w.Getenv("PATH")+"\n")
			w.Write(w.Home+"/.zshenv", "alias lsof='lsof -nP'\n")
			w.Write(w.Home+"/.ssh/id_test", "key")
			for _, name := range []string{"job", "other"} {
				w.Guarded(inBackground(name), append(options, "--mode", "bypass")...).OK()
			}
			job, other := w.awaitServer("job"), w.awaitServer("other")
			w.line(strings.ReplaceAll(line, "PORT", job.tcp), options...).OK()
			w.Await("the job's end", func() bool { return !job.runs() })
			w.line("lsof -ti:"+job.tcp, options...).Exits(1).Prints("").Silent()
			if !other.runs() {
				t.Error("the job on another port has ended too")
			}
		})
	}
}

func TestAsksBeforeItEndsAnotherOwnerOfAPort(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"kill $(lsof -ti:PORT)", "fuser -k PORT/tcp; make --version; python3 -c pass"} {
		t.Run(line, func(t *testing.T) {
			w := portWorld(t)
			w.Bare(inBackground("person")).OK()
			person := w.awaitServer("person")
			text := strings.ReplaceAll(line, "PORT", person.tcp)
			w.line(text).Exits(126).Says(fmt.Sprintf("(pid %d), which has that port and is no job", person.pid), "guardrun approve")
			if !person.runs() {
				t.Fatal("it was ended unasked")
			}
			w.line(text, "--automagic").OK()
			w.Await("its end", func() bool { return !person.runs() })
		})
	}
}

func TestPortOwnersAreAsTheRealToolsSeeThem(t *testing.T) {
	w := portWorld(t)
	w.line(inBackground("job")).OK()
	job := w.awaitServer("job")
	for _, line := range []string{"lsof -nP -i:" + job.tcp, "lsof -nP -i udp:" + job.udp, "lsof -ti6:" + job.tcp + " || echo none", "fuser " + job.tcp + "/tcp 2>&1"} {
		bare, guarded := w.Bare(line).OK().Stdout, w.line(line).OK().Stdout
		if !slices.Equal(strings.Fields(bare), strings.Fields(guarded)) {
			t.Errorf("%s printed\n%s\nand without guardrun\n%s", line, guarded, bare)
		}
	}
	w.line("exec 3<README; lsof -t README").OK() // the real tool
	w.Guardrun("--", "fuser", "-k", job.tcp+"/tcp").OK()
	w.Await("the job's end", func() bool { return !job.runs() })

	// A server of the same line, whose port the gate cannot know.
	w.line(inBackground("own")+` until test -e own; do sleep .05; done; read -r pid port _ <own; kill $(lsof -ti:$port)`, "--automagic").OK()
	own := w.awaitServer("own")
	w.Await("its end", func() bool { return !own.runs() })
}
