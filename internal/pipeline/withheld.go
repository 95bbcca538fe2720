package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/base/quote"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/secret"
	"github.com/guardrun/guardrun/internal/state/session"
	"github.com/guardrun/guardrun/sandbox/policy"
)

func (s *Setup) withheldNames() (names []string) {
	for _, v := range s.withheld {
		if !secret.IsRecord(v.Name) {
			names = append(names, v.Name)
		}
	}
	return names
}

// approvedGrants returns what a person's yes has given the whole command.
func (s *Setup) approvedGrants() (grants []config.Grant) {
	for _, need := range s.granted {
		grants = append(grants, need.Grant)
	}
	return grants
}

// lentVariables returns the withheld variables that the loans give, and that no yes has
// given to the whole command.
func (s *Setup) lentVariables(loans []gate.Loan) []vocab.Variable {
	return slices.DeleteFunc(slices.Clone(s.withheld), func(v vocab.Variable) bool {
		return slices.ContainsFunc(s.approvedGrants(), func(g config.Grant) bool { return slices.Contains(g.Env, v.Name) }) ||
			!slices.ContainsFunc(loans, func(loan gate.Loan) bool { return slices.Contains(loan.Env, v.Name) })
	})
}

// isGiven reports whether any part of a request gets a withheld variable.
func (s *Setup) isGiven(r Request, name string) bool {
	return slices.ContainsFunc(slices.Concat(r.Verdict.Grants, s.approvedGrants()), func(g config.Grant) bool { return secret.Matches(g.Env, name) }) ||
		r.Level == string(config.LevelSupervised) && slices.ContainsFunc(r.Verdict.Loans, func(l gate.Loan) bool { return slices.Contains(l.Env, name) })
}

// resetVariables returns shell text that takes back the secrets which these start-up
// files may have set, or "". env is what the shell starts with.
func (s *Setup) resetVariables(r Request, files, env []string) string {
	if s.nested || len(files) == 0 {
		return ""
	}
	withheld := slices.Clone(s.withheld)
	for _, found := range secret.InStartupFiles(files, s.Protected.IsHidden) {
		// One that the shell starts with is withheld already, or is kept.
		if !slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, found.Name+"=") }) &&
			!secret.Matches(s.Settings.KeepEnv, found.Name) {
			withheld = append(withheld, vocab.Variable{Name: found.Name})
		}
	}
	var text string
	for _, v := range withheld {
		switch {
		case !secret.IsName(v.Name) || s.isGiven(r, v.Name):
		case v.StaysSet:
			text += v.Name + "=" + quote.Word(v.Redacted) + "; "
		default:
			text += "unset " + v.Name + "; "
		}
	}
	if text == "" {
		return ""
	}
	return "{ " + text + "} 2>/dev/null || :; "
}

const howToGive = "the user can give one to a command with a [[grant]] that has match and env, or to all with keep_env under [sandbox]"

// noteMissingVariables names the variables that a line uses and will not get.
func (s *Setup) noteMissingVariables(r Request) {
	var missing []string
	for _, need := range r.Verdict.Needs {
		missing = append(missing, need.Grant.Env...)
	}
	if missing = s.notGiven(r, missing); len(missing) > 0 {
		notice.Say("it runs without "+listOf(missing)+", which no rule, mode or --automagic gives", howToGive)
	}
}

// explainWithheld names the withheld variables at a session's first failure.
func (s *Setup) explainWithheld(r Request, outcome policy.Outcome) {
	names := s.notGiven(r, s.withheldNames())
	told := slices.ContainsFunc(r.Verdict.Needs, func(need gate.Need) bool { return len(secret.Among(names, need.Grant.Env)) > 0 })
	if told || len(names) == 0 || outcome.Status == 0 || outcome.Signal != 0 {
		return
	}
	_ = unconfined(func() error {
		if session.Once(s.Session, "variables") {
			notice.Say("in case it matters, these variables were withheld: "+listOf(names), "a line that uses one as $NAME asks for it; "+howToGive)
		}
		return nil
	})
}

// withoutToldCopies leaves out each copy without a login that an earlier failure of the session has named.
func (s *Setup) withoutToldCopies(blocked []vocab.Blocked) []vocab.Blocked {
	return slices.DeleteFunc(slices.Clone(blocked), func(b vocab.Blocked) (told bool) {
		if b.Want.Kind == vocab.WantOriginal {
			_ = unconfined(func() error {
				told = !session.Once(s.Session, b.Target)
				return nil
			})
		}
		return told
	})
}

// noteRedirects says ahead why a package manager gets no login, where no supervisor will.
func (s *Setup) noteRedirects(id string, r Request) {
	if redirects := r.Verdict.Named.Redirects; len(redirects) > 0 && r.Level != string(config.LevelSupervised) {
		s.explain(id, r, policy.Outcome{Status: 1, Blocked: redirects})
	}
}

func (s *Setup) notGiven(r Request, names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return s.isGiven(r, name) })
}

func listOf(names []string) string {
	const most = 20
	if names = slices.Sorted(slices.Values(names)); len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
