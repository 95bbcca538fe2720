package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/hint"
	"github.com/guardrun/guardrun/internal/realshell"
	"github.com/guardrun/guardrun/internal/secret"
	"github.com/guardrun/guardrun/internal/session"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
)

// The variables of the options that config.Load does not read.
const (
	projectVariable = "GUARDRUN_PROJECT"
	sessionVariable = "GUARDRUN_SESSION"
	trustVariable   = "GUARDRUN_TRUST"
)

// A setup is everything that follows from the options and the current folder.
// Making one stores nothing.
type setup struct {
	Dir       string // "" if it is gone
	Project   roots.Project
	Session   string
	Sources   config.Sources
	Settings  config.Settings
	Roots     roots.Roots
	Protected protected.Paths
	Gate      *gate.Gate

	nested bool // see loadToRun
}

// load returns the setup for the current folder.
func load(o options) (*setup, error) {
	return loadIn(currentDir(), o)
}

// loadIn returns the setup for a request that is made in dir.
func loadIn(dir string, o options) (*setup, error) {
	s, err := locate(dir, o)
	if err != nil {
		return nil, err
	}
	if s.Settings, err = config.Load(s.Sources); err != nil {
		return nil, err
	}
	s.Roots = roots.New(s.Project, s.Settings.Workspace, s.Settings.Write)
	s.Protected = protected.New(s.Roots, slices.Concat(s.Settings.Protect, agent.Sourced()), s.Settings.Hide)
	if s.Gate, err = gate.New(gate.Policy{Settings: s.Settings, Roots: s.Roots, Protected: s.Protected}); err != nil {
		return nil, err
	}
	return s, nil
}

// locate returns a setup that has only Dir, Project, Session and Sources. It
// reads no settings, so it also serves a command that is to repair them.
func locate(dir string, o options) (*setup, error) {
	s := &setup{Dir: dir}
	var err error
	if named := cmp.Or(o.Project, os.Getenv(projectVariable)); named != "" {
		if s.Project, err = roots.At(named); err != nil {
			return nil, hint.Wrap(err, "correct --project or "+projectVariable)
		}
	} else if dir != "" {
		s.Project = roots.Find(dir)
	}
	s.Session = session.ID(cmp.Or(o.Session, os.Getenv(sessionVariable)), s.Project.Dir)
	s.Sources = config.Sources{Options: o.Options, Project: s.Project.Dir, Repository: s.Project.Repository, Session: s.Session}
	if o.Trust != nil {
		s.Sources.AssumeTrust = *o.Trust
	} else if text := os.Getenv(trustVariable); text != "" {
		if s.Sources.AssumeTrust, err = strconv.ParseBool(text); err != nil {
			return nil, fmt.Errorf("%s takes true or false, not %q", trustVariable, text)
		}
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

// context returns where this process makes its request, with the variables that
// the command will see and the shell of the settings.
func (s *setup) context() gate.Context {
	return gate.Context{Dir: s.Dir, Env: s.environ(nil), Shell: realshell.Kind(cmp.Or(s.Settings.Shell, "bash"))}
}

// environ returns the command's variables. Of those that are withheld, it keeps
// the granted ones.
func (s *setup) environ(granted []string) []string {
	env := os.Environ()
	if !s.nested {
		env = secret.Scrub(env, slices.Concat(s.Settings.KeepEnv, granted), s.Settings.DropEnv)
	}
	// A nested guardrun keeps the project, wherever it is started, and does not
	// take the options that shaped this sandbox for a call to tighten it.
	given := s.Sources.Options
	for _, pair := range [...][2]string{
		{projectVariable, s.Project.Dir}, {"GUARDRUN_MODE", given.Mode}, {"GUARDRUN_WORKSPACE_MODE", given.Workspace},
		{"GUARDRUN_NETWORK", given.Network}, {"GUARDRUN_LEVEL", given.Level},
	} {
		if pair[1] != "" {
			env = withVariables(env, pair[0]+"="+pair[1])
		}
	}
	return env
}

// withVariables returns env with the NAME=value entries in place of its own.
func withVariables(env []string, entries ...string) []string {
	for _, entry := range entries {
		prefix := entry[:strings.IndexByte(entry, '=')+1]
		env = append(slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, prefix) }), entry)
	}
	return env
}
