package integration

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/guardrun/guardrun/internal/testkit/journaltest"
)

var undoSeeds = flag.Int("undo-seeds", 4, "how many random histories undo is tried on")

// TestRandomFileCalls is the program that the two tests below run. Its arguments
// are a seed, a number of calls, and after how many microseconds to kill the
// supervisor, or 0.
func TestRandomFileCalls(t *testing.T) {
	if !isHelper() {
		t.Skip("it is a helper")
	}
	var args [3]int
	for i := range args {
		args[i], _ = strconv.Atoi(flag.Arg(i))
	}
	player := journaltest.Player{
		Root: os.Getenv("PROJECT"), Elsewhere: os.Getenv("TMPDIR"), Random: rand.New(rand.NewPCG(uint64(args[0]), 2)), Shuts: args[0]%4 == 3,
	}
	if supervisor := os.Getppid(); args[2] > 0 {
		player.Play(20) // on an emulated processor the time alone would allow no call
		time.AfterFunc(time.Duration(args[2])*time.Microsecond, func() { _ = syscall.Kill([]int{supervisor, 0}[args[0]%2], syscall.SIGKILL) })
	}
	player.Play(args[1])
}

func randomHistories(t *testing.T, try func(w *world, seed int, play func(seed, calls, killAfter int))) {
	t.Parallel()
	for seed := range *undoSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			if seed%2 == 1 {
				w.StoreElsewhere()
			}
			first := w.Helper("TestRandomFileCalls", fmt.Sprint(seed*400), "80", "0")
			w.Exec(first[0], first[1:]...).OK()
			try(w, seed, func(seed, calls, killAfter int) {
				words := w.Helper("TestRandomFileCalls", fmt.Sprint(seed), fmt.Sprint(calls), fmt.Sprint(killAfter))
				if r := w.Guarded("exec " + strings.Join(words, " ")); killAfter == 0 {
					r.OK().Silent()
				}
			})
		})
	}
}

func TestSandboxUndoesAndRedoesRandomCalls(t *testing.T) {
	randomHistories(t, func(w *world, seed int, play func(seed, calls, killAfter int)) {
		trees := []journaltest.Tree{w.Tree()}
		for i := range 3 {
			play(seed*400+i+1, 60, 0)
			trees = append(trees, w.Tree())
		}
		for i := range 3 {
			w.Guardrun("undo").OK().Silent().Shows("Undid")
			w.WantTree(trees[2-i], fmt.Sprint("after undo ", i+1))
		}
		for _, undo := range slices.Backward(w.Changes()[3:]) {
			w.Guardrun("undo", undo.ID).OK().Silent()
		}
		w.WantTree(trees[3], "after the redos")
	})
}

func TestUndoSurvivesRandomKills(t *testing.T) {
	randomHistories(t, func(w *world, seed int, play func(seed, calls, killAfter int)) {
		random := rand.New(rand.NewPCG(uint64(seed), 3))
		tried := 0
		for round := range 2 {
			before := w.Tree()
			play(seed*400+round+1, 5000, 2000+random.IntN(20000))
			if maps.Equal(before, w.Tree()) {
				continue
			}
			tried++
			w.Await("the end of the supervisor", func() bool { return !w.LastChange().Running })
			id := w.LastChange().ID
			for range 3 {
				w.killUndo(id, time.Duration(random.IntN(3000))*time.Microsecond)
			}
			w.Guardrun("undo", id).OK().Silent()
			w.WantTree(before, fmt.Sprint("after round ", round))
		}
		if tried == 0 {
			w.tb.Fatal("no round changed a file")
		}
	})
}

// killUndo starts an undo, and kills it a moment after it has begun its own entry.
func (w *world) killUndo(id string, delay time.Duration) {
	undo := w.Command(binary(), "undo", id)
	w.must(undo.Start())
	ended := make(chan error, 1)
	go func() { ended <- undo.Wait() }()
	open := strings.TrimSuffix(w.EntryDir(id), "-"+id)
	open = open[:strings.LastIndexByte(open, '/')] + "/open"
	old, _ := os.ReadDir(open)
	for len(ended) == 0 {
		if now, _ := os.ReadDir(open); len(now) > 0 && (len(old) == 0 || now[len(now)-1].Name() > old[len(old)-1].Name()) {
			break
		}
		time.Sleep(200 * time.Microsecond)
	}
	time.Sleep(delay)
	_ = undo.Process.Kill()
	<-ended
}

func TestRedoAmongFoldersThatTookEachOthersNames(t *testing.T) {
	w := sessionWorld(t, "mkdir a b")
	w.Agent("s", "rmdir a; mv b c; rmdir c; mkdir b")
	w.Agent("s", "mv b a; mkdir b; echo x > b/f")
	after := w.Tree()
	w.Guardrun("undo").OK()
	w.Guardrun("undo").OK()
	for _, undo := range slices.Backward(w.Changes()[2:]) {
		w.Guardrun("undo", undo.ID).OK().Silent()
	}
	w.WantTree(after, "after the redos")
}

func TestUndoOfAFileThatTookAnothersNameByWayOfALink(t *testing.T) {
	w := sessionWorld(t, "echo first > a; echo second > b")
	before := w.Tree()
	w.Agent("s", "rm a; ln b y; rm b; echo new > b; mv y a")
	after := w.Tree()
	w.Guardrun("undo").OK().Silent()
	w.WantTree(before, "after the undo")
	w.Guardrun("undo", w.LastChange().ID).OK().Silent()
	w.WantTree(after, "after the redo")
}
