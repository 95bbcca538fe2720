package confine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox/linux/internal/filter"
	"github.com/guardrun/guardrun/sandbox/linux/internal/trap"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// Services are what the core is handed, so that it need not import them.
type Services struct {
	// Exec returns the check of the programs that a command starts.
	Exec func(policy.Policy) func(dir string, argv []string) *policy.Blocked
	// Lender returns who decides on each process's kind and loans, for a command that is about to start.
	Lender func(policy.Policy, vocab.Start) trap.Lender
	// Tools returns what is known of particular programs, for a command with these variables.
	Tools func(p policy.Policy, files *filepolicy.Policy, env []string) trap.Tools
	// Record stores a blocked act, in the files that Records names.
	Record  func(policy.Audit, policy.Blocked)
	Records func(policy.Audit) []string
	// Notice tells the user something, in the front.
	Notice func(text string)
	// Proxy starts a proxy for the policy's hosts, and returns env with its address.
	Proxy func(p policy.Policy, env []string, blocked func(policy.Blocked)) (_ []string, port uint16, _ error)
}

// A Plan is how one policy will be enforced on this kernel. The Landlock rules,
// the filters and the supervisor's orders all follow from it.
type Plan struct {
	policy.Policy
	services Services
	files    *filepolicy.Policy
	kernel   features
	level    vocab.Level
	obstacle error // why the level is not the best one
	nested   bool  // an enclosing sandbox does it all
	readOnly bool  // the fast path

	// writable holds the roots in which the command, or the supervisor for it, may
	// write, and direct those of them in which the command has rights of its own.
	writable []roots.Root
	direct   []string
	// bindsSockets is set if only the supervisor can bind a TCP socket. It then also
	// addresses datagrams, and connects for a held command.
	bindsSockets bool
}

// New returns the plan for p. It changes nothing.
func New(p policy.Policy, services Services) (c *Plan, err error) {
	c = &Plan{Policy: p, services: services, level: vocab.LevelLandlock}
	if outer, nested := enclosing(); nested {
		c.nested, c.level = true, outer.level()
		return c, outer.covers(p)
	}
	if c.kernel, err = probeLandlock(); err != nil {
		return c, err
	}
	if c.files, err = filePolicy(p); err != nil {
		return c, err
	}
	if err := c.chooseLevel(); err != nil {
		return c, err
	}
	if err := c.arrangeLoans(); err != nil {
		return c, err
	}
	supervised := c.level == vocab.LevelSupervised
	for _, root := range c.Roots.Writable() {
		if c.readOnly && c.Reach == vocab.ReachNothing && root.Zone != roots.Device {
			continue
		}
		if c.writable = append(c.writable, root); !supervised || !c.needsSupervisor(root) {
			c.direct = append(c.direct, root.Path)
		}
	}
	c.bindsSockets = supervised && (p.Network == vocab.NetworkLocal || p.Held && p.Network == vocab.NetworkOpen) && c.kernel.handlesNet(tcpRights) && canTakeSockets()
	return c, nil
}

// Summary returns what a caller is told of the plan.
func (c *Plan) Summary() policy.Plan {
	plan := policy.Plan{Level: string(c.level)}
	if c.obstacle != nil {
		plan.Notice, plan.Remedy = "running at the landlock level, where only the gate protects .git: "+c.obstacle.Error(), hint.Of(c.obstacle)
	}
	return plan
}

func filePolicy(p policy.Policy) (*filepolicy.Policy, error) {
	if dir := p.Undo.Store.Dir; dir != "" && !p.Protected.IsHidden(dir) { // it is made only as the command starts
		p.Protected.Hidden = append(slices.Clip(p.Protected.Hidden), dir)
	}
	return filepolicy.New(filepolicy.Terms{
		Mode: p.Mode, Roots: p.Roots, Protected: p.Protected, Rules: p.Deny, Reads: p.Reads,
		AllowGitHooks: p.AllowGitHooks, GitHooks: p.GitHooks, GitConfig: p.GitConfig,
	})
}

func (c *Plan) chooseLevel() error {
	const local = `network = "local" and allow_hosts need the supervised level`
	if c.Level == vocab.LevelLandlock && c.Network == vocab.NetworkLocal {
		return hint.Wrap(errors.New(local+", and the level is landlock"), `set level = "auto", or network = "off" or "open"`)
	}
	if c.Held {
		return c.chooseHeldLevel()
	}
	if c.fast() {
		c.readOnly, c.Roots.Workspace = true, vocab.WorkspaceReadOnly
		return nil
	}
	if c.Level == vocab.LevelLandlock {
		return nil
	}
	switch obstacle := supervisorObstacle(); {
	case obstacle == nil:
		c.level = vocab.LevelSupervised
	case c.Level == vocab.LevelSupervised:
		return hint.Wrap(fmt.Errorf("the supervised level is not available: %w", obstacle), hint.Of(obstacle)+`; level = "auto" falls back to landlock`)
	case c.Network == vocab.NetworkLocal:
		return hint.Wrap(fmt.Errorf("%s, which is not available: %w", local, obstacle), hint.Of(obstacle)+`; network = "off" and "open" work at the landlock level`)
	default:
		c.obstacle = obstacle
	}
	return nil
}

// fast reports whether running read-only with no supervisor gives up nothing.
func (c *Plan) fast() bool {
	if c.Reach == vocab.ReachRoots || c.Level == vocab.LevelSupervised {
		return false
	}
	if len(c.Protected.Sockets) > 0 && !c.kernel.handles(connect) && c.Level != vocab.LevelLandlock {
		return false
	}
	if c.Level != vocab.LevelLandlock && c.files.DeniesReads() {
		return false // unlike a hidden path, a pattern is nothing that Landlock can withhold
	}
	return c.Reach == vocab.ReachNothing || !slices.ContainsFunc(c.Roots.Places, func(root roots.Root) bool {
		return root.Zone == roots.Temporary && c.needsSupervisor(root)
	})
}

// needsSupervisor reports whether each change in a root must be judged, or kept.
func (c *Plan) needsSupervisor(root roots.Root) bool {
	return root.Zone != roots.Device && (c.files.OverlapsProtected(root.Path) || c.files.MayHoldUnreadable(root.Path) || c.keeps(root))
}

// filters returns the command's seccomp filters. The last is the one that traps.
func (c *Plan) filters() []filter.Program {
	supervised, open := c.level == vocab.LevelSupervised, c.Network == vocab.NetworkOpen
	var list []filter.Program
	if !c.kernel.handles(content) {
		list = append(list, filter.NoOpenTruncate)
	}
	if !c.kernel.handles(content) && !supervised {
		list = append(list, filter.NoTruncate)
	}
	if !open && !supervised {
		list = append(list, filter.NoNetwork)
	}
	main := filter.Plain
	switch {
	case supervised:
		main = filter.Lends + c.readTraps() + c.outwardTraps() + filter.Supervised
	case c.readOnly:
		main = filter.ReadOnly
	}
	return append(list, main.Marked(byte(markOf(c.Policy, c.level))))
}
