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
	c.Protected.Sockets, c.Protected.Opened = c.Lending.Sockets, c.Lending.Opened
	c.files, err = filePolicy(c.Policy)
	return err
}

// LendsSockets reports whether a supervisor can connect one process to a closed socket.
func LendsSockets() bool { return trap.CanLabel() && canTakeSockets() }

// readTraps returns the prefixes for the supervised filter that watch reads.
func (c *Plan) readTraps() filter.Program {
	if len(c.Lending.Loans) > 0 || c.files.NeedsReadTraps() {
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

// watchReads tells the server whether reads are trapped, and who lends. It returns env
// with the lent variables that the command itself may have.
func (s *supervisor) watchReads(work job, env []string) []string {
	lending := work.Policy.Lending
	s.server.Lends = len(lending.Loans) > 0
	if s.server.WatchesReads = s.server.Lends || s.server.Files.NeedsReadTraps(); !trap.CanLabel() {
		return env
	}
	dir, _ := os.Getwd()
	env = trap.WithRedacted(env, lending.Startup)
	all := trap.WithLent(env, lending.Variables, func(string) bool { return true })
	lender := s.services.Lender(work.Policy, vocab.Start{Dir: dir, Path: work.Command.Path, Args: work.Command.Args, Env: all})
	s.server.Lender, s.server.Variables = lender, lending.Variables
	s.server.Withheld = slices.Concat(lending.Variables, lending.Startup)
	first, blocked := lender.First()
	for _, b := range blocked {
		s.report.add(b)
	}
	s.server.FirstBadge = first
	return s.server.FirstVariables(trap.WithLent(env, lending.Variables, func(name string) bool { return lender.MayKeep(first, name) }))
}
