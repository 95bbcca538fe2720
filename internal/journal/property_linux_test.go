package journal

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardrun/guardrun/internal/testkit/journaltest"
)

var (
	seeds     = flag.Uint64("seeds", 40, "how many histories each property is tried on")
	firstSeed = flag.Uint64("first-seed", 0, "the number of the first of those")
)

// A story is a random tree and some random commands on it.
type story struct {
	*rig
	player journaltest.Player
	ids    []string
	trees  []journaltest.Tree // before each command, and after the last
}

func stories(t *testing.T, shuts bool, try func(story)) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := story{rig: newRig(t, []string{"", "", "/dev/shm"}[seed%3])}
			s.player = journaltest.Player{Root: s.Project, Elsewhere: s.elsewhere, Random: rand.New(rand.NewPCG(seed, 1))}
			s.player.Play(60)
			s.player.Shuts = shuts && seed%2 == 0
			s.trees = append(s.trees, s.snapshot())
			s.history = append(s.history, fmt.Sprintf("%q", s.trees[0]))
			pauses := rand.New(rand.NewPCG(seed, 2))
			for range 1 + seed%4 {
				s.ids = append(s.ids, s.command(func(around func(journaltest.Call) error) {
					s.player.Around = func(call journaltest.Call) error {
						if pauses.IntN(8) == 0 {
							time.Sleep(4 * time.Millisecond) // so that the recorder settles some files on the way
						}
						return around(call)
					}
					s.player.Play(3 + s.player.Random.IntN(40))
				}))
				s.trees = append(s.trees, s.snapshot())
			}
			try(s)
		})
	}
}

func (s story) kept(id string) bool {
	entries, err := s.Entries("")
	s.must(err)
	return slices.ContainsFunc(entries, func(e Entry) bool { return e.ID == id })
}

func TestUndoAndRedoEachCommand(t *testing.T) {
	stories(t, true, func(s story) {
		for range 2 {
			redos := map[int]string{}
			for i, id := range slices.Backward(s.ids) {
				if s.kept(id) {
					redos[i] = s.undo(Selection{}).Redo
				}
				s.expect(s.trees[i], "after undoing "+id)
			}
			if result := s.undo(Selection{}); len(result.Entries) > 0 {
				s.Fatalf("one more undo took back %s", result.Entries[0].ID)
			}
			for i, id := range s.ids {
				if redos[i] != "" {
					s.undo(Selection{ID: redos[i]})
				}
				s.expect(s.trees[i+1], "after redoing "+id)
			}
		}
	})
}

func TestUndoAndRedoASession(t *testing.T) {
	stories(t, true, func(s story) {
		for range 2 {
			redo := s.undo(Selection{Session: s.session}).Redo
			if s.expect(s.trees[0], "after the undo"); redo != "" {
				s.undo(Selection{ID: redo})
			}
			s.expect(s.trees[len(s.ids)], "after the redo")
		}
	})
}

func TestUndoAPathAndThenTheRest(t *testing.T) {
	stories(t, false, func(s story) {
		last := len(s.ids) - 1
		if !s.kept(s.ids[last]) {
			return
		}
		names := slices.Sorted(maps.Keys(s.trees[last+s.player.Random.IntN(2)]))
		path := filepath.Join(s.Project, names[s.player.Random.IntN(len(names))])
		if result, err := s.Undo(Selection{ID: s.ids[last], Paths: []string{path}}, Options{ID: s.nextID()}); err != nil || !result.Complete() {
			s.fail("undo of %q: %s", path, fmt.Sprintf("%v %q %q", err, result.Conflicts, result.NotKept))
		}
		s.history = append(s.history, fmt.Sprintf("# undo of %q", path))
		s.undo(Selection{ID: s.ids[last]})
		s.expect(s.trees[last], "after the rest")
	})
}

// Entries and their undos are taken back in any order, whole or by path.
func TestOrderDoesNotMatter(t *testing.T) {
	stories(t, false, func(s story) {
		ids, random := slices.DeleteFunc(slices.Clone(s.ids), func(id string) bool { return !s.kept(id) }), s.player.Random
		for i := 0; i < 5 && len(ids) > 0; i++ {
			selected := Selection{ID: ids[random.IntN(len(ids))]}
			if names := slices.Sorted(maps.Keys(s.snapshot())); random.IntN(2) == 0 {
				selected.Paths = []string{filepath.Join(s.Project, names[random.IntN(len(names))])}
			}
			result, err := s.Undo(selected, Options{ID: s.nextID(), SkipConflicts: random.IntN(2) == 0})
			s.history = append(s.history, fmt.Sprintf("# undo of %s %q as %s, without %q", selected.ID, selected.Paths, result.Redo, result.Skipped))
			if err != nil {
				s.fail("undo of %s: %s", selected.ID, err.Error())
			} else if result.Redo != "" {
				ids = append(ids, result.Redo)
			}
		}
		s.undo(Selection{Session: s.session})
		s.expect(s.trees[0], "at the end")
	})
}

// Someone else goes on working. An undo then leaves what they wrote and can be
// redone, and so can a forced one.
func TestUndoLosesNobodysWork(t *testing.T) {
	stories(t, false, func(s story) {
		s.player.Around = nil
		s.player.Play(6)
		theirs := s.snapshot()
		s.history = append(s.history, fmt.Sprintf("%q", theirs))
		for _, force := range []bool{false, true} {
			result, err := s.Undo(Selection{Session: s.session}, Options{ID: s.nextID(), Force: force})
			if err != nil {
				s.fail("undo with force %s: %s", fmt.Sprint(force), err.Error())
			}
			for path, about := range theirs {
				text := about[strings.LastIndexByte(about, ' ')+1:]
				if !force && about[0] == '-' && !strings.Contains(fmt.Sprint(s.trees), text) && !strings.Contains(fmt.Sprint(s.snapshot()), text) {
					s.fail("the undo took away %q, with %s", path, text)
				}
			}
			if result.Redo != "" {
				s.undo(Selection{ID: result.Redo})
			}
			s.expect(theirs, fmt.Sprint("with force ", force))
		}
	})
}
