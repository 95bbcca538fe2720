package confine

import (
	"errors"
	"slices"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/readable"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox/linux/internal/trap"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// privateHomes returns the home folders in which the command reads only what is listed.
// The fast path runs only known tools, and has no supervisor to open the rest for them.
// Where they need none of it, a short list spares a rule for each neighbour of a hidden path.
func (c *Plan) privateHomes() []string {
	if c.readOnly && (!c.Reads.Named.ReadsOnlyProject || slices.ContainsFunc(c.Reads.Startup, paths.Exists)) {
		return nil
	}
	return c.files.Home.Private
}

// grantHome gives the command the right to read what is open in a private home, apart
// from the exceptions inside that.
func (c *Plan) grantHome(r ruleset, exceptions []exception) error {
	if len(c.privateHomes()) == 0 {
		return nil
	}
	list := c.files.Home.Direct
	if c.level != vocab.LevelSupervised && !c.readOnly {
		list = c.files.Home.Static
	}
	open := list()
	for _, path := range open.Closed {
		exceptions = append(exceptions, exception{path, read})
	}
	var errs []error
	for _, path := range open.Open {
		if c.Protected.IsHidden(path) || slices.ContainsFunc(c.writable, func(root roots.Root) bool { return root.Path == path }) {
			continue
		}
		inside := slices.DeleteFunc(slices.Clone(exceptions), func(e exception) bool { return e.withheld != read || !paths.Within(e.path, path) })
		errs = append(errs, r.grantExcept(path, read, inside))
	}
	return errors.Join(errs...)
}

// prepareHome settles what the command may read in home. Where no supervisor serves copies
// of settings, it returns the command with the variables that lead to stored ones.
func (c *Plan) prepareHome(command policy.Command) (_ policy.Command, err error) {
	supervised := c.level == vocab.LevelSupervised
	c.Reads.WholeLine = !supervised || !trap.CanLabel()
	c.Reads.Named.Code = append(slices.Clip(c.Reads.Named.Code), command.Path)
	if c.files.Home = readable.New(c.Roots, c.Reads); !supervised && !c.readOnly {
		command.Env, err = c.files.Home.Redirect(command.Env, c.services.Notice)
	}
	return command, err
}
