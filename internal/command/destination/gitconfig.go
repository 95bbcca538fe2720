package destination

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
	"github.com/guardrun/guardrun/internal/git/gitrefs"
	"github.com/guardrun/guardrun/internal/git/glob"
	"github.com/guardrun/guardrun/roots"
)

// A repository is the one that a command works in, as git would see it.
type repository struct {
	*resolver
	top, gitDir string
	branch      string // "" if HEAD is detached
	settings    []gitconfig.Entry
}

func (r *resolver) repository() *repository {
	g := &repository{resolver: r}
	if r.dir == "" || r.getenv("GIT_DIR")+r.getenv("GIT_COMMON_DIR")+r.getenv("GIT_NAMESPACE")+r.getenv("GIT_CONFIG_PARAMETERS") != "" {
		r.unsure = true
		return g
	}
	found := roots.Find(r.dir)
	// git takes a bare repository below the top of a work tree for the repository.
	for dir := range paths.Upward(paths.Real(r.dir)) {
		r.unsure = r.unsure || dir != found.Dir && paths.Within(dir, found.Dir) && paths.Exists(filepath.Join(dir, "HEAD"))
	}
	if r.unsure = r.unsure || len(found.GitDirs) == 0; r.unsure {
		return g
	}
	g.top, g.gitDir = found.Dir, found.GitDirs[0]
	if name, ok := strings.CutPrefix(g.head().Target(), "refs/heads/"); ok {
		g.branch = name
	}
	for _, file := range g.outerFiles() {
		g.load(file)
	}
	g.load(filepath.Join(found.GitDirs[len(found.GitDirs)-1], "config"))
	if g.isOn("extensions.worktreeconfig") {
		g.load(filepath.Join(g.gitDir, "config.worktree"))
	}
	count, _ := strconv.Atoi(r.getenv("GIT_CONFIG_COUNT"))
	r.unsure = r.unsure || count > maxFiles
	for i := range min(count, maxFiles) {
		g.add(gitconfig.NewEntry(r.getenv("GIT_CONFIG_KEY_"+strconv.Itoa(i)), r.getenv("GIT_CONFIG_VALUE_"+strconv.Itoa(i))), "")
	}
	return g
}

func (g *repository) head() gitrefs.Ref {
	head := gitrefs.ParseLoose([]byte(g.read(filepath.Join(g.gitDir, "HEAD"))))
	if head.Target() != "refs/heads/.invalid" {
		return head
	}
	stack := gitrefs.NewTable()
	for name := range strings.FieldsSeq(g.read(filepath.Join(g.gitDir, "reftable", "tables.list"))) {
		table, err := gitrefs.ParseTable([]byte(g.read(filepath.Join(g.gitDir, "reftable", name))))
		if err != nil {
			return gitrefs.Ref{}
		}
		stack.Cover(table)
	}
	return stack.Refs["HEAD"]
}

// outerFiles returns the system's and the user's config files that git reads.
func (g *repository) outerFiles() (files []string) {
	if skip := g.getenv("GIT_CONFIG_NOSYSTEM"); skip == "" || isOff(skip) {
		files = append(files, g.path(cmp.Or(g.getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig")))
	}
	if own := g.getenv("GIT_CONFIG_GLOBAL"); own != "" {
		return append(files, g.path(own))
	}
	return append(files, home.Path("XDG_CONFIG_HOME", ".config", "git/config"), g.path("~/.gitconfig"))
}

func (g *repository) load(file string) {
	entries, err := gitconfig.Parse(g.read(file))
	g.unsure = g.unsure || err != nil
	for _, entry := range entries {
		g.add(entry, filepath.Dir(file))
	}
}

func (g *repository) add(entry gitconfig.Entry, dir string) {
	file := entry.Include(dir)
	if file == "" {
		g.settings = append(g.settings, entry)
		return
	}
	holds, known := true, true
	if entry.Section == "includeif" {
		holds, known = g.holds(entry.Subsection, dir)
	}
	before := len(g.settings)
	if holds || !known {
		g.load(file)
	}
	g.unsure = g.unsure || !known && slices.ContainsFunc(g.settings[before:], func(e gitconfig.Entry) bool {
		return slices.Contains([]string{"remote", "url", "push", "branch", "submodule"}, e.Section) || e.Key() == "core.sshcommand"
	})
}

// holds evaluates the condition of an includeIf in a file in dir.
func (g *repository) holds(condition, dir string) (holds, known bool) {
	kind, pattern, _ := strings.Cut(condition, ":")
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	subject := g.gitDir
	switch {
	case kind == "onbranch":
		subject = g.branch
	case kind != "gitdir" && kind != "gitdir/i":
		return false, false
	case strings.HasPrefix(pattern, "~/"):
		pattern = paths.Real(home.Dir()) + pattern[1:]
	case strings.HasPrefix(pattern, "./"):
		pattern = paths.Real(dir) + pattern[1:]
	}
	if kind == "gitdir/i" {
		pattern, subject = strings.ToLower(pattern), strings.ToLower(subject)
	}
	compiled, err := glob.Compile(strings.TrimPrefix(pattern, "/"), kind != "onbranch" && !strings.HasPrefix(pattern, "/"))
	return err == nil && compiled.Match(strings.TrimPrefix(subject, "/")), err == nil
}

// all returns the values of a key. An empty one clears those before it.
func (g *repository) all(key string) (values []string) {
	for _, entry := range g.settings {
		if entry.Key() == key {
			if values = append(values, entry.Value); entry.Value == "" {
				values = nil
			}
		}
	}
	return values
}

func (g *repository) get(key string) string {
	if values := g.all(key); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func (g *repository) isOn(key string) bool { return !isOff(g.get(key)) }

func isOff(value string) bool {
	return slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(value))
}

// rewrite applies the longest url.BASE.NAME that a URL starts with.
func (g *repository) rewrite(url, name string) (rewritten string, found bool) {
	rewritten, longest := url, -1
	for _, e := range g.settings {
		if rest, ok := strings.CutPrefix(url, e.Value); ok && e.Section == "url" && e.Name == name && len(e.Value) > longest {
			rewritten, longest = e.Subsection+rest, len(e.Value)
		}
	}
	return rewritten, longest >= 0
}
