package confine

import (
	"errors"
	"path/filepath"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/guardrun/guardrun/roots"
)

// grantSpares gives rights in the folders that will become new worktrees.
func (c *Plan) grantSpares(r ruleset, granted rights) (err error) {
	for _, w := range c.Roots.Project.Worktrees {
		if spare := c.Roots.Spare(w); spare != "" {
			err = errors.Join(err, r.grant(spare, granted))
		}
	}
	return err
}

// grantWorktreeFolders lets the supervisor make, move and remove the folders of worktrees.
// It gets no right to a file beside them.
func (c *Plan) grantWorktreeFolders(r ruleset) error {
	errs := []error{c.grantSpares(r, write)}
	for _, w := range c.Roots.Project.Worktrees {
		var granted rights = ll.AccessFSRemoveDir
		if w.Step != roots.WorktreeStays {
			granted |= ll.AccessFSMakeDir | ll.AccessFSRefer
		}
		if c.Roots.Allows(w.Dir) {
			errs = append(errs, r.grant(filepath.Dir(w.Dir), granted))
		}
	}
	return errors.Join(errs...)
}
