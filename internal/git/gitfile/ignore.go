package gitfile

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
	"github.com/guardrun/guardrun/internal/git/glob"
)

// Ignorer says which folders git ignores. In doubt it says that git does not.
// It remembers each index that it has read. The zero value is ready.
type Ignorer struct {
	tracked map[string]map[string]bool // by git directory; nil if unknown
}

// Rebuildable reports whether a tool can make the folder again: it is of a
// known kind, and git ignores all of it.
func (g *Ignorer) Rebuildable(dir string) bool {
	return (rebuildableName(path.Base(dir)) || marked(dir)) && g.Ignores(dir)
}

func rebuildableName(name string) bool {
	switch name {
	case "node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox",
		".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".zig-cache", ".dart_tool":
		return true
	}
	return false
}

func marked(dir string) bool {
	if _, err := os.Lstat(dir + "/pyvenv.cfg"); err == nil {
		return true
	}
	return strings.HasPrefix(read(dir+"/CACHEDIR.TAG"), "Signature: 8a477f597d28d172789f06886806bc55")
}

// Ignores reports whether git ignores the folder and tracks nothing in it.
func (g *Ignorer) Ignores(dir string) bool {
	if _, _, inside := Dir(dir); inside {
		return false
	}
	top, gitDir := repository(dir)
	if top == "" || top == dir {
		return false
	}
	relative := strings.TrimPrefix(dir[len(top):], "/")
	return (excluded(top, gitDir, strings.Split(relative, "/"), true) || ignoresItself(dir)) && !g.tracks(gitDir, relative)
}

func repository(dir string) (top, gitDir string) {
	for top = dir; top != "/"; top = path.Dir(top) {
		if _, err := os.Lstat(top + "/.git"); err == nil {
			return top, cmp.Or(gitconfig.ReadPointer(top+"/.git", "gitdir: "), top+"/.git")
		}
	}
	return "", ""
}

func from(dir, name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(dir, name)
}

func (g *Ignorer) tracks(gitDir, relative string) bool {
	folders, known := g.tracked[gitDir]
	if !known {
		if _, err := os.Lstat(gitDir + "/index"); os.IsNotExist(err) {
			folders = map[string]bool{}
		} else if found, ok := trackedFolders([]byte(read(gitDir + "/index"))); ok {
			folders = found
		}
		if g.tracked == nil {
			g.tracked = map[string]map[string]bool{}
		}
		g.tracked[gitDir] = folders
	}
	return folders == nil || folders[relative]
}

// ignoresItself recognizes the .gitignore that tools put in their own folders.
func ignoresItself(dir string) bool {
	list := parse(read(dir+"/.gitignore"), 0)
	return slices.ContainsFunc(list, func(p pattern) bool { return !p.foldersOnly && p.glob == glob.Pattern{Text: "*", AnyDepth: true} }) &&
		!slices.ContainsFunc(list, func(p pattern) bool { return p.negated })
}

func excluded(top, gitDir string, names []string, isFolder bool) bool {
	common := cmp.Or(gitconfig.ReadPointer(gitDir+"/commondir", ""), gitDir)
	list := parse(read(excludesFile(top, common))+"\n"+read(common+"/info/exclude"), 0)
	for depth := range names {
		list = append(list, parse(read(path.Join(top, path.Join(names[:depth]...), ".gitignore")), depth)...)
		for _, p := range slices.Backward(list) {
			if p.foldersOnly && !isFolder && depth == len(names)-1 {
				continue
			}
			if matched := p.glob.Match(strings.Join(names[p.depth:depth+1], "/")); p.glob.Text == "" && p.negated {
				return false
			} else if matched && !p.negated {
				return true
			} else if matched {
				break
			}
		}
	}
	return false
}

func excludesFile(top, common string) string {
	file := home.Path("XDG_CONFIG_HOME", ".config", "git/ignore")
	for _, config := range []string{home.Path("XDG_CONFIG_HOME", ".config", "git/config"), home.Dir() + "/.gitconfig", common + "/config"} {
		settings, _ := gitconfig.Parse(read(config))
		for _, setting := range settings {
			if setting.Key() != "core.excludesfile" {
				continue
			}
			if file = from(top, setting.Value); strings.HasPrefix(setting.Value, "~/") {
				file = home.Dir() + setting.Value[1:]
			}
		}
	}
	return file
}

// A pattern is a line of an ignore file that lies depth folders below the top.
type pattern struct {
	glob                 glob.Pattern // empty if it cannot be read
	depth                int
	negated, foldersOnly bool
}

func parse(text string, depth int) (list []pattern) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if line = strings.TrimRight(line, " \r\n"); line == "" || line[0] == '#' {
			continue
		}
		p := pattern{depth: depth}
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.foldersOnly = strings.CutSuffix(line, "/")
		p.glob, _ = glob.Compile(strings.TrimPrefix(line, "/"), !strings.Contains(line, "/"))
		list = append(list, p)
	}
	return list
}

// read returns the text of a file as large as a big repository's index, or "".
func read(name string) string {
	text, _ := smallfile.Read(name, 64<<20)
	return string(text)
}
