package pipeline

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/command/realshell"
	"github.com/guardrun/guardrun/internal/jobs"
	"github.com/guardrun/guardrun/internal/policy/secret"
	"github.com/guardrun/guardrun/internal/setting"
)

// Context returns where this process makes its request, with the variables that
// the command will see and the shell of the settings.
func (s *Setup) Context() gate.Context {
	return gate.Context{
		Dir: s.Dir, Env: s.environ(gate.Verdict{}), Withheld: s.withheldNames(), Shell: realshell.Kind(cmp.Or(s.Settings.Shell, "bash")),
		IsApproved: s.isApproved,
		IsJob:      func(pid int) bool { return jobs.Has(s.Project.Dir, pid) },
		PortOwners: s.portFinder(),
		InOtherSession: func(pid int) bool {
			key := jobs.SessionOf(pid)
			return key != jobs.KeyOf(s.Session) && key != jobs.SessionOf(os.Getpid())
		},
	}
}

// environ returns the variables of a command that got the verdict v.
func (s *Setup) environ(v gate.Verdict) []string {
	env := os.Environ()
	if !s.nested {
		env = secret.Environ(env, s.withheld, slices.Concat(v.Grants, s.approvedGrants()), v.Loans)
	}
	// A nested guardrun keeps the project, wherever it is started.
	if s.Project.Dir != "" {
		env = withVariables(env, setting.VariableOf("project")+"="+s.Project.Dir)
	}
	return withVariables(env, s.Options.Inherited()...)
}

// withVariables returns env with the NAME=value entries in place of its own.
func withVariables(env []string, entries ...string) []string {
	for _, entry := range entries {
		prefix := entry[:strings.IndexByte(entry, '=')+1]
		env = append(slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, prefix) }), entry)
	}
	return env
}
