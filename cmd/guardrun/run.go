package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/hint"
	"github.com/guardrun/guardrun/internal/session"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// loadToRun returns the setup for running a command. Inside a guardrun sandbox
// the outer guardrun has asked its questions and the kernel holds the roots, so
// the gate there applies only its denials and deny rules.
func loadToRun(o options) (*setup, error) {
	s, err := load(o)
	if err != nil {
		return nil, err
	}
	if s.nested = sandbox.Confined(); !s.nested {
		s.storeTrust()
		return s, nil
	}
	denials := gate.Policy{Settings: s.Settings, Roots: s.Roots, Protected: s.Protected}
	denials.Settings.Mode, denials.Protected.Hidden = config.ModeBypass, nil
	denials.Settings.Workspace, denials.Roots.Workspace = config.WorkspaceFull, config.WorkspaceFull
	s.Gate, err = gate.New(denials)
	return s, err
}

// runProgram runs an argument list with no shell in between.
func runProgram(o options, argv []string) error {
	if len(argv) == 0 {
		return hint.Wrap(errors.New("-- needs a program to run"), seeHelp)
	}
	s, err := loadToRun(o)
	if err != nil {
		return err
	}
	verdict := s.Gate.Program(s.context(), argv)
	// As for a shell, a relative folder on PATH counts. A denial is reported
	// whether or not the program is installed.
	path, err := exec.LookPath(argv[0])
	if err != nil && !errors.Is(err, exec.ErrDot) && verdict.Behavior != config.Deny {
		return s.noSandboxOr(cannotRun(argv[0], err))
	}
	return s.run(request{Tool: "bash", Text: quote(argv...), Verdict: verdict}, policy.Command{Path: path, Args: argv})
}

// run takes a judged request through approval into the sandbox. command.Env
// holds only what is to be added to the environment.
func (s *setup) run(r request, command policy.Command) error {
	p, grantedEnv := s.sandboxPolicy(r.Verdict)
	plan, err := sandbox.Choose(p)
	if err != nil {
		return err
	}
	if r.Level = plan.Level; r.Level == string(config.LevelSupervised) {
		p.Level = config.LevelSupervised // what is recorded is then required
	}
	if p.Audit, err = s.admit(r); err != nil {
		return err
	}
	if plan.Notice != "" && !s.nested && session.Once(s.Session, "level") {
		say(plan.Notice, "guardrun doctor says more")
	}

	command.Env = withVariables(s.environ(grantedEnv), command.Env...)
	outcome, err := sandbox.Run(p, command)
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Op == "run" {
		return cannotRun(command.Path, err)
	} else if err != nil {
		return err
	}
	if outcome.Status != 0 || outcome.Signal != 0 {
		explain(outcome.Blocked, r.Verdict.Withheld)
	}
	if outcome.Signal != 0 {
		sandbox.Die(outcome.Signal)
		return exitStatus(128 + int(outcome.Signal))
	}
	return exitStatus(outcome.Status)
}

// noSandboxOr returns why nothing at all can run here, or else err.
func (s *setup) noSandboxOr(err error) error {
	p, _ := s.sandboxPolicy(gate.Verdict{})
	_, noSandbox := sandbox.Choose(p)
	return cmp.Or(noSandbox, err)
}

// admit returns a refusal, or else where to record the command's blocked calls.
// A nested guardrun asks and records nothing.
func (s *setup) admit(r request) (policy.Audit, error) {
	if s.nested {
		if r.Verdict.Behavior != config.Allow {
			return policy.Audit{}, refusal(r.Verdict.Reason, r.Verdict.Hint)
		}
		return policy.Audit{}, nil
	}
	trail := s.openTrail()
	defer trail.Close()
	id, err := s.decideLine(trail, r)
	if err != nil || trail == nil {
		return policy.Audit{}, err
	}
	return policy.Audit{Session: s.Session, Log: s.Settings.AuditLog, Decision: id}, nil
}

// sandboxPolicy returns what the sandbox is to enforce, with the verdict's grants
// applied, and the variables that those give back.
func (s *setup) sandboxPolicy(v gate.Verdict) (p policy.Policy, env []string) {
	p = policy.Policy{
		Mode: s.Settings.Mode, Level: s.Settings.Level, Roots: s.Roots, Protected: s.Protected.Granting(v.Grants),
		AllowGitHooks: s.Settings.AllowGitHooks, Network: s.Settings.Network, AllowHosts: s.Settings.AllowHosts, Reach: v.Reach,
	}
	for _, rule := range s.Settings.Rules {
		if rule.Behavior == config.Deny {
			p.Deny = append(p.Deny, rule)
		}
	}
	var write []string
	for _, grant := range v.Grants {
		write, env = append(write, grant.Write...), append(env, grant.Env...)
		if p.Network == config.NetworkLocal {
			p.AllowHosts = slices.Concat(p.AllowHosts, grant.Hosts)
		}
	}
	if len(write) > 0 {
		p.Roots = roots.New(s.Project, s.Settings.Workspace, slices.Concat(s.Settings.Write, write))
	}
	return p, env
}

// cannotRun returns the error for a program or script that cannot be started,
// with the status that a shell would give.
func cannotRun(name string, cause error) error {
	if errors.Is(cause, exec.ErrNotFound) || errors.Is(cause, fs.ErrNotExist) {
		return failure{fmt.Errorf("%s: not found", name), statusNotFound}
	}
	for inner := errors.Unwrap(cause); inner != nil; inner = errors.Unwrap(cause) {
		cause = inner // the outer errors only repeat the name
	}
	return failure{fmt.Errorf("cannot run %s: %w", name, cause), statusRefused}
}

// quote returns the words as a shell would read them back.
func quote(words ...string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:@_"
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
