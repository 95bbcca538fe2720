// Package readable says what code may read in a home folder: the roots, the toolchains,
// the settings that hold no secret, and what the line or the user names. The rest is
// private. Hidden paths are another matter: they stay hidden inside all of these.
package readable

import (
	"path/filepath"
	"slices"
	"sync"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/closed"
	"github.com/guardrun/guardrun/roots"
)

// A Request holds what one command may read beyond the usual. The zero value adds nothing.
type Request struct {
	Read  []string // the read setting
	Named vocab.Named
	// WholeLine is set if no supervisor tells the line's tools from its code. Then all
	// of the line gets what its tools name, the Granted paths, and those of the shell's
	// Startup files that hold no secret.
	WholeLine        bool
	Granted, Startup []string
}

// Access is how code gets a file.
type Access int

// The accesses.
const (
	Private  Access = iota // not at all
	Direct                 // by its own rights
	Served                 // from the supervisor, which spares each launch a rule for it
	Redacted               // as a copy without the secrets in it
	ForShell               // only in the line's shell, which counts as code once it sources the project's
)

// A List holds resolved files and trees. Nothing at or below a Closed path is open.
type List struct {
	Open, Closed []string
}

func (l *List) has(path string) bool {
	return within(path, l.Open) && !within(path, l.Closed)
}

func within(path string, trees []string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool { return paths.Within(path, tree) })
}

// Home is the view of one command. It looks at the disk only when it is asked, and
// never at anything that a command could have changed. It is safe for concurrent use.
type Home struct {
	// Private holds the home folders that are closed. With full access there are none.
	Private []string

	roots      roots.Roots
	request    Request
	direct     func() List
	static     func() List
	settings   func() settings
	shellFiles func() []string

	cache           func() *cacheFolder
	hasPrivateCache func() bool
}

// New returns the view for a command.
func New(r roots.Roots, request Request) *Home {
	h := &Home{roots: r, request: request}
	if r.Workspace != vocab.WorkspaceFull {
		f := h.newFinder()
		var given []string
		for _, path := range request.Read {
			given = append(given, f.resolve(path))
		}
		// A system account may have /nonexistent, / or /bin for its home.
		h.Private = slices.DeleteFunc(slices.Clone(r.Homes), func(dir string) bool {
			return within(dir, given) || r.Zone(dir) != roots.Outside || f.isMissing(dir) || dir == filepath.Dir(dir) ||
				closed.Matches(systemHomes, filepath.ToSlash(dir))
		})
	}
	h.direct, h.static, h.settings = sync.OnceValue(h.findDirect), sync.OnceValue(h.findStatic), sync.OnceValue(h.findSettings)
	h.shellFiles, h.cache, h.hasPrivateCache = sync.OnceValue(h.findShellFiles), sync.OnceValue(h.findCache), sync.OnceValue(h.findPrivateCache)
	return h
}

const systemHomes = "/bin /sbin /dev /usr /usr/bin /usr/sbin /usr/local /var /run /opt /etc"

// Access returns how code gets the file at a resolved path.
func (h *Home) Access(path string) Access {
	if !within(path, h.Private) || h.roots.Zone(path) != roots.Outside {
		return Direct
	}
	if direct := h.direct(); direct.has(path) {
		return Direct
	}
	switch s := h.settings(); {
	case slices.Contains(s.mixed, path):
		return Redacted
	case within(path, s.plain):
		return Served
	case slices.Contains(s.above, filepath.Dir(path)):
		return accessAbove(filepath.Base(path))
	case slices.Contains(h.shellFiles(), path):
		return ForShell
	}
	return Private
}

// Direct returns what needs rights of the command's own, because programs lie there
// or much is read.
func (h *Home) Direct() List { return h.direct() }

func (h *Home) findDirect() List {
	f := h.newFinder()
	if len(h.Private) == 0 {
		return f.List
	}
	for _, place := range h.roots.Places {
		if f.isPrivate(place.Path) {
			f.Open = append(f.Open, place.Path)
		}
	}
	project := h.roots.Project
	if paths.Within(project.Dir, project.Repository) {
		f.openFolder(project.Repository, isDotEnv)
	} else {
		f.open(project.Repository) // a linked worktree often has a link to the .env there
	}
	for _, dir := range project.Related {
		// A script can write a .git file that names any other.
		if paths.Within(project.Dir, filepath.Dir(dir)) {
			f.open(dir)
		}
	}
	if f.mayNeedToolchains() {
		f.findToolchains()
	}

	given := slices.Concat(h.request.Read, h.request.Named.Code)
	if h.request.WholeLine {
		given = append(given, h.request.Granted...)
		for _, path := range h.request.Named.Tools {
			given = append(given, paths.Real(path)) // the gate has followed its links too
		}
	}
	for i, path := range given {
		given[i] = f.resolve(path)
		f.openFolder(given[i], isDotEnv)
		if filepath.Base(filepath.Dir(path)) == "bin" {
			f.program(path, 0)
		}
	}
	f.Closed = slices.DeleteFunc(f.Closed, func(path string) bool {
		return slices.ContainsFunc(given, func(named string) bool { return paths.Within(named, path) })
	})
	return f.List
}
