// Package trust records which projects are trusted, with the content that their
// settings files had then. A record is found by a hash of its path, so a
// look-up costs the same however many there are.
package trust

import (
	"fmt"
	"os"

	"github.com/guardrun/guardrun/internal/state"
)

// Record is the trust in one work tree.
type Record struct {
	// Explicit is set by guardrun trust alone, which has shown the content.
	Explicit bool
	Dir      string // where Texts were read
	Texts    Texts
}

// Find returns the record in force for a project, or nil if it is not trusted.
// A linked worktree, submodule or subfolder without a record of its own has
// that of its repository, whatever its own files say.
func Find(project, repository string) (*Record, error) {
	if project == "" || state.Dir() == "" {
		return nil, nil
	}
	record, err := load(project, repository)
	if record != nil || err != nil || project == repository {
		return record, err
	}
	return load(repository, repository)
}

// Grant trusts a project implicitly, unless it is trusted or there is none.
func Grant(project, repository string) error {
	if record, err := Find(project, repository); record != nil || err != nil || project == "" {
		return err
	}
	unlock, err := state.LockSettings()
	if err != nil {
		return fmt.Errorf("cannot trust %s: %w", project, err)
	}
	defer unlock()
	if record, err := Find(project, repository); record != nil || err != nil {
		return err
	}
	texts, err := Read(project)
	if err != nil {
		return err
	}
	return Pin(project, repository, Record{Dir: project, Texts: texts})
}

// Pin stores a work tree's record, and trusts its repository too. That trust is
// explicit only if the repository has the same settings. The caller holds
// state.LockSettings.
func Pin(project, repository string, r Record) error {
	if project != repository {
		if main, _ := load(repository, repository); main == nil {
			texts, err := Read(repository)
			if err != nil {
				return err
			}
			same := texts[Shared] == r.Texts[Shared] && (texts[Local] == "" || texts[Local] == r.Texts[Local])
			if err := Save(repository, repository, Record{Explicit: r.Explicit && same, Dir: repository, Texts: texts}); err != nil {
				return err
			}
		}
	}
	return Save(project, repository, r)
}

// Revoke forgets a repository and all its work trees, and reports whether there
// was anything to forget.
func Revoke(repository string) (bool, error) {
	if _, err := os.Lstat(repositoryDir(repository)); state.Dir() == "" || Missing(err) {
		return false, nil
	}
	unlock, err := state.LockSettings()
	if err != nil {
		return false, err
	}
	defer unlock()
	return true, os.RemoveAll(repositoryDir(repository))
}
