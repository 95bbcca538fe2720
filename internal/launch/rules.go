//go:build unix

package launch

import (
	"fmt"
	"os"
	"slices"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/base/quote"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/state/session"
)

// importRules offers to import the agent's rules that guardrun lacks, once for each
// set of them. Deny and ask rules that the agent can no longer apply hold for the
// session, imported or not.
func importRules(s *pipeline.Setup, files []agent.RuleFile, attended bool) error {
	for _, file := range files {
		if file.Err != nil && file.Bypassed {
			return file.Err
		} else if file.Err != nil {
			continue // it has no rules, or the agent will say what is wrong with it
		}
		rules := missingRules(s, file.Rules)
		unseen := session.Once("import", fmt.Sprint(attended, s.Settings.Trusted, file.Path, rules, file.Skipped))
		for _, text := range file.Skipped {
			if limitLost := file.Bypassed && !slices.Contains(file.SkippedAllows, text); limitLost || unseen && attended {
				notice.Say("not taken from "+file.Path+": "+text, "")
			}
		}
		// A project's rules wait for trust, also once they are imported.
		if unseen && len(rules) > 0 && (s.Settings.Trusted || file.Scope == setting.User) && offerRules(file, rules, attended) {
			if err := s.Place().AddRules(file.Scope, rules); err != nil {
				return err
			}
			notice.Say("saved in "+s.Place().File(file.Scope), "")
			continue
		}
		if delete(rules, string(config.Allow)); file.Bypassed && len(rules) > 0 {
			if err := s.Place().AddRules(setting.Session, rules); err != nil {
				return fmt.Errorf("the rules of %s: %w", file.Path, err)
			}
		}
	}
	return nil
}

func missingRules(s *pipeline.Setup, rules setting.Rules) setting.Rules {
	left := setting.Rules{}
	for list, texts := range rules {
		for _, text := range texts {
			if !slices.ContainsFunc(s.Settings.Rules, func(r config.Rule) bool { return string(r.Behavior) == list && r.Text == text }) {
				left[list] = append(left[list], text)
			}
		}
	}
	return left
}

func offerRules(file agent.RuleFile, rules setting.Rules, attended bool) bool {
	message := file.Path + " has rules that guardrun lacks"
	switch {
	case attended:
	case file.Bypassed:
		notice.Say(message+"; those that forbid or prompt hold for this run", "to import them all, launch it once from a terminal")
		return false
	default:
		notice.Say(message, "guardrun rules import --scope "+string(file.Scope)+" "+quote.Word(file.Path))
		return false
	}
	notice.Say(message+":", "")
	for _, list := range setting.Lists() {
		for _, text := range rules[list] {
			fmt.Fprintf(os.Stderr, "  %-5s %s\n", list, display.Visible(text))
		}
	}
	return confirm("import them?")
}
