package journal

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/guardrun/guardrun/internal/journal/entry"
	"github.com/guardrun/guardrun/internal/journal/record"
	"github.com/guardrun/guardrun/internal/testkit/journaltest"
)

var killSeeds = flag.Int("kill-seeds", 0, "how many random histories are killed at every point")

// A victim is a command or an undo that runs in a process of its own, and is
// killed before one of its system calls.
type victim struct {
	Spec      record.Spec
	Elsewhere string
	Seed      uint64
	Undoes    Selection
	Point     int
}

const victimVariable = "JOURNAL_TEST_VICTIM"

func (v victim) run() error {
	if err := journaltest.KillBefore(v.Point); err != nil {
		return err
	}
	if !v.Undoes.isLatest() {
		_, err := Journal{Store: v.Spec.Store, Project: v.Spec.Project}.Undo(v.Undoes, Options{ID: v.Spec.ID})
		return err
	}
	recorder := record.New(v.Spec)
	v.play(func(call journaltest.Call) error { return journaltest.Through(recorder, call) })
	recorder.Close()
	return nil
}

// play makes random calls, or with the seed 0 one of each kind.
func (v victim) play(around func(journaltest.Call) error) {
	player := journaltest.Player{Root: v.Spec.Project, Elsewhere: v.Elsewhere, Random: rand.New(rand.NewPCG(v.Seed, 4)), Around: around}
	if v.Seed == 0 {
		player.Tour()
	} else {
		player.Play(10)
	}
}

// kill runs the victim, and reports whether it got as far as its point.
func (r *rig) kill(v victim) bool {
	v.Spec.ID = r.nextID()
	encoded, err := json.Marshal(v)
	r.must(err)
	child := exec.Command("/proc/self/exe")
	child.Env = append(os.Environ(), victimVariable+"="+string(encoded), "GOGC=off", "GOMAXPROCS=4", "GODEBUG=asyncpreemptoff=1")
	said, err := child.CombinedOutput()
	r.history = append(r.history, fmt.Sprintf("# %s, to be killed at %d", v.Spec.ID, v.Point))
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && !exit.Exited() {
		// On a busy machine its last call can come long after its last heartbeat, and nobody else writes here.
		for _, dir := range r.Store.OpenDirs(r.Project) {
			_ = os.Chtimes(dir+"/"+entry.FileName, time.Time{}, time.Now()) // it may have no log yet
		}
		return true
	} else if err != nil {
		r.fail("%s: %s", err.Error(), string(said))
	}
	return false
}

// atEveryPoint calls try with one point after the other, on equal trees, until it returns false.
func atEveryPoint(t *testing.T, try func(r *rig, v victim) bool) {
	t.Parallel()
	for seed := range uint64(1 + *killSeeds) {
		for point, more := 1, true; more && point < 300; point++ {
			t.Run(fmt.Sprint(seed, "/", point), func(t *testing.T) {
				r := newRig(t, []string{"", "/dev/shm"}[seed%2])
				if player := (journaltest.Player{Root: r.Project, Elsewhere: r.elsewhere, Random: rand.New(rand.NewPCG(seed, 5))}); seed == 0 {
					r.must(player.PrepareTour())
				} else {
					player.Play(30)
				}
				more = try(r, victim{Spec: r.spec(), Elsewhere: r.elsewhere, Seed: seed, Point: point})
			})
		}
	}
}

func TestUndoOfACommandKilledAtAnyPoint(t *testing.T) {
	atEveryPoint(t, func(r *rig, v victim) bool {
		before := r.snapshot()
		killed := r.kill(v)
		after := r.snapshot()
		if v.Undoes.Session = r.session; v.Point%3 == 0 { // its recovery is killed too
			v.Point = 1 + v.Point/3%8
			r.kill(v)
			after = r.snapshot()
		}
		redo := r.undo(v.Undoes).Redo
		if r.expect(before, "after the undo"); !maps.Equal(before, after) {
			r.undo(Selection{ID: redo})
			r.expect(after, "after the redo")
		}
		return killed
	})
}

func TestUndoKilledAtAnyPointIsRunAgain(t *testing.T) {
	atEveryPoint(t, func(r *rig, v victim) bool {
		before := r.snapshot()
		v.Undoes.ID = r.command(v.play)
		if maps.Equal(before, r.snapshot()) {
			return false
		}
		killed := r.kill(v)
		if v.Point%2 == 0 { // the next attempt is killed too
			v.Point = 1 + int(v.Seed+uint64(v.Point)*7)%30
			r.kill(v)
		}
		r.undo(v.Undoes)
		r.expect(before, "after the last undo")
		return killed
	})
}
