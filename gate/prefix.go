package gate

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/policy/rule"
)

// prefixRule returns a rule for the command with any further arguments, or "".
func prefixRule(use program.Use, cmd shell.Command) string {
	words := cmd.Words[:min(use.Prefix, len(cmd.Words))]
	if len(words) == 0 || len(cmd.Assignments) > 0 || shell.Join(words).Unknown ||
		slices.ContainsFunc(words, func(w shell.Word) bool { return shell.Listed("-* +*", w.Value) || strings.Contains(w.Value, "=") }) {
		return ""
	}
	return strings.TrimSuffix(rule.ForCommand(shell.Values(words)), ")") + " *)"
}

// prefixes returns a prefix rule for each part that asks, or nil if one has none.
func (j *judge) prefixes() []string {
	const grave = kinds(1<<removal | 1<<discard | 1<<download | 1<<risky | 1<<unbound)
	var texts []string
	for _, p := range j.parts {
		if !j.asks(p) {
			continue
		}
		if p.prefix == "" || p.kinds&grave != 0 || p.askRule != nil || len(p.subjects) > 1 || len(texts) == maxSubjects {
			return nil
		}
		if !slices.Contains(texts, p.prefix) {
			texts = append(texts, p.prefix)
		}
	}
	return texts
}
