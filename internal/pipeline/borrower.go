package pipeline

import (
	"slices"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
)

// borrower returns the rule of a grant that would give a hidden file to the one
// command of a request that runs code, or "".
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
	ctx := s.Context()
	alone := s.Gate.Line(ctx, active[0].Text, nil)
	if lends(v, file) || len(alone.Commands) != 1 {
		return ""
	}
	trial := s.gatePolicy()
	trial.Settings.Grants = append(slices.Clip(trial.Settings.Grants), config.Grant{Match: alone.Principal, Read: []string{file}})
	if granting, err := gate.New(trial); err != nil || !lends(granting.Line(ctx, active[0].Text, nil), file) {
		return ""
	}
	return alone.Principal
}

// lends reports whether some program of a request gets a hidden file.
func lends(v gate.Verdict, file string) bool {
	return slices.ContainsFunc(v.Loans, func(l gate.Loan) bool {
		return slices.ContainsFunc(slices.Concat(l.Read, l.Keys), func(path string) bool { return paths.Within(file, paths.Real(path)) })
	})
}
