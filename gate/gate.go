package gate

import (
	"strings"

	"github.com/guardrun/guardrun/config"
)

// A Gate judges requests by one policy. It is safe for concurrent use.
type Gate struct{ policy Policy }

// New returns the gate for a policy.
func New(policy Policy) (*Gate, error) { return &Gate{policy}, nil }

// Line judges shell text. args are $0, $1 and so on.
func (g *Gate) Line(_ Context, line string, _ []string) Verdict { return g.unknown("Bash", line) }

// Program judges an argument list that no shell will read.
func (g *Gate) Program(_ Context, argv []string) Verdict {
	return g.unknown("Bash", strings.Join(argv, " "))
}

// Tool judges a call of an agent's tool.
func (g *Gate) Tool(_ Context, name, arg string) Verdict { return g.unknown(name, arg) }

// Exec reports whether a program that is about to start is denied.
func (g *Gate) Exec(string, []string) (Verdict, bool) { return Verdict{}, false }

func (g *Gate) unknown(tool, text string) Verdict {
	v := Verdict{Behavior: config.Ask, Source: SourceMode, Reason: text + ": guardrun does not know what it does", Principal: tool + "(" + text + ")"}
	switch g.policy.Settings.Mode {
	case config.ModeBypass:
		v.Behavior = config.Allow
	case config.ModePlan:
		v.Behavior = config.Deny
	default:
	}
	v.Commands = []Command{{text, ClassUnknown, v.Behavior}}
	return v
}
