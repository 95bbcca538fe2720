// Package protected lists what must survive a command, and what it must not
// see. The gate and the sandbox read the same Paths value.
//
// Later releases keep what the examples show. The other names serve guardrun's
// own packages, and may change.
package protected

import (
	"path/filepath"
	"slices"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
	"github.com/guardrun/guardrun/internal/policy/secret"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/roots"
)

// Kind says why a path is protected, and so how.
type Kind int

// No entry may be deleted, moved or emptied, nor may its ancestors. Inside all
// but Home and Project, direct changes are refused too.
const (
	Home       Kind = iota
	Project         // the project folder
	Git             // a git directory, in which git itself works
	GitPointer      // the .git file of a linked worktree or a submodule
	Settings        // the project's .guardrun, which git may check out
	Own             // guardrun's user settings and state
	Added           // named by the protect setting
	Agent           // an agent's settings in the project, which git may check out
	GitInclude      // a file that git's config includes
)

// String names the kind for a message: "it would delete " + kind.
func (k Kind) String() string {
	return [...]string{
		"your home folder", "the project folder", "the project's git history", "the project's link to its git history",
		"the project's guardrun settings", "guardrun's own settings and records", "a path that the protect setting names",
		"an agent's settings, whose hooks and servers run outside the sandbox", "a file of git's config",
	}[k]
}

// strictness ranks the kinds for Seals. Agent ranks lowest, since git may change it.
func (k Kind) strictness() int {
	switch k {
	case Agent:
		return 2*int(Git) - 1
	case GitInclude:
		return 2*int(Git) + 1
	}
	return 2 * int(k)
}

// Entry is one protected path, resolved. It need not exist.
type Entry struct {
	Path string
	Kind Kind
}

// Paths is what is protected from one command. Its methods take resolved
// paths and ignore letter case.
type Paths struct {
	Entries []Entry
	Hidden  []string // existing files and folders that cannot be read
	Sockets []string // existing sockets, and folders of them, that are closed
	Opened  []string // sockets that a grant opens
	// GitMonitor is set if git's config turns on its file monitor, which would listen in the git directory.
	GitMonitor bool
}

// Secrets are the user's credentials and sockets, which no project or setting changes.
type Secrets struct{ files, sockets []string }

// FindSecrets returns those that exist.
func FindSecrets() Secrets {
	var resolver paths.Resolver
	return Secrets{existing(&resolver, slices.Concat(secret.Files(), state.Private())), existing(&resolver, secret.Sockets())}
}

// New works out the protected paths around the roots. protect and hide are the
// settings of those names.
func New(r roots.Roots, protect, hide []string) Paths {
	return NewWithSecrets(r, protect, hide, FindSecrets)
}

// NewWithSecrets is New for a caller that has begun to look for the secrets.
func NewWithSecrets(r roots.Roots, protect, hide []string, secrets func() Secrets) Paths {
	var p Paths
	var resolver paths.Resolver
	known := map[Entry]bool{}
	put := func(entry Entry) {
		if !known[entry] {
			known[entry], p.Entries = true, append(p.Entries, entry)
		}
	}
	covered := func(entry Entry) bool {
		for dir := range paths.Upward(entry.Path) {
			if known[Entry{dir, entry.Kind}] {
				return true
			}
		}
		return false
	}
	add := func(kind Kind, list ...string) {
		for _, path := range list {
			if path == "" {
				continue
			}
			// Replacing a link on the way would re-point the path.
			found := resolver.Resolve(path)
			for _, link := range found.Links {
				if r.Allows(link) {
					put(Entry{link, kind})
				}
			}
			if kind < Git || !covered(Entry{found.Path, kind}) {
				put(Entry{found.Path, kind})
			}
		}
	}
	add(Home, home.All()...)
	add(Project, r.Project.Dir)
	add(Git, r.Project.Related...)
	for _, dir := range slices.Backward(r.Project.GitDirs) {
		add(Git, dir)
	}
	if r.Project.Pointer != "" {
		p.Entries = append(p.Entries, Entry{r.Project.Pointer, GitPointer})
	}
	if r.Project.Dir != "" {
		add(Settings, filepath.Join(r.Project.Dir, ".guardrun"))
	}
	if dir := home.ConfigDir(); dir != "" {
		add(Own, dir, filepath.Join(dir, "config.toml"))
	}
	add(Own, home.StateDir())
	add(Added, protect...)
	config := gitconfig.TakeSurvey(slices.Concat(r.Project.GitDirs, r.Project.Related))
	p.GitMonitor = config.Monitor
	for _, path := range includedByGit(r, config.Included, &resolver) {
		put(Entry{path, GitInclude})
	}
	named, found := existing(&resolver, slices.Concat(hide, inWorktrees(r.Project, hide))), secrets()
	p.Hidden = slices.Concat(found.files, slices.DeleteFunc(named, func(path string) bool { return slices.Contains(found.files, path) }))
	p.Sockets = found.sockets
	return p.withNeighbours(r).WithWorktrees(r.Project)
}

// includedByGit returns the writable files of git's config, other than a git directory's
// own, and the writable links on the way to them.
func includedByGit(r roots.Roots, included []string, resolver *paths.Resolver) (list []string) {
	for _, file := range included {
		found := resolver.Resolve(file)
		list = append(append(list, found.Links...), found.Path)
	}
	for _, file := range gitconfig.UserFiles() {
		if found := resolver.Resolve(file); r.Zone(found.Path) == roots.InProject {
			list = append(append(list, found.Links...), found.Path)
		}
	}
	return slices.DeleteFunc(list, func(path string) bool { return !r.Allows(path) || r.Zone(path) == roots.Device })
}

// WithAgents returns p with the paths of agents' settings protected too.
func (p Paths) WithAgents(r roots.Roots, settings []string) Paths {
	var resolver paths.Resolver
	p.Entries = slices.Clip(p.Entries)
	for _, path := range settings {
		found := resolver.Resolve(path)
		for _, path := range append(found.Links, found.Path) {
			if entry := (Entry{path, Agent}); r.Allows(path) && !slices.Contains(p.Entries, entry) {
				p.Entries = append(p.Entries, entry)
			}
		}
	}
	return p
}

// existing returns those paths of the list that exist, resolved, each once.
func existing(resolver *paths.Resolver, list []string) (found []string) {
	seen := map[string]bool{}
	for _, path := range list {
		if real := resolver.Resolve(path); real.Exists && !seen[real.Path] {
			seen[real.Path], found = true, append(found, real.Path)
		}
	}
	return found
}

// Holds returns an entry that would go with path if path were deleted or
// moved: path itself by preference, else one below it.
func (p Paths) Holds(path string) (Entry, bool) {
	var best Entry
	for _, entry := range p.Entries {
		if paths.WithinFold(entry.Path, path) && (best.Path == "" || len(entry.Path) < len(best.Path)) {
			best = entry
		}
	}
	return best, best.Path != ""
}

// Seals returns an entry at or above path inside which direct changes are
// refused. Of several it returns the strictest.
func (p Paths) Seals(path string) (Entry, bool) {
	var best Entry
	var project string
	for _, entry := range p.Entries {
		switch {
		case entry.Kind == Project && paths.Within(path, entry.Path):
			project = entry.Path
		case entry.Kind == Git && len(project) > len(entry.Path):
			// The project is a worktree inside its bare repository.
		case entry.Kind >= Git && entry.Kind.strictness() > best.Kind.strictness() && paths.WithinFold(path, entry.Path):
			best = entry
		}
	}
	return best, best.Path != ""
}

// IsHidden reports whether path is hidden.
func (p Paths) IsHidden(path string) bool {
	return slices.ContainsFunc(p.Hidden, func(hidden string) bool { return paths.WithinFold(path, hidden) })
}

// Granting returns p without the hidden paths and closed sockets that the
// grants give back.
func (p Paths) Granting(grants []vocab.Grant) Paths {
	var resolver paths.Resolver
	without := func(list, granted []string) []string {
		return slices.DeleteFunc(slices.Clone(list), func(path string) bool {
			return slices.ContainsFunc(granted, func(open string) bool {
				open = resolver.Resolve(open).Path
				return paths.Within(path, open)
			})
		})
	}
	for _, grant := range grants {
		p.Hidden, p.Sockets = without(p.Hidden, grant.Read), without(p.Sockets, grant.Sockets)
		p.Opened = slices.Concat(p.Opened, existing(&resolver, grant.Sockets))
	}
	return p
}
