//go:build unix

package launch

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/pipeline"
)

// fingerprints are digests of the files of the agents' project settings, by their paths
// in the project. They show a change whoever has made it, and with undo off too.
type fingerprints map[string]string

func fingerprint(s *pipeline.Setup) fingerprints {
	const maxFiles = 20_000
	found := fingerprints{}
	for _, top := range agent.ProjectSettings(s.Project.Dir, s.Dir) {
		real := paths.Real(top)
		_ = filepath.WalkDir(real, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case len(found) >= maxFiles:
				return fs.SkipAll
			case err != nil:
			case entry.Name() == "node_modules" && entry.IsDir(): // an agent may install its plugins at each start
				return fs.SkipDir
			case !entry.IsDir():
				found[paths.Below(top, s.Project.Dir)+path[len(real):]] = fingerprintOf(path)
			}
			return nil
		})
	}
	return found
}

func fingerprintOf(path string) string {
	const maxRead = 1 << 20
	target, _ := os.Readlink(path)
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return target
	case !info.Mode().IsRegular() || info.Size() > maxRead:
		return fmt.Sprint(target, info.Mode(), info.Size(), info.ModTime())
	}
	text, _ := smallfile.Read(path, maxRead)
	return fmt.Sprint(target, info.Mode(), sha256.Sum256(text))
}

// changed returns the paths that are not as they were.
func (before fingerprints) changed(now fingerprints) []string {
	all := maps.Clone(before)
	maps.Copy(all, now)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool { return before[path] == now[path] })
}
