package confine

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/sandbox/linux/internal/filter"
	"github.com/guardrun/guardrun/sandbox/linux/internal/trap"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// arrangeLoans takes back the files that the grants give to the whole command, if a
// supervisor will lend them instead. Otherwise the plan is left without loans.
func (c *Plan) arrangeLoans() (err error) {
	if len(c.Lending.Loans) == 0 {
		return nil
	}
	if c.level != vocab.LevelSupervised || !trap.CanLabel() {
		c.Lending = policy.Lending{}
		return nil
	}
	c.Protected.Hidden, c.Roots = c.Lending.Hidden, c.Lending.Roots
	c.files, err = filePolicy(c.Policy)
	return err
}

// readTraps returns the prefixes for the supervised filter that watch reads.
func (c *Plan) readTraps() filter.Program {
	switch {
	case len(c.Lending.Loans) > 0:
		return filter.Lends + filter.Reads
	case c.files.NeedsReadTraps():
		return filter.Reads
	}
	return ""
}

// grantLent lets the supervisor make the changes that are lent. For a file that is
// replaced or made, that takes its folder.
func (c *Plan) grantLent(r ruleset) error {
	var errs []error
	for _, loan := range c.Lending.Loans {
		for _, path := range loan.Write {
			if info, err := os.Lstat(path); err != nil || info.Mode().IsRegular() {
				path = filepath.Dir(path)
			}
			errs = append(errs, r.grant(path, write))
		}
	}
	return errors.Join(errs...)
}

// grantLentSockets lets the command have sockets in the folders that are lent, as
// gpg-agent does: nobody can bind or connect for another.
func (c *Plan) grantLentSockets(r ruleset) error {
	var errs []error
	for _, loan := range c.Lending.Loans {
		for _, path := range loan.Write {
			granted := bind | connect
			if slices.ContainsFunc(c.Protected.Sockets, func(socket string) bool { return paths.Within(socket, path) || paths.Within(path, socket) }) {
				granted = bind
			}
			errs = append(errs, r.grant(path, granted))
		}
	}
	return errors.Join(errs...)
}

// watchReads tells the server whether reads are trapped, and who lends.
func (s *supervisor) watchReads(work job, env []string) {
	lends := len(work.Policy.Lending.Loans) > 0
	if s.server.WatchesReads = lends || s.server.Files.NeedsReadTraps(); lends {
		dir, _ := os.Getwd()
		s.server.Lender = s.services.Lender(work.Policy, vocab.Start{Dir: dir, Path: work.Command.Path, Args: work.Command.Args, Env: env})
	}
}
