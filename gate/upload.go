package gate

import (
	"slices"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/command/shell"
)

// sendsHidden reports whether one of the words names a hidden file, or a folder with one. A tool
// can read the login that it is lent, and no scope covers sending that away.
func (j *judge) sendsHidden(words []shell.Word, dir string) bool {
	return slices.ContainsFunc(words, func(word shell.Word) bool {
		name := shell.Abs(dir, word.Value)
		if word.Value == "" || name == "" || len(name) > maxPath {
			return false
		}
		path := j.resolver.Resolve(name).Path
		return j.policy.Protected.IsHidden(path) ||
			!paths.Within(path, j.base.Project) && slices.ContainsFunc(j.policy.Protected.Hidden, func(hidden string) bool { return paths.Within(hidden, path) })
	})
}
