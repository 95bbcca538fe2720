//go:build unix

package review

import (
	"cmp"
	"path/filepath"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/journal"
	"github.com/guardrun/guardrun/internal/policy/readable"
)

// privateFiles returns a test for the untracked files that a report must not show: those that git
// ignores, those that are named like a login, and older ones whose ignore rule may be gone.
func (p *project) privateFiles() func(path string) bool {
	made, rulesChanged := map[string]bool{}, map[string]bool{}
	for _, e := range p.entries {
		for _, change := range e.Files {
			path := p.absolute(cmp.Or(change.From, change.Path))
			if _, known := made[path]; !known {
				made[path] = change.Kind == journal.Created
			}
			if dir, name := filepath.Split(path); name == ".gitignore" && !made[path] {
				rulesChanged[filepath.Clean(dir)] = true
			}
		}
	}
	var git gitfile.Copies
	return func(path string) bool {
		private := git.Ignores(path, false) || readable.IsLogin(filepath.Base(path))
		for dir := range paths.Upward(path) {
			private = private || rulesChanged[dir] && !made[path]
		}
		return private && !git.Tracks(path)
	}
}
