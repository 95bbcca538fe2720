package gate

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/policy/secret"
)

// variableFacts is what a request does with the variables that it starts with.
type variableFacts struct {
	used map[string]bool // those that it expands, or names to a program
	// revealed is set if a part prints the environment, and shellShows if the shell
	// itself may: by a builtin, or in code that the gate has not read.
	revealed, shellShows bool
}

// Expands implements shell.Observer.
func (j *judge) Expands(name string) {
	if name == "" {
		j.revealed, j.shellShows = true, true
		return
	}
	if j.used == nil {
		j.used = map[string]bool{}
	}
	j.used[name] = true
}

// noteVariables notes what a command may show of the environment, and the withheld
// variables that it names, as printenv NAME and inline code do. A search or a commit
// message with such a name does not use the variable.
func (s step) noteVariables(use program.Use, cmd shell.Command) {
	s.revealed = s.revealed || use.Reveals
	s.shellShows = s.shellShows || s.hidesLaterState || cmd.Words[0].Unknown || use.Builtin && (use.Reveals || use.Class == program.Unknown) ||
		hasUnknownScript(use)
	if !use.Reveals && (use.Class <= program.Routine || len(use.Scripts) > 0) {
		return
	}
	texts := shell.Values(cmd.Words[1:])
	if cmd.Input != nil {
		texts = append(texts, cmd.Input.Value)
	}
	for _, name := range s.ctx.Withheld {
		granted := slices.ContainsFunc(s.held, func(g config.Grant) bool { return secret.Matches(g.Env, name) })
		if !granted && slices.ContainsFunc(texts, func(text string) bool { return text == name || readsVariable(text, name) }) &&
			!slices.Contains(cmd.Scope.Exported(), name) {
			s.Expands(name)
		}
	}
}

// readsVariable reports whether code has a name just after a word for the environment,
// as in process.env.NAME and os.environ.get("NAME").
func readsVariable(code, name string) bool {
	const lead = len(`environ.get( "`)
	for from := 0; ; {
		i := strings.Index(code[from:], name)
		if i < 0 {
			return false
		}
		start, end := from+i, from+i+len(name)
		before := code[max(start-lead, 0):start]
		if strings.Contains(strings.ToLower(before), "env") && secret.Mentions(code[start-1:min(end+1, len(code))], name) {
			return true
		}
		from = end
	}
}

// askForVariables adds a part for each withheld variable that the request uses. No
// rule covers such a part, and a person's yes gives the variable.
func (j *judge) askForVariables() {
	for _, name := range j.ctx.Withheld {
		if j.used[name] {
			s := j.begin("$" + name)
			s.note(unbound, "this variable is withheld from commands")
			j.needs = append(j.needs, Need{Grant: config.Grant{Env: []string{name}}})
		}
	}
}

// mayShow reports whether the request may print one of the variables of a grant.
func (f *variableFacts) mayShow(patterns []string) bool {
	for name := range f.used {
		if secret.Matches(patterns, name) {
			return true
		}
	}
	return f.revealed && len(patterns) > 0
}

// withheldAmong returns the withheld variables that a built-in grant gives, where a
// pattern is no match for what drop_env names.
func (j *judge) withheldAmong(patterns []string) []string {
	return slices.DeleteFunc(secret.Among(j.ctx.Withheld, patterns), func(name string) bool {
		return !slices.Contains(patterns, name) && secret.Matches(j.policy.Settings.DropEnv, name)
	})
}

// builtInGrants returns the grants for a program, with names in place of the patterns
// for variables.
func (j *judge) builtInGrants(name string) []config.Grant {
	grants := secret.Grants(name)
	for i, grant := range grants {
		matched := j.withheldAmong(grant.Env)
		named := slices.DeleteFunc(slices.Clone(grant.Env), func(name string) bool { return strings.Contains(name, "*") || slices.Contains(matched, name) })
		grants[i].Env = append(named, matched...)
	}
	return grants
}

// ownVariables returns the grant of the variables that go to a command's program alone:
// a package manager's, or those called after a program that runs no code of the project.
func (s step) ownVariables(use program.Use, form []string) config.Grant {
	withheld := s.withheldAmong([]string{"*"})
	if len(withheld) == 0 {
		return config.Grant{}
	}
	grant, isClient := secret.ForClient(form, withheld, s.base.Project)
	runsCode := use.Known && (use.Class <= program.Routine || use.Class == program.Unknown) || len(use.Inner)+len(use.Scripts) > 0 ||
		slices.ContainsFunc(use.Paths, func(p program.Path) bool { return p.Access == program.Run })
	if isClient || runsCode || len(secret.Grants(form[0])) > 0 {
		return grant
	}
	return secret.ForNamesake(form[0], withheld)
}

// lentVariables returns those withheld variables of a grant that a supervisor may put in
// the line's shell. It takes them from each other program that the shell starts.
func (j *judge) lentVariables(grant config.Grant) []string {
	if j.shellShows {
		return nil
	}
	return slices.DeleteFunc(secret.Among(j.ctx.Withheld, grant.Env), func(name string) bool { return j.used[name] })
}
