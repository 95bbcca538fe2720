package readable

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/policy/closed"
	"github.com/guardrun/guardrun/roots"
)

const (
	// loginNames fit where tools keep a login. In a toolchain, what codeNames fit is none.
	loginNames = `.env* *credential* *secret* *password* token tokens *token.* *tokens.* *-token *_token *.token
		auth auth.* .auth* login login.*
		session session.* sessions keys *.pem *.key *.p12 *.kdbx id_* *history .netrc .pgpass .pypirc .my.cnf .htpasswd`
	codeNames = "*.py *.js *.mjs *.cjs *.ts *.go *.rs *.rb *.pm *.c *.h *.java *.jar *.so *.md *.pc *.gradle"
	// settingNames fit the files in which a tool mixes its settings with a login.
	settingNames = "config config.* settings.* *.properties .npmrc .condarc"
)

// IsLogin reports whether the name of a file or folder says that it holds a secret.
func IsLogin(name string) bool {
	return closed.Matches(loginNames, name) && !closed.Matches(codeNames, name)
}

// isDotEnv reports whether an entry is a project's file of secrets. A folder of that name is a
// virtual environment.
func isDotEnv(_ string, entry fs.DirEntry) bool {
	return strings.HasPrefix(entry.Name(), ".env") && !entry.IsDir()
}

// mayHoldLogin reports whether an entry at the top of a toolchain is no part of it.
func mayHoldLogin(path string, entry fs.DirEntry) bool {
	name := entry.Name()
	// git-credential-manager is a program, whatever its name.
	return (IsLogin(name) || !entry.IsDir() && closed.Matches(settingNames, name) && !closed.Matches(codeNames, name)) && !isProgram(path)
}

// A finder collects a List.
type finder struct {
	*Home
	List
	resolver paths.Resolver
	listings map[string][]fs.DirEntry
	shared   []string
}

func (h *Home) newFinder() *finder {
	return &finder{Home: h, listings: map[string][]fs.DirEntry{}}
}

func (f *finder) isPrivate(path string) bool { return within(path, f.Private) }

// isMissing reports whether a home other than $HOME does not exist.
func (f *finder) isMissing(dir string) bool { return dir != f.roots.Homes[0] && !paths.Exists(dir) }

// resolve returns where a path leads. It returns "" if nothing is there, or if the way
// leads through a link that a command could have made.
func (f *finder) resolve(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	found := f.resolver.Resolve(path)
	if !found.Exists || slices.ContainsFunc(found.Links, func(link string) bool { return f.roots.Zone(link) != roots.Outside }) {
		return ""
	}
	return found.Path
}

// list returns the entries of a folder in the order of their names.
func (f *finder) list(dir string) []fs.DirEntry {
	entries, known := f.listings[dir]
	if !known {
		entries, _ = os.ReadDir(dir)
		f.listings[dir] = entries
	}
	return entries
}

// mayOpen reports whether a resolved path is private, not yet open, and less than a home.
func (f *finder) mayOpen(path string) bool {
	return f.isPrivate(path) && !within(path, f.Open) &&
		!slices.ContainsFunc(f.Private, func(dir string) bool { return paths.Within(dir, path) })
}

func (f *finder) open(path string) {
	if f.mayOpen(path) {
		f.Open = append(f.Open, path)
	}
}

// openFolder opens a resolved path, apart from some of its entries.
func (f *finder) openFolder(dir string, withholds func(path string, entry fs.DirEntry) bool) {
	if !f.mayOpen(dir) {
		return
	}
	f.Open = append(f.Open, dir)
	for _, entry := range f.list(dir) {
		if path := filepath.Join(dir, entry.Name()); entry.Type()&fs.ModeSymlink == 0 && withholds(path, entry) && !f.holdsRoot(path) {
			f.Closed = append(f.Closed, path)
		}
	}
}

func (f *finder) holdsRoot(path string) bool {
	return f.roots.Zone(path) != roots.Outside || slices.ContainsFunc(f.roots.Places, func(root roots.Root) bool { return paths.Within(root.Path, path) })
}

// isShared reports whether a resolved folder is one in which many programs or projects
// keep their things.
func (f *finder) isShared(dir string) bool {
	if f.shared == nil {
		f.shared = append(f.expand(closed.SharedInHome), f.resolve(home.Path("GOPATH", "go", "")))
		f.shared = append(f.shared, f.Private...)
	}
	return slices.Contains(f.shared, dir)
}

// expand returns the resolved places of a table that exist. A place lies below each home
// folder, unless it starts with a variable. A ? stands for a space.
func (f *finder) expand(table string) (found []string) {
	add := func(base, name string) {
		if path := f.resolve(filepath.Join(base, name)); path != "" {
			found = append(found, path)
		}
	}
	for place := range strings.FieldsSeq(table) {
		place = strings.ReplaceAll(place, "?", " ")
		first, rest, _ := strings.Cut(place, "/")
		if variable, ok := strings.CutPrefix(first, "$"); ok {
			for _, base := range filepath.SplitList(os.Getenv(variable)) {
				add(base, rest)
			}
			continue
		}
		for _, dir := range f.roots.Homes {
			// One listing costs less than a look for each of the many names that are missing.
			if _, listed := slices.BinarySearchFunc(f.list(dir), first, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) }); listed {
				add(dir, place)
			}
		}
		if base, below, moved := closed.Moved(place); moved {
			add(base, below)
		}
	}
	return found
}
