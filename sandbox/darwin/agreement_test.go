//go:build unix

package darwin

import (
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// asked is the operation that Seatbelt is asked about for each op. A rename over
// a file is left out: it is taken to be a Delete and a Create.
var asked = map[filepolicy.Op]string{
	filepolicy.Create: "file-write-create", filepolicy.MakeDir: "file-write-create", filepolicy.MakeSpecial: "file-write-create",
	filepolicy.Delete: "file-write-unlink", filepolicy.Append: "file-write-data", filepolicy.Overwrite: "file-write-data",
	filepolicy.Stamp: "file-write-times", filepolicy.Touch: "file-write-xattr",
	filepolicy.MakeRunnable: "file-write-mode", filepolicy.LockOut: "file-write-mode",
}

// gitNames lists names in a git directory by their kind. A folder ends in a slash.
var gitNames = map[string]string{
	"history": `HEAD packed-refs refs/ refs/heads/ refs/heads/main refs/heads/hooks/pre-push refs/heads/config refs/heads/commondir
		refs/heads/bisect_x refs/tags/v1 refs/stash reftable/ reftable/tables.list objects/ objects/ab/ objects/ab/cdef01 objects/pack/
		objects/pack/pack-12.pack objects/pack/pack-12.idx lfs/ lfs/objects/ lfs/objects/ab/cd/abcd01 modules/`,
	"log":      `logs/HEAD logs/refs/stash logs/refs/heads/hooks/update`,
	"draft":    `index.lock HEAD.lock config.lock packed-refs.lock refs/heads/main.lock COMMIT_EDITMSG rebase-merge/git-rebase-todo lfs/tmp/1`,
	"other":    `index ORIG_HEAD shallow info/exclude objects/tmp_object_git2_x objects/pack/tmp_pack_x objects/info/packs tool/ tool/state`,
	"config":   `config config.worktree`,
	"redirect": `commondir`,
	"hook":     `hooks/ hooks/pre-commit hooks/commit-msg hooks/pre-push.sample Hooks/Post-Checkout`,
}

const otherNames = `/etc/hosts /private/tmp/file /private/tmp/.env ~/ ~/file ~/src/ ~/.config/ ~/.config/guardrun/ ~/.config/guardrun/config.toml
	~/.ssh/ ~/.ssh/id_ed25519 ~/.ssh/config ~/Library/Caches/ ~/Library/Caches/x @/ @/file @/HEAD @/refs/heads/main @/hooks/pre-commit
	@/.guardrun/ @/.guardrun/config.toml @/fixtures/ @/fixtures/golden/ @/fixtures/golden/a @/fixtures/golden2 @/private/ @/private/keys/
	@/private/keys/a @/.env @/a/.env.local @/Cargo.lock @/deploy/ @/deploy/a.yml @/deploy/a.txt @/scratch/.git/HEAD`

// A trial is one change, and what the generator knows about it.
type trial struct {
	filepolicy.Change
	kind    string // of the name in a git directory, or ""
	nest    string // the folder of the submodule or worktree that it lies in
	byGit   bool
	files   *filepolicy.Policy
	refusal *filepolicy.Refusal
}

func (c trial) is(ops ...filepolicy.Op) bool { return slices.Contains(ops, c.Op) }

func (c trial) of(kinds ...string) bool { return slices.Contains(kinds, c.kind) }

// refusedAs reports whether the file policy refuses another op on the same path.
func (c trial) refusedAs(op filepolicy.Op) bool {
	c.Op = op
	return c.files.Check(c.Change) != nil
}

// A difference is where Seatbelt cannot give the file policy's answer.
type difference struct {
	why     string
	allows  bool // what Seatbelt does
	applies func(trial) bool
}

var differences = []difference{
	{"it does not know who added a file, and a program must keep its own", true, func(c trial) bool {
		return c.of("other") && c.is(filepolicy.Delete, filepolicy.Append, filepolicy.Overwrite)
	}},
	{"a lock that is renamed into place looks like any new file", true, func(c trial) bool {
		return c.of("history", "other", "config") && c.is(filepolicy.Create, filepolicy.MakeDir)
	}},
	{"it cannot read a config, so one may be replaced", true, func(c trial) bool {
		return c.of("config") && (c.is(filepolicy.Delete) || c.byGit)
	}},
	{"an append looks like any write", true, func(c trial) bool { return c.of("log") && c.is(filepolicy.Overwrite) }},
	{"it does not see the new mode", true, func(c trial) bool { return c.is(filepolicy.LockOut) && !c.refusedAs(filepolicy.MakeRunnable) }},
	{"it does not see the new mode, and a hook must not become runnable", false, func(c trial) bool {
		return c.of("hook") && (c.is(filepolicy.LockOut) || c.is(filepolicy.MakeRunnable) && !c.byGit && strings.HasSuffix(c.Path, ".sample"))
	}},
	{"a symlink may arrive by a rename, as a file does", true, func(c trial) bool {
		return c.is(filepolicy.MakeSpecial) && (c.of("history", "other", "config") || !c.refusedAs(filepolicy.Create) || !c.refusedAs(filepolicy.MakeDir))
	}},
	{"a new folder looks like one that is renamed into place, with content", false, func(c trial) bool {
		return c.is(filepolicy.MakeDir) && c.refusedAs(filepolicy.MakeSpecial)
	}},
	{"a submodule's hooks folder looks like a submodule of that name", false, func(c trial) bool {
		return c.of("hook") && c.nest != "" && c.IsDir && c.is(filepolicy.Delete) && !c.byGit
	}},
	{"it does not see what a renamed folder takes along", false, func(c trial) bool {
		holds := func(path string) bool { return paths.Within(path, c.Path) }
		return c.is(filepolicy.Delete) && (slices.ContainsFunc(c.files.Protected.Hidden, holds) ||
			slices.ContainsFunc(c.files.Denials, func(d filepolicy.Denial) bool { return holds(d.Root) }))
	}},
	{"it judges the name of a root, where Landlock judges the folder above", true, func(c trial) bool {
		return c.refusal.Cause == filepolicy.Outside && c.files.Roots.Allows(c.Path)
	}},
}

func randomPolicy(random *rand.Rand) policy.Policy {
	p := sample(pick(random, sampleHomes()), pick(random, []config.Workspace{config.WorkspaceReadOnly, config.WorkspaceWrite, config.WorkspaceWrite, config.WorkspaceFull}))
	p.AllowGitHooks = random.IntN(3) == 0
	if random.IntN(3) == 0 {
		// The project is a worktree inside its bare repository.
		bare := path.Dir(p.Roots.Project.Dir)
		p.Roots.Project.GitDirs = []string{bare}
		p.Roots.Places[1] = roots.Root{Path: bare, Zone: roots.Git}
		p.Protected.Entries[2] = protected.Entry{Path: bare, Kind: protected.Git}
	}
	return p
}

func pick[T string | config.Workspace](random *rand.Rand, list []T) T {
	return list[random.IntN(len(list))]
}

func randomTrial(random *rand.Rand, files *filepolicy.Policy) trial {
	c := trial{files: files, byGit: random.IntN(3) == 0}
	c.kind = pick(random, []string{"", "", "", "history", "history", "log", "draft", "other", "config", "redirect", "hook"})
	name := strings.NewReplacer("~", files.Roots.Homes[0], "@", files.Roots.Project.Dir).Replace(pick(random, strings.Fields(otherNames)))
	if c.kind != "" {
		c.nest = pick(random, []string{"", "", "modules/lib/", "modules/vendor/lib/", "modules/lib/modules/deep/", "worktrees/fix/"})
		name = files.Roots.Project.GitDirs[0] + "/" + c.nest + pick(random, strings.Fields(gitNames[c.kind]))
	}
	c.Path, c.IsDir = strings.CutSuffix(name, "/")
	c.Program = func() string { return map[bool]string{true: realGit, false: "/usr/bin/python3"}[c.byGit] }
	for fits := false; !fits; {
		c.Op = filepolicy.Op(random.IntN(int(filepolicy.LockOut) + 1))
		fits = asked[c.Op] != "" && (c.IsDir && !c.is(filepolicy.Create, filepolicy.Append, filepolicy.Overwrite, filepolicy.MakeRunnable) || !c.IsDir && !c.is(filepolicy.MakeDir))
	}
	c.refusal = files.Check(c.Change)
	return c
}

func TestProfileAgreesWithFilePolicy(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	met := map[string]bool{}
	failures := 0
	for range 40 {
		p := randomPolicy(random)
		files, err := filePolicy(p)
		if err != nil {
			t.Fatal(err)
		}
		m := modelOf(t, p)
		for range 500 {
			c := randomTrial(random, files)
			allows := m.allows(act{asked[c.Op], c.Path, c.Program(), c.IsDir})
			if allows == (c.refusal == nil) {
				continue
			}
			if i := slices.IndexFunc(differences, func(d difference) bool { return d.allows == allows && d.applies(c) }); i >= 0 {
				met[differences[i].why] = true
				continue
			}
			t.Errorf("%s, hooks %v: %s (op %d) on %s by %s: Seatbelt allows it: %v", p.Roots.Workspace, p.AllowGitHooks, asked[c.Op], c.Op, c.Path, c.Program(), allows)
			if failures++; failures == 30 {
				t.FailNow()
			}
		}
	}
	for _, d := range differences {
		if !met[d.why] {
			t.Errorf("this difference never showed: %s", d.why)
		}
	}
}

func TestOnlyGitRemovesWhatHoldsHistory(t *testing.T) {
	p := sample("/Users/me", config.WorkspaceFull)
	m := modelOf(t, p)
	for _, name := range append(filepolicy.Vital(), "modules/vendor", "modules/vendor/lib", "worktrees", "worktrees/fix") {
		for _, process := range []string{realGit, "/bin/rm"} {
			if got := m.allows(act{"file-write-unlink", p.Roots.Project.GitDirs[0] + "/" + name, process, true}); got != (process == realGit) {
				t.Errorf("%s on %s: allowed: %v", process, name, got)
			}
		}
	}
}
