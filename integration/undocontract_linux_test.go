package integration

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/guardrun/guardrun/internal/testkit/journaltest"
)

// TestUndoKeepsItsContract plays random sessions. Every line that anybody writes,
// and every commit, branch, tag and stash, is a word of its own. So the test
// needs no model of undo: it sees whose words an undo takes away and brings back.
//
// GUARDRUN_TEST_ROUNDS sets the number of rounds. A round's number is its seed,
// and -run 'TestUndoKeepsItsContract/^17$' plays one again.
func TestUndoKeepsItsContract(t *testing.T) {
	t.Parallel()
	rounds := 8
	_, _ = fmt.Sscan(os.Getenv("GUARDRUN_TEST_ROUNDS"), &rounds)
	var played, undos, complete atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d rounds, with %d undos, of which %d had status 0", played.Load(), undos.Load(), complete.Load())
	})
	for seed := range rounds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			g := newGame(t, seed)
			t.Cleanup(func() {
				played.Add(1)
				undos.Add(g.undos)
				if complete.Add(g.complete); t.Failed() {
					t.Logf("the sequence:\n%s", strings.Join(g.script, "\n"))
				}
			})
			g.play()
		})
	}
}

const person = "person"

// A deed is what one command did to the words.
type deed struct {
	id, owner      string // an undo has the owner of what it takes back
	name           string // in the printed sequence
	added, removed map[string]bool
	undoes         []*deed
	forced, ofJob  bool
	before         journaltest.Tree // the files, if nothing happened meanwhile
}

// root returns the place of the command that a deed is, or takes back.
func (g *game) root(d *deed) int {
	if len(d.undoes) == 0 {
		return slices.Index(g.deeds, d)
	}
	latest := 0
	for _, undone := range d.undoes {
		latest = max(latest, g.root(undone))
	}
	return latest
}

// An event is a deed's adding or removing a word.
type event struct {
	*deed
	adds bool
}

type game struct {
	*world
	random *rand.Rand
	alone  bool // one session, and a person who changes nothing

	files   journaltest.Tree
	words   map[string]bool
	events  map[string][]event // by word, the earliest first
	deeds   []*deed
	moved   bool // someone has renamed a file
	serial  int
	job     *deed
	jobStep int // the pause at which the job waits, or 0

	script          []string
	undos, complete int64
}

const gameSetup = `set -e; mkdir src; for f in a b src/a src/b; do seq -f "w-$f-%g" 8 > $f; done
	git add -A; git commit -qm w-start; echo x >> README; git stash push -qm w-stash`

func newGame(t *testing.T, seed int) *game {
	format := "files"
	if seed%8 >= 6 {
		format = "reftable"
	}
	g := &game{world: gitWorld(t, format), random: rand.New(rand.NewPCG(uint64(seed), 4)), alone: seed%2 == 0, events: map[string][]event{}}
	g.Setenv("GUARDRUN_LEVEL", "supervised")
	g.Bare(gameSetup).OK()
	g.Guardrun("trust").OK()
	g.note("# after gameSetup, with refs in " + format + "; A and B are sessions")
	g.observe(g.newDeed(person))
	return g
}

func (g *game) note(line string) {
	g.script = append(g.script, strings.NewReplacer(pause("1"), "PAUSE 1", pause("2"), "PAUSE 2").Replace(line))
}

func pick[T comparable](g *game, list ...T) T { return list[g.random.IntN(len(list))] }

func (g *game) newDeed(owner string) *deed {
	d := &deed{owner: owner, name: fmt.Sprint("e", len(g.deeds)), added: map[string]bool{}, removed: map[string]bool{}, before: g.files}
	g.deeds = append(g.deeds, d)
	return d
}

// allWords prints the words of the files, and with "git:" those of the repository.
const allWords = `grep -rh --exclude-dir=.git ^w- .
	{ git log --format=%s HEAD; git for-each-ref --format='%(refname:short)' refs/heads refs/tags; git stash list --format=%gs; } | grep -o 'w-.*' | sed s/^/git:/`

// observe puts down to a deed what has changed since the last look.
func (g *game) observe(d *deed) {
	now := map[string]bool{}
	for word := range strings.FieldsSeq(g.Bare(allWords).Silent().Stdout) {
		if now[word] = true; !g.words[word] {
			d.added[word], g.events[word] = true, append(g.events[word], event{d, true})
		}
	}
	for word := range g.words {
		if !now[word] {
			d.removed[word], g.events[word] = true, append(g.events[word], event{d, false})
		}
	}
	g.words, g.files = now, g.Files()
}

func (g *game) word(owner string) string {
	g.serial++
	return fmt.Sprintf("w-%s%d", owner, g.serial)
}

// line returns a random change, which may well fail.
func (g *game) line(owner string) string {
	word, at := g.word(owner), 1+g.random.IntN(8)
	name := pick(g, "", "", "src/", "out/") + pick(g, "a", "b", "c")
	file := name
	for _, path := range slices.Sorted(maps.Keys(g.files)) {
		if g.files[path][0] == '-' && path != "README" && path != "log" && (file == name || g.random.IntN(3) == 0) {
			file = path
		}
	}
	lines := []string{
		fmt.Sprintf("sed -i '%ds/.*/%s/' %s", at, word, file), fmt.Sprintf("sed -i '%ds/.*/%s/' %s", at, word, file),
		fmt.Sprintf("sed -i '%di %s' %s", at, word, file), fmt.Sprintf("sed -i %dd %s", at, file),
		"echo " + word + " >> " + file, "echo " + word + " >> " + file, "echo " + word + " > " + name,
		"rm " + file, "mv " + file + " " + name, pick(g, "mv src out", "mv out src", "mkdir out", "rm -r src", "chmod +x "+file),
		"git add -A && git commit -qm " + word, "echo " + word + " >> " + file + " && git commit -qm " + word + " " + file,
		pick(g, "git add "+file, "git tag "+word, "git branch "+word, "git stash drop -q", "git stash store -m "+word+" $(git stash create)", "git gc -q"),
	}
	line := pick(g, lines...)
	g.moved = g.moved || strings.HasPrefix(line, "mv ")
	return "{ " + line + "; } 2>/dev/null || : " + word
}

func (g *game) session() string {
	if g.alone {
		return "A"
	}
	return pick(g, "A", "A", "B")
}

func (g *game) play() {
	start, repository := g.files, g.Bare(gitState).Stdout
	g.command("A", "echo w-A0 >> a")
	for range 14 {
		switch n := g.random.IntN(20); {
		case n < 9:
			g.work()
		case n < 11:
			g.overlap()
		case n < 13:
			g.advanceJob()
		default:
			g.randomUndo()
		}
	}
	for g.jobStep > 0 {
		g.advanceJob()
	}
	if status := g.undoSession("A"); g.alone {
		if status != 0 {
			g.tb.Fatal("a session that worked alone cannot be undone")
		}
		g.WantFiles(start, "at the end")
		g.Bare(gitState).Prints(repository)
	} else if status != 0 {
		g.undoSession("A", pick(g, "--force", "--skip-conflicts"))
	}
	g.wantSoundRepository()
}

func (g *game) work() {
	if g.random.IntN(3) > 0 {
		session := g.session()
		g.command(session, g.line(session))
		return
	}
	line := pick(g, "git status", "git pack-refs --all", "git gc -q")
	if !g.alone && g.random.IntN(5) > 0 {
		line = g.line(person)
	}
	g.note(line)
	g.Bare(line).OK()
	g.observe(g.newDeed(person))
}

func (g *game) command(session, line string) *deed {
	d := g.newDeed(session)
	g.note(fmt.Sprintf("%s=$(%s %s)", d.name, session, line))
	d.id = g.Agent(session, line)
	g.observe(d)
	return d
}

func (g *game) overlap() {
	session := g.session()
	d, first, last := g.newDeed(session), g.line(session), g.line(session)
	g.note(fmt.Sprintf("%s=$(%s %s; and after the next line: %s)", d.name, session, first, last))
	d.id, d.before = g.AgentAround(session, first, func() {
		g.observe(d)
		g.work()
	}, last), nil
	g.deeds[len(g.deeds)-1].before = nil
	g.observe(d)
}

// advanceJob starts A's one job, or lets it write to the log that it holds open, or
// lets it change another file and end.
func (g *game) advanceJob() {
	switch {
	case g.job == nil:
		g.job = g.command("A", fmt.Sprintf("exec 3>>log; (%s; echo w-job >&3; %s; %s) >/dev/null 2>&1 & echo w-log >&3", pause("1"), pause("2"), g.line("A")))
		g.job.before, g.jobStep = nil, 1
		g.awaitPause("1")
		return
	case g.jobStep == 0:
		return
	}
	g.note(fmt.Sprintf("# the job goes on from its pause %d", g.jobStep))
	if g.resume(fmt.Sprint(g.jobStep)); g.jobStep == 1 {
		g.awaitPause("2")
		g.jobStep = 2
	} else {
		g.awaitJobs()
		g.jobStep = 0
	}
	d := g.newDeed("A")
	d.ofJob = true
	g.observe(d)
	// The log's row began in the command, so either entry may take its lines back.
	maps.Copy(g.job.added, d.added)
}

// ofSession returns a session's deeds from a place on, with the undos of those.
func (g *game) ofSession(session string, from int) (chosen []*deed) {
	for _, d := range g.deeds {
		if d.owner == session && g.root(d) >= from {
			chosen = append(chosen, d)
		}
	}
	return chosen
}

func (g *game) undoSession(session string, options ...string) int {
	return g.undo(g.ofSession(session, 0), true, append([]string{"--session", session}, options...)...)
}

func (g *game) randomUndo() {
	entries := slices.DeleteFunc(slices.Clone(g.deeds), func(d *deed) bool { return d.id == "" })
	d, path := pick(g, entries...), pick(g, "a", "b", "c", "src", "src/a", "out", "out/b")
	if g.random.IntN(3) == 0 {
		d = entries[len(entries)-1]
	}
	options := slices.DeleteFunc([]string{pick(g, "", "", "", "", "--skip-conflicts", "--force")}, func(option string) bool { return option == "" })
	switch n := g.random.IntN(10); {
	case n < 5:
		g.undo([]*deed{d}, true, append(options, d.id)...)
	case n < 7:
		g.undo([]*deed{d}, false, append(options, d.id, path)...)
	case n < 8:
		g.undo(g.ofSession(d.owner, 0), false, append(options, "--session", d.owner, path)...)
	case n < 9 && len(d.undoes) == 0:
		g.undo(g.ofSession(d.owner, g.root(d)), true, append(options, "--since", d.id)...)
	default:
		g.undoSession(d.owner, options...)
	}
}

// undo takes back the chosen deeds, whole or in part, and checks the contract.
func (g *game) undo(chosen []*deed, whole bool, args ...string) int {
	shown := strings.Join(args, " ")
	for _, d := range slices.Backward(g.deeds) {
		if d.id != "" {
			shown = strings.ReplaceAll(shown, d.id, "$"+d.name)
		}
	}
	events, latest, known := maps.Clone(g.events), g.deeds[len(g.deeds)-1], len(g.Changes())
	u := g.newDeed(chosen[0].owner)
	u.undoes, u.forced = chosen, slices.Contains(args, "--force")
	r := g.Guardrun(append([]string{"undo"}, args...)...)
	g.note(fmt.Sprintf("%s=$(guardrun undo %s) # status %d %s", u.name, shown, r.Status, strings.ReplaceAll(r.Stderr, "\n", " ")))
	if entries := g.Changes(); len(entries) > known && len(entries[len(entries)-1].Undoes) > 0 {
		u.id = entries[len(entries)-1].ID
	}
	g.observe(u)
	if g.undos++; r.Status == 0 {
		g.complete++
	}

	mistyped := !whole && r.Status == 125 && u.id == "" && !g.Exists(args[len(args)-1])
	r.want(r.Status == 0 || r.Status == 1 || mistyped, "status 0 or 1")
	r.want(!strings.Contains(r.Stderr, "not kept"), "everything to have been kept")
	r.want(u.id != "" || maps.Equal(u.before, g.files), "a way to redo")
	for word := range u.removed {
		theirs := !slices.ContainsFunc(chosen, func(d *deed) bool { return d.added[word] })
		r.want(!theirs || u.forced && !strings.HasPrefix(word, "git:"), "another's "+word+" to stay")
	}
	for word := range u.added {
		r.want(u.forced || slices.ContainsFunc(chosen, func(d *deed) bool { return d.removed[word] }), "another's removal of "+word+" to hold")
	}
	// Force goes by paths, so it does not follow lines that someone has moved to another.
	if whole && r.Status == 0 && (!u.forced || g.alone || !g.moved) {
		for word := range events {
			r.want(!g.isStillDone(word, events[word], chosen), "the change of "+word+" to be taken back")
		}
	}
	if whole && len(chosen) == 1 && chosen[0] == latest && latest.before != nil && g.jobStep == 0 {
		r.OK()
		g.WantFiles(latest.before, "after undoing the last thing that happened")
	}
	g.wantSoundRepository()
	return r.Status
}

// isStillDone reports whether a word on which only the chosen work has acted of
// late is not as that work found it.
func (g *game) isStillDone(word string, events []event, chosen []*deed) bool {
	first := slices.IndexFunc(events, func(e event) bool { return slices.Contains(chosen, e.deed) })
	if first < 0 || len(chosen) > 1 && len(events[first].undoes) > 0 || events[first].ofJob && !slices.Contains(chosen, g.job) {
		return false
	}
	for _, e := range events[first:] {
		if !slices.Contains(chosen, e.deed) || e.forced && len(chosen) > 1 {
			return false
		}
	}
	return g.words[word] == events[first].adds
}
