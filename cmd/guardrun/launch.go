package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/audit"
	"github.com/guardrun/guardrun/internal/display"
	"github.com/guardrun/guardrun/internal/hint"
	"github.com/guardrun/guardrun/internal/paths"
	"github.com/guardrun/guardrun/internal/running"
	"github.com/guardrun/guardrun/internal/session"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/sandbox"
)

func launchCommand() *cli.Command {
	return &cli.Command{
		Name:      "launch",
		Usage:     "start an agent whose commands go through guardrun",
		ArgsUsage: "-- AGENT [ARG...]",
		Description: `Knows claude, codex, gemini, opencode, pi, aider and goose. Any other program gets
guardrun as its SHELL and as the first bash on PATH. The project, the mode, the
session and the other options hold for every command of the agent's.`,
		Flags: optionFlags(),
		Action: func(c *cli.Context) error {
			if c.NArg() == 0 {
				return hint.Wrap(errors.New("launch needs an agent"), "for example: guardrun launch -- claude")
			}
			return launch(readOptions(c), c.Args().Slice())
		},
	}
}

func launch(o options, argv []string) error {
	switch {
	case runtime.GOOS == "windows":
		return hint.Wrap(errors.New("launch needs a sandbox, and Windows has none"), "put guardrun hook AGENT in the agent's settings, or use WSL 2")
	case sandbox.Confined():
		return hint.Wrap(errors.New("launch cannot work inside guardrun's sandbox"), "start the program directly: it is confined already")
	}
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return failure{hint.Wrap(err, "install it, or give its path"), statusNotFound}
	}
	l := agent.Launch{Path: path, Args: argv[1:], Terminal: term.IsTerminal(int(os.Stdin.Fd()))}
	o.Session = cmp.Or(o.Session, os.Getenv(sessionVariable), fmt.Sprintf("%s-%s-%d", l.Name(), time.Now().Format("20060102-150405"), os.Getpid()))
	s, err := prepareLaunch(o, l.Terminal)
	if err != nil {
		return err
	}

	if l.Env, err = pinned(o, s); err != nil {
		return err
	}
	if l.Binary, err = os.Executable(); err != nil {
		return err
	}
	if s.Settings.Workspace != config.WorkspaceFull && s.Roots.Allows(paths.Real(l.Binary)) {
		say("warning: a command could replace "+l.Binary+", and so guardrun itself", "install it outside the writable folders")
	}
	if l.Folder, err = agent.NewFolder(l.Binary, l.Env); err != nil {
		return fmt.Errorf("the links for the agent: %w", err)
	}
	if err := l.Wire(); err != nil {
		l.Folder.End()
		return err
	}
	if l.Notice != nil {
		warn(l.Notice)
	}

	defer running.Announce(s.Project.Dir, s.Session)()
	before := count(s.Session)
	outcome, err := l.Run(argv[0])
	l.Folder.End()
	if err != nil {
		return err
	}
	summarize(s, before, l.Name())
	if outcome.Signal != 0 {
		sandbox.Die(outcome.Signal)
	}
	return exitStatus(outcome.Status)
}

// prepareLaunch settles trust, and makes sure that the agent's commands can run.
func prepareLaunch(o options, terminal bool) (*setup, error) {
	s, err := load(o)
	if err != nil {
		return nil, err
	}
	if s.Project.Dir == "" {
		// Otherwise each folder that the agent moved to would become writable.
		return nil, hint.Wrap(fmt.Errorf("%s is no project", s.Dir), "change into one, or name it with --project DIR")
	}
	s.storeTrust()
	switch {
	case s.Settings.Trusted || s.Settings.Mode == config.ModeBypass:
	case terminal && term.IsTerminal(int(os.Stderr.Fd())) && !session.AgentCalling():
		if err := offerTrust(s); err != nil {
			return nil, err
		}
	default:
		say("the project is not trusted, so every command will need approval", "run guardrun trust, or launch with --trust")
	}
	if s, err = load(o); err != nil {
		return nil, err
	}
	plan, err := s.choose()
	if err == nil && plan.Notice != "" && session.Once(s.Session, "level") {
		say(plan.Notice, "guardrun doctor says more")
	}
	return s, err
}

func offerTrust(s *setup) error {
	review, err := setting.Pending(s.Project.Dir, s.Project.Repository)
	if err != nil {
		return err
	}
	say(s.Project.Repository+" is not trusted, so every command would need approval", "")
	if len(review.Changes) > 0 {
		say("trusting it puts its settings in force:", "")
	}
	for _, change := range review.Changes {
		fmt.Fprintln(os.Stderr, "  "+change.String())
	}
	fmt.Fprint(os.Stderr, "guardrun: trust it? [y/N] ")
	// A terminal gives one line to a read, so the agent loses no input.
	line := make([]byte, 4096)
	n, _ := os.Stdin.Read(line)
	if slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(string(line[:n])))) {
		return review.Accept()
	}
	return nil
}

// pinned returns the environment with the options of a launch as variables, which
// guardrun mode can still override.
func pinned(o options, s *setup) ([]string, error) {
	o.Project, o.Session, o.Mode = s.Project.Dir, s.Session, string(s.Settings.Mode)
	// Trust is stored by now, and guardrun untrust must be able to end it.
	o.Trust = new(false)
	variables, err := o.variables()
	return append(os.Environ(), variables...), err
}

// variables returns the options that are given, as entries of an environment.
func (o options) variables() ([]string, error) {
	var err error
	absolute := func(path string) string {
		if path == "" || strings.HasPrefix(path, "~") {
			return path
		}
		path, failed := filepath.Abs(path)
		err = errors.Join(err, failed)
		return path
	}
	o.Project, o.Write = absolute(o.Project), slices.Clone(o.Write)
	if filepath.Base(o.Shell) != o.Shell {
		o.Shell = absolute(o.Shell)
	}
	for i, path := range o.Write {
		if o.Write[i] = absolute(path); len(filepath.SplitList(o.Write[i])) > 1 {
			return nil, hint.Wrap(fmt.Errorf("--write %s cannot be passed on in a variable", display.Visible(path)), "put it in the write setting")
		}
	}

	var entries []string
	for _, opt := range o.table() {
		name := "GUARDRUN_" + strings.ToUpper(strings.ReplaceAll(opt.name, "-", "_"))
		var value string
		switch {
		case opt.text != nil:
			value = *opt.text
		case opt.list != nil && len(*opt.list) > 0:
			separator := ","
			if opt.list == &o.Write {
				separator = string(filepath.ListSeparator)
			}
			value = strings.TrimPrefix(os.Getenv(name)+separator+strings.Join(*opt.list, separator), separator)
		case opt.toggle != nil && *opt.toggle != nil:
			value = strconv.FormatBool(**opt.toggle)
		}
		if value != "" {
			entries = append(entries, name+"="+value)
		}
	}
	return entries, err
}

// A tally counts a session's records. A question that got no yes is both asked
// and refused.
type tally struct {
	allowed, asked, refused, commands int
}

func count(sessionID string) tally {
	var t tally
	for record, err := range audit.Read(sessionID) {
		switch {
		case err != nil:
			continue
		case record.Behavior == config.Allow:
			t.allowed++
		case record.Behavior == config.Ask:
			t.asked++
		case record.Behavior == config.Deny, record.Kind == audit.KindAnswer && record.Outcome != audit.Allowed:
			t.refused++
		}
		if record.Tool == "bash" || record.Level != "" {
			t.commands++
		}
	}
	return t
}

func summarize(s *setup, before tally, name string) {
	switch now := count(s.Session); {
	case !s.Settings.Audit:
		say("audit is off, so there is no record that "+name+"'s commands came through", "set audit = true")
	case now.commands <= before.commands:
		say("warning: no command came through guardrun; if "+name+" ran any, they were not guarded",
			"make its shell the $SHELL that launch gives it")
	default:
		say(fmt.Sprintf("%d allowed, %d asked, %d refused; see guardrun audit --session %s",
			now.allowed-before.allowed, now.asked-before.asked, now.refused-before.refused, s.Session), "")
	}
}
