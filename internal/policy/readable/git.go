package readable

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
	"github.com/guardrun/guardrun/internal/policy/closed"
	"github.com/guardrun/guardrun/roots"
)

// gitSettings holds the user's own config files of git, and the paths that they name.
type gitSettings struct {
	configs         []string // resolved
	plain, programs []string
}

// gitFileKeys are the keys that name a file which git or its helpers read.
const gitFileKeys = `core.excludesfile core.attributesfile commit.template blame.ignorerevsfile mailmap.file diff.orderfile http.sslcainfo
	http.sslcapath gpg.allowedsignersfile init.templatedir`

func (f *finder) gitSettings() (s gitSettings) {
	queue := f.expand("$GIT_CONFIG_GLOBAL $GIT_CONFIG_SYSTEM .gitconfig .config/git/config")
	for len(queue) > 0 {
		file := queue[0]
		if queue = queue[1:]; file == "" || slices.Contains(s.configs, file) || f.roots.Zone(file) != roots.Outside {
			continue
		}
		s.configs = append(s.configs, file)
		entries, _ := gitconfig.Parse(smallfile.Text(file))
		for _, entry := range entries {
			switch key, path := entry.Section+"."+entry.Name, fromHome(entry.Value); {
			case key == "include.path" || key == "includeif.path":
				if !filepath.IsAbs(path) {
					// git goes by the name under which it opened the file, which may be a link.
					queue = append(queue, f.resolve(filepath.Join(home.Dir(), path)))
					path = filepath.Join(filepath.Dir(file), path)
				}
				queue = append(queue, f.resolve(path))
			case key == "core.hookspath":
				s.programs = append(s.programs, path)
			case closed.Matches(gitFileKeys, key):
				s.plain = append(s.plain, path)
			default:
				// A helper, a filter, an editor or an alias.
				command, _, _ := strings.Cut(strings.TrimPrefix(entry.Value, "!"), " ")
				if command = fromHome(command); filepath.IsAbs(command) && isProgram(command) {
					s.programs = append(s.programs, command)
				}
			}
		}
	}
	return s
}

// Patterns for the names of git's hooks, and of folders in which people keep them.
const (
	hookNames   = `pre-* post-* *-msg reference-transaction push-to-checkout sendemail-validate`
	hookFolders = `hooks *-hooks *_hooks *.hooks *githooks`
)

// openRepositoryHooks opens the repository's hooks that lie in home, by core.hooksPath or by a link.
func (f *finder) openRepositoryHooks() {
	for _, gitDir := range f.roots.Project.GitDirs {
		f.openHooks(filepath.Join(gitDir, "hooks"))
		entries, _ := gitconfig.Parse(smallfile.Text(filepath.Join(gitDir, "config")))
		for _, entry := range entries {
			if dir := fromHome(entry.Value); entry.Section+"."+entry.Name == "core.hookspath" && filepath.IsAbs(dir) {
				f.openHooks(dir)
			}
		}
	}
}

// openHooks opens what the hooks in a folder lead to. No link on the way may lie in a root, unless
// it is a git directory's own hook. Without a supervisor a script can make that too, or set the key, so
// only a program counts that is named as a hook, or lies in a folder for hooks.
func (f *finder) openHooks(dir string) {
	mayBePlanted := func(link string) bool {
		return f.roots.Zone(link) != roots.Outside && (f.roots.Zone(link) != roots.Git || link != dir && filepath.Dir(link) != dir)
	}
	for _, hook := range f.list(dir) {
		if !closed.Matches(hookNames, hook.Name()) || strings.HasSuffix(hook.Name(), ".sample") {
			continue
		}
		file := f.resolver.Resolve(filepath.Join(dir, hook.Name()))
		named := closed.Matches(hookNames, filepath.Base(file.Path)) || closed.Matches(hookFolders, filepath.Base(filepath.Dir(file.Path)))
		if named && !slices.ContainsFunc(file.Links, mayBePlanted) && f.mayOpen(file.Path) && isProgram(file.Path) {
			f.open(file.Path)
		}
	}
}

func fromHome(path string) string {
	for _, prefix := range []string{"~/", "$HOME/"} {
		if rest, ok := strings.CutPrefix(path, prefix); ok {
			return filepath.Join(home.Dir(), rest)
		}
	}
	return path
}
