// Package worktree remembers the folders that commands have made beside a project
// with git worktree add. Git's own list cannot tell, as commands can write it.
package worktree

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/roots"
)

// A Record says that nothing was at Dir when a command in the project Maker was
// about to put a worktree there. It outlasts the folder, which undo may bring back.
type Record struct {
	Dir   []byte `json:"dir"` // as bytes, since a path need not be UTF-8
	Maker []byte `json:"maker"`
	// Process is a command without a supervisor, which may leave the folder empty.
	Process int `json:"process,omitempty"`
}

// A Register holds the records of one repository.
type Register struct {
	project roots.Project
	Records []Record
}

// Read returns the register of a project's repository. A record that cannot be read
// opens nothing.
func Read(project roots.Project) Register {
	r := Register{project: project}
	if len(project.GitDirs) == 0 {
		return r
	}
	files, _ := os.ReadDir(state.Worktrees.Path(hash(r.common())))
	for _, file := range files {
		var record Record
		data, _ := os.ReadFile(state.Worktrees.Path(hash(r.common()), file.Name()))
		if json.Unmarshal(data, &record) == nil && file.Name() == hash(string(record.Dir)) {
			r.Records = append(r.Records, record)
		}
	}
	return r
}

func (r Register) common() string { return r.project.GitDirs[len(r.project.GitDirs)-1] }

func hash(path string) string {
	sum := sha256.Sum256([]byte(path))
	return hex.EncodeToString(sum[:16])
}

func (r Register) name(dir string) string { return filepath.Join(hash(r.common()), hash(dir)) }

// isPart reports whether a worktree belongs to the project: to the one that made it,
// and to the main work tree.
func (r Register) isPart(record Record) bool {
	dir := r.project.Dir
	return string(record.Dir) != dir && (string(record.Maker) == dir || r.project.Repository == dir)
}

// Worktrees returns the project's. Another folder may have taken the place of one,
// so each must still lead to the repository; no command can make it do that.
func (r Register) Worktrees() (list []roots.Worktree) {
	for _, record := range r.Records {
		if !r.isPart(record) {
			continue
		}
		dir := string(record.Dir)
		pointer := filepath.Join(dir, ".git")
		if paths.Real(pointer) == pointer && filepath.Dir(gitconfig.ReadPointer(pointer, "gitdir: ")) == filepath.Join(r.common(), "worktrees") {
			list = append(list, roots.Worktree{Dir: dir})
		}
	}
	return list
}

// InWriteRoots returns the repository's worktrees that the write setting has opened. They are
// writable anyway, so git's own list will do to find what is to be protected in them.
func (r Register) InWriteRoots(open roots.Roots) (list []roots.Worktree) {
	if len(r.project.GitDirs) == 0 || !slices.ContainsFunc(open.Places, func(place roots.Root) bool { return place.Zone == roots.Added }) {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(r.common(), "worktrees"))
	for _, entry := range entries {
		gitDir := filepath.Join(r.common(), "worktrees", entry.Name())
		pointer := gitconfig.ReadPointer(filepath.Join(gitDir, "gitdir"), "")
		if dir := filepath.Dir(pointer); pointer != "" && paths.Real(pointer) == pointer && open.Zone(dir) == roots.Added && gitconfig.ReadPointer(pointer, "gitdir: ") == gitDir {
			list = append(list, roots.Worktree{Dir: dir})
		}
	}
	return list
}

// Kin returns the other folders in which commands may have changed the project: those
// that are or were a part of it, and those of which it is a part.
func (r Register) Kin() (parts, wholes []string) {
	for _, record := range r.Records {
		if r.isPart(record) {
			parts = append(parts, string(record.Dir))
		} else if string(record.Dir) == r.project.Dir {
			wholes = append(wholes, string(record.Maker), r.project.Repository)
		}
	}
	return parts, wholes
}

// Has reports whether there is a record for a folder.
func (r Register) Has(dir string) bool { return r.maker(dir) != "" }

func (r Register) maker(dir string) string {
	for _, record := range r.Records {
		if string(record.Dir) == dir {
			return string(record.Maker)
		}
	}
	return ""
}

// Put stores the record for a worktree, and drops those of folders that are long gone.
func (r Register) Put(w roots.Worktree, process int) error {
	for _, record := range r.Records {
		info, err := os.Stat(state.Worktrees.Path(r.name(string(record.Dir))))
		if _, gone := os.Lstat(string(record.Dir)); gone != nil && err == nil && time.Since(info.ModTime()) > state.Retention {
			r.Drop(string(record.Dir))
		}
	}
	record := Record{Dir: []byte(w.Dir), Maker: []byte(r.maker(w.Dir)), Process: process}
	if w.Step >= roots.WorktreeArrives {
		record.Maker = []byte(r.project.Dir)
	}
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return state.Worktrees.Write(r.name(w.Dir), data)
}

// Drop removes the record for a folder.
func (r Register) Drop(dir string) { _ = os.Remove(state.Worktrees.Path(r.name(dir))) }
