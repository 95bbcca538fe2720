package pipeline

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
)

// borrower returns the rule of a grant that would give a hidden file, or a variable by its name, to
// the one command of a request that runs code, or "".
func (s *Setup) borrower(v gate.Verdict, file string) string {
	active := slices.DeleteFunc(slices.Clone(v.Commands), func(c gate.Command) bool {
		return c.Class == gate.ClassNeutral || c.Class == gate.ClassRead || c.Class == gate.ClassReadOutside || c.Class == gate.ClassEdit
	})
	// Beside git, a search is the likelier one to have met the file.
	reads := func(c gate.Command) bool { return c.Class == gate.ClassRead || c.Class == gate.ClassReadOutside }
	if len(active) != 1 || active[0].Class == gate.ClassGit && slices.ContainsFunc(v.Commands, reads) {
		return ""
	}
	// Code in a command's words or on its input is the model's, and may print the file.
	if words, _ := agent.SimpleCommand(active[0].Text); active[0].Class == gate.ClassUnknown && (words == nil || program.Describe(shell.Words(words...), nil).Known) {
		return ""
	}
	// A command that has the file was not the one to ask for it: its hook was.
	has := func(v gate.Verdict) bool {
		// What npm itself is lent does not reach an npm that its script starts.
		v.Loans = slices.DeleteFunc(slices.Clone(v.Loans), func(l gate.Loan) bool { return l.Kind == vocab.LoanAlone })
		return lends(v, file)
	}
	ctx := s.Context()
	alone := s.Gate.Line(ctx, active[0].Text, nil)
	if has(v) || len(alone.Commands) != 1 {
		return ""
	}
	trial := s.gatePolicy()
	grant := config.Grant{Match: alone.Principal, Read: []string{file}}
	if !filepath.IsAbs(file) {
		grant.Read, grant.Env = nil, grant.Read
	}
	trial.Settings.Grants = append(slices.Clip(trial.Settings.Grants), grant)
	if granting, err := gate.New(trial); err != nil || !has(granting.Line(ctx, active[0].Text, nil)) {
		return ""
	}
	return alone.Principal
}

// lends reports whether some program of a request gets a hidden file or a variable.
func lends(v gate.Verdict, file string) bool {
	return slices.ContainsFunc(v.Loans, func(l gate.Loan) bool {
		return slices.Contains(l.Env, file) || slices.ContainsFunc(slices.Concat(l.Read, l.Keys), func(path string) bool { return paths.Within(file, paths.Real(path)) })
	})
}

// widenToTool returns the rule for all commands of a program that guardrun does not know,
// in place of the rule for one of them. A program that it knows may run the project's code.
func widenToTool(match string) string {
	words, _ := agent.SimpleCommand(strings.TrimSuffix(strings.TrimPrefix(match, "Bash("), ")"))
	if len(words) == 0 || program.Describe(shell.Words(words...), nil).Known {
		return match
	}
	return "Bash(" + words[0] + " *)"
}
