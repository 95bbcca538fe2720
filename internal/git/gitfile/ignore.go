package gitfile

import (
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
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
		info, err := os.Lstat(top + "/.git")
		if err != nil {
			continue
		}
		if pointer, ok := strings.CutPrefix(read(top+"/.git"), "gitdir: "); ok && !info.IsDir() {
			return top, from(top, strings.TrimSpace(pointer))
		}
		return top, top + "/.git"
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
	return slices.ContainsFunc(list, func(p pattern) bool { return !p.foldersOnly && slices.Equal(p.parts, []string{"**", "*"}) }) &&
		!slices.ContainsFunc(list, func(p pattern) bool { return p.negated })
}

func excluded(top, gitDir string, names []string, isFolder bool) bool {
	common := from(gitDir, strings.TrimSpace(read(gitDir+"/commondir")))
	list := parse(read(excludesFile(top, common))+"\n"+read(common+"/info/exclude"), 0)
	for depth := range names {
		list = append(list, parse(read(path.Join(top, path.Join(names[:depth]...), ".gitignore")), depth)...)
		for _, p := range slices.Backward(list) {
			if p.foldersOnly && !isFolder && depth == len(names)-1 {
				continue
			}
			if matched, err := match(p.parts, names[p.depth:depth+1]); err != nil && p.negated {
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
	parts                []string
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
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		if strings.Contains(line, "[[:") {
			line = "**/[" // path.Match lacks named classes, and so fails on this line
		}
		p.parts = strings.Split(strings.ReplaceAll(strings.TrimPrefix(line, "/"), "[!", "[^"), "/")
		list = append(list, p)
	}
	return list
}

func match(parts, names []string) (bool, error) {
	// reached[i] tells that the parts so far match the first i names.
	reached := make([]bool, len(names)+1)
	reached[0] = true
	for at, part := range parts {
		next := make([]bool, len(reached))
		for i := range next {
			if part == "**" {
				next[i] = reached[i] && at < len(parts)-1 || i > 0 && (reached[i-1] || next[i-1])
			} else if i > 0 && reached[i-1] {
				var err error
				if next[i], err = path.Match(part, names[i-1]); err != nil {
					return false, err
				}
			}
		}
		reached = next
	}
	return reached[len(names)], nil
}

// read returns the text of a regular file, or "". It never waits on a FIFO.
func read(name string) string {
	const limit = 64 << 20
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return ""
	}
	text, _ := io.ReadAll(file)
	return string(text)
}
