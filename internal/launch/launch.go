//go:build unix

package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"golang.org/x/term"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/process"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/sandbox"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// Run runs the agent that argv names to its end, and returns its status. With killJobs,
// it then ends what the session left running without asking.
func Run(o setting.Given, argv []string, killJobs bool) error {
	if sandbox.Confined() {
		return hint.Wrap(errors.New("launch cannot work inside guardrun's sandbox"), "start the program directly: it is confined already")
	}
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return exit.With(exit.NotFound, hint.Wrap(err, "install it, or give its path"))
	}
	l := agent.NewLaunch(path, argv[1:])
	l.Terminal = term.IsTerminal(int(os.Stdin.Fd()))
	named := o.Text("session") != ""
	o = o.With("session", cmp.Or(o.Text("session"), fmt.Sprintf("%s-%s-%d", l.Name(), time.Now().Format("20060102-150405"), os.Getpid())))
	choices, err := l.Agent.Inspect(l)
	if err != nil {
		return err
	}
	attended := l.Terminal && term.IsTerminal(int(os.Stderr.Fd())) && !agent.Calling()
	s, err := prepare(o, choices, attended)
	if err != nil {
		return err
	}
	if err := importRules(s, l.Agent.RuleFiles(l, s.Project.Dir), attended); err != nil {
		return err
	}

	if l.Env, err = pinned(s); err != nil {
		return err
	}
	l.Env = append(l.Env, agent.NameVariable+"="+l.Name())
	if l.Binary, err = os.Executable(); err != nil {
		return err
	}
	if s.Settings.Workspace != config.WorkspaceFull && s.Roots.Allows(paths.Real(l.Binary)) {
		notice.Say("warning: a command could replace "+l.Binary+", and so guardrun itself", "install it outside the writable folders")
	}
	if l.Folder, err = launchdir.New(l.Binary, l.Env); err != nil {
		return fmt.Errorf("the links for the agent: %w", err)
	}
	if err := cmp.Or(l.Folder.SetAgent(l.Agent.Profile().Name), l.Agent.Configure(l)); err != nil {
		l.Folder.End()
		return err
	}
	sayMode(s, l.Name(), l.Agent.Profile())
	sayUnguarded(s, l)
	if l.Notice != nil {
		notice.Warn(l.Notice)
	}

	if !named {
		if err := l.Folder.AllowResume(); err != nil {
			return err
		}
	}
	first := s.Session
	current := func() string { return cmp.Or(l.Folder.Session(), first) }
	stop := watch(s.Project.Dir, current)
	r := run{l.Name(), l.Folder, time.Now(), fingerprint(s)}
	// Environ keeps only the last entry of each name.
	env := (&exec.Cmd{Env: l.Env}).Environ()
	outcome, err := process.Run(policy.Command{Path: l.Path, Args: slices.Concat(argv[:1], l.Args), Env: env})
	stop()
	s.Session = current()
	l.Folder.End()
	if err != nil {
		return err
	}
	if killJobs {
		endJobs(s, []string{first, s.Session}, nil)
	}
	r.summarize(s)
	if attended && !killJobs {
		endJobs(s, []string{first, s.Session}, confirm)
	}
	return pipeline.EndLike(outcome)
}

// prepare settles trust, and makes sure that the agent's commands can run.
func prepare(o setting.Given, choices agent.Choices, attended bool) (*pipeline.Setup, error) {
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
	if s, err = pipeline.Load(applyChoices(s, choices)); err != nil {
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

// sayMode says which mode applies, and what becomes of the agent's own questions.
func sayMode(s *pipeline.Setup, name string, profile agent.Profile) {
	mode := s.Settings.Mode
	meaning := map[config.Mode]string{
		config.ModePlan:        "commands only read",
		config.ModeDefault:     "reading and git run, and the rest asks",
		config.ModeAcceptEdits: "reading, git and edits run, and the rest asks",
		config.ModeAuto:        "routine work runs, and what is risky or unknown asks",
		config.ModeReversible:  "what can be undone runs, and the rest asks",
		config.ModeBypass:      "all that is not denied runs without a question",
	}
	text := meaning[mode]
	if mode == config.ModeReversible {
		if obstacle := s.HoldObstacle(); obstacle != nil {
			text = fmt.Sprintf("here it asks as auto does (%v)", obstacle)
		}
	}
	if s.Settings.Automagic {
		text += "; automagic answers yes"
	}
	notice.Say(fmt.Sprintf("%s runs in %s mode: %s", name, mode, text), "")
	if profile.SkipsOwnQuestion {
		notice.Say("a command that guardrun allows skips "+name+"'s own question", "")
	} else if profile.KeepsOwnQuestion {
		notice.Say(name+" still asks what its own settings tell it to", "")
	}
}
