package pipeline

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/roots"
)

// Kin returns the worktrees that are or were a part of the project, and the projects
// of which it is a part.
func (s *Setup) Kin() (parts, wholes []string) { return s.register.Kin() }

// adoptWorktrees makes those of a verdict a part of the project.
func (s *Setup) adoptWorktrees(v gate.Verdict) {
	if len(v.Worktrees) > 0 && !s.nested {
		s.Roots = s.Roots.WithWorktrees(v.Worktrees)
		s.Project, s.Protected = s.Roots.Project, s.Protected.WithWorktrees(s.Roots.Project)
	}
}

// prepareWorktrees records the worktrees that a command is about to change, and makes
// the folders that Landlock needs for new ones.
func (s *Setup) prepareWorktrees(level string) error {
	for _, w := range s.Project.Worktrees {
		if w.Step == roots.WorktreeStays || slices.Contains(s.opened, roots.Worktree{Dir: w.Dir}) {
			continue
		}
		if err := s.prepareWorktree(w, config.Level(level)); err != nil {
			s.tidyWorktrees()
			return hint.Wrap(fmt.Errorf("cannot prepare the worktree %s: %w", w.Dir, err), "nothing was run; choose another place for it, such as a folder in the project")
		}
	}
	return nil
}

func (s *Setup) prepareWorktree(w roots.Worktree, level config.Level) error {
	// An answer may have taken a while.
	_, missing := os.Lstat(w.Dir)
	if missing == nil && !slices.Contains(s.register.Worktrees(), roots.Worktree{Dir: w.Dir}) {
		return fs.ErrExist
	}
	var process int
	if level == config.LevelLandlock && !s.Roots.Allows(filepath.Dir(w.Dir)) {
		process = os.Getpid()
	}
	switch spare := s.Roots.Spare(w); {
	case spare != "" && level == config.LevelSupervised:
		_ = syscall.Rmdir(spare) // of a command that was killed
		if err := os.Mkdir(spare, 0o777); err != nil {
			return err
		}
	case spare != "" && level == config.LevelLandlock && missing != nil:
		if err := os.Mkdir(w.Dir, 0o777); err != nil {
			return err
		}
	}
	return s.register.Put(w, process)
}

// tidyWorktrees takes back what was prepared for worktrees that did not come to be.
func (s *Setup) tidyWorktrees() {
	for _, w := range s.Project.Worktrees {
		if w.Step < roots.WorktreeArrives {
			continue
		}
		_ = unconfined(func() error {
			if spare := s.Roots.Spare(w); spare != "" {
				_ = syscall.Rmdir(spare)
			}
			if _, err := os.Lstat(w.Dir); errors.Is(err, fs.ErrNotExist) && !s.register.Has(w.Dir) {
				s.register.Drop(w.Dir)
			}
			return nil
		})
	}
}

// sweepWorktrees removes the empty folders that commands at the landlock level have left.
func (s *Setup) sweepWorktrees() {
	for _, record := range s.register.Records {
		if record.Process == 0 {
			continue
		}
		if process, err := os.FindProcess(record.Process); err != nil || process.Signal(syscall.Signal(0)) != nil {
			_ = syscall.Rmdir(string(record.Dir))
			_ = s.register.Put(roots.Worktree{Dir: string(record.Dir)}, 0)
		}
	}
}
