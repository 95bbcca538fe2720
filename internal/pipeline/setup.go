package pipeline

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/secret"
	"github.com/guardrun/guardrun/internal/policy/worktree"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/state/session"
	"github.com/guardrun/guardrun/internal/state/trust"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox"
)

// A Setup is everything that follows from the options and the current folder.
// Making one stores nothing.
type Setup struct {
	Options   setting.Given
	Dir       string // "" if it is gone
	Project   roots.Project
	Session   string
	Agent     string // the caller's name, if it is known better than from the environment
	Sources   config.Sources
	Settings  config.Settings
	Roots     roots.Roots
	Protected protected.Paths
	Gate      *gate.Gate

	register worktree.Register
	opened   []roots.Worktree // the worktrees that are part of the project by the write setting
	nested   bool             // see loadToRun
	keeps    bool             // reversible mode can keep its promise
	withheld []vocab.Variable
	// granted is the access that a person was shown and has said yes to.
	granted []gate.Need

	unconfined bool // see WithoutSandbox
}

// Load returns the setup for the current folder.
func Load(o setting.Given) (*Setup, error) { return LoadIn(currentDir(), o) }

// Locate is Load for only Options, Dir, Project, Session and Sources. It reads
// no settings, so it also serves a command that is to repair them.
func Locate(o setting.Given) (*Setup, error) { return locateIn(currentDir(), o) }

// LoadIn returns the setup for a request that is made in dir.
func LoadIn(dir string, o setting.Given) (*Setup, error) {
	// A second processor looks for them while this one reads the settings.
	secrets := sync.OnceValue(protected.FindSecrets)
	go secrets()
	s, err := locateIn(dir, o)
	if err != nil {
		return nil, err
	}
	if s.Settings, err = config.Load(s.Sources); err != nil {
		return nil, err
	}
	s.Roots = roots.NewWithCaches(s.Project, s.Settings.Workspace, s.Settings.Write, s.Settings.Caches)
	if s.opened = s.register.InWriteRoots(s.Roots); len(s.opened) > 0 {
		s.Roots = s.Roots.WithWorktrees(s.opened)
		s.Project = s.Roots.Project
	}
	s.Protected = protected.NewWithSecrets(s.Roots, slices.Concat(s.Settings.Protect, agent.Sourced()), s.Settings.Hide, secrets)
	for _, neighbour := range protected.Neighbours(s.Roots) {
		s.Protected = s.Protected.WithAgents(s.Roots, agent.ClosedSettings(neighbour.Dir))
	}
	s.Protected = s.Protected.WithAgents(s.Roots, agent.ClosedSettings(s.Project.Dir)).WithWorktrees(s.Project)
	s.withheld = secret.Withheld(os.Environ(), s.Project.Dir, s.Settings.KeepEnv, s.Settings.DropEnv)
	s.keeps = s.Settings.Mode == config.ModeReversible && s.HoldObstacle() == nil
	if s.Gate, err = gate.New(s.gatePolicy()); err != nil {
		return nil, err
	}
	return s, nil
}

func locateIn(dir string, o setting.Given) (*Setup, error) {
	s := &Setup{Options: o, Dir: dir}
	var err error
	if named := o.Text("project"); named != "" {
		if s.Project, err = roots.At(named); err != nil {
			return nil, hint.Wrap(err, "correct --project or "+setting.VariableOf("project"))
		}
	} else if dir != "" {
		s.Project = roots.Find(dir)
	}
	s.register = worktree.Read(s.Project)
	s.Project.Worktrees = s.register.Worktrees()
	named, err := ResolveSession(o.Text("session"))
	if err != nil {
		return nil, err
	} else if named != o.Text("session") {
		s.Options = o.With("session", named)
	}
	s.Session = session.ID(cmp.Or(named, agent.SessionID()), s.Project.Dir)
	s.Sources = config.Sources{Options: config.Options{ByName: o}, Project: s.Project.Dir, Repository: s.Project.Repository, Session: s.Session}
	if s.Sources.AssumeTrust, err = o.Toggle("trust"); err != nil {
		return nil, err
	}
	return s, nil
}

// currentDir asks the kernel, where os.Getwd would go by $PWD. It returns "" if
// the folder is gone.
func currentDir() string {
	dir, err := syscall.Getwd()
	if err != nil {
		return ""
	}
	return dir
}

func (s *Setup) gatePolicy() gate.Policy {
	return gate.Policy{Settings: s.Settings, Roots: s.Roots, Protected: s.Protected, Keeps: s.keeps, FallsBack: s.fallsBack, LendsSockets: sandbox.LendsSockets}
}

// Place says whose settings these are.
func (s *Setup) Place() setting.Place {
	return setting.Place{Project: s.Project.Dir, Repository: s.Project.Repository, Session: s.Session}
}

// StoreTrust trusts the project if --trust or bypass mode says so. The request
// goes on without the record, as it must in a read-only home.
func (s *Setup) StoreTrust() {
	if !s.Sources.AssumeTrust && (s.Settings.Mode != config.ModeBypass || s.Settings.Trusted) {
		return
	}
	if err := trust.Grant(s.Project.Dir, s.Project.Repository); err != nil && s.Sources.AssumeTrust {
		notice.Warn(fmt.Errorf("the project is trusted for this command only: %w", err))
	}
}
