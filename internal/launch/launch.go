// Package launch starts an agent whose commands go through guardrun.
package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"golang.org/x/term"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/state/session"
	"github.com/guardrun/guardrun/sandbox"
)

// Run runs the agent that argv names to its end, and returns its status.
func Run(o setting.Given, argv []string) error {
	switch {
	case runtime.GOOS == "windows":
		return hint.Wrap(errors.New("launch needs a sandbox, and Windows has none"), "put guardrun hook AGENT in the agent's settings, or use WSL 2")
	case sandbox.Confined():
		return hint.Wrap(errors.New("launch cannot work inside guardrun's sandbox"), "start the program directly: it is confined already")
	}
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return exit.With(exit.NotFound, hint.Wrap(err, "install it, or give its path"))
	}
	l := agent.Launch{Path: path, Args: argv[1:], Env: os.Environ(), Terminal: term.IsTerminal(int(os.Stdin.Fd()))}
	named := o.Text("session") != ""
	o = o.With("session", cmp.Or(o.Text("session"), fmt.Sprintf("%s-%s-%d", l.Name(), time.Now().Format("20060102-150405"), os.Getpid())))
	terms, err := l.Survey()
	if err != nil {
		return err
	}
	attended := l.Terminal && term.IsTerminal(int(os.Stderr.Fd())) && !session.AgentCalling()
	s, err := prepare(o, terms, attended)
	if err != nil {
		return err
	}
	if err := takeRules(s, l.RuleFiles(s.Project.Dir), attended); err != nil {
		return err
	}

	if l.Env, err = pinned(s); err != nil {
		return err
	}
	if l.Binary, err = os.Executable(); err != nil {
		return err
	}
	if s.Settings.Workspace != config.WorkspaceFull && s.Roots.Allows(paths.Real(l.Binary)) {
		notice.Say("warning: a command could replace "+l.Binary+", and so guardrun itself", "install it outside the writable folders")
	}
	if l.Folder, err = agent.NewFolder(l.Binary, l.Env); err != nil {
		return fmt.Errorf("the links for the agent: %w", err)
	}
	if err := l.Wire(); err != nil {
		l.Folder.End()
		return err
	}
	open(s, l.Name())
	if l.Notice != nil {
		notice.Warn(l.Notice)
	}

	if !named {
		if err := l.Folder.LetResume(); err != nil {
			return err
		}
	}
	first := s.Session
	current := func() string { return cmp.Or(l.Folder.Session(), first) }
	stop := watch(s.Project.Dir, current)
	r := run{l.Name(), time.Now(), fingerprint(s)}
	outcome, err := l.Run(argv[0])
	stop()
	s.Session = current()
	l.Folder.End()
	if err != nil {
		return err
	}
	r.summarize(s)
	return pipeline.EndLike(outcome)
}

// prepare settles trust, and makes sure that the agent's commands can run.
func prepare(o setting.Given, terms agent.Terms, attended bool) (*pipeline.Setup, error) {
	s, err := pipeline.Load(o)
	if err != nil {
		return nil, err
	}
	if s.Project.Dir == "" {
		// Otherwise each folder that the agent moved to would become writable.
		return nil, hint.Wrap(fmt.Errorf("%s is no project", s.Dir), "change into one, or name it with --project DIR")
	}
	s.StoreTrust()
	switch {
	case s.Settings.Trusted || s.Settings.Mode == config.ModeBypass:
	case attended:
		if err := offerTrust(s); err != nil {
			return nil, err
		}
	default:
		notice.Say("the project is not trusted, so every command will need approval", "run guardrun trust, or launch with --trust")
	}
	if s, err = pipeline.Load(uphold(s, terms)); err != nil {
		return nil, err
	}
	plan, err := s.Choose()
	if err == nil {
		s.NoteLevel(plan)
	}
	return s, err
}

// pinned returns the environment with the options of a launch as variables, which
// guardrun mode can still override.
func pinned(s *pipeline.Setup) ([]string, error) {
	o := s.Options.With("project", s.Project.Dir).With("session", s.Session).With("mode", string(s.Settings.Mode))
	// Trust is stored by now, and guardrun untrust must be able to end it.
	variables, err := o.With("trust", "false").Environ()
	return slices.Concat(os.Environ(), variables, []string{agent.StartVariable + "=" + s.Dir}), err
}
