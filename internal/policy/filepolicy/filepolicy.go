// Package filepolicy says whether a path may change. The gate asks it about the
// words of a command, the Linux supervisor about each call, and the Seatbelt
// profile is written from it. It sees resolved paths and changes nothing.
package filepolicy

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/readable"
	"github.com/guardrun/guardrun/internal/policy/rule"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
)

// Terms are what a Policy is made from.
type Terms struct {
	Mode          vocab.Mode
	Roots         roots.Roots
	Protected     protected.Paths
	Reads         readable.Request
	Rules         []vocab.Rule // only those that deny paths matter
	AllowGitHooks bool
	GitHooks      []string // the hooks that may change even so
	GitConfig     []string // and the settings, as key=value
}

// Policy holds the terms of one command. It is safe for concurrent use.
type Policy struct {
	Terms
	Base        rule.Base
	Denials     []Denial
	ReadDenials []Denial
	Home        *readable.Home // what code may read there
	index       *index

	mu   sync.Mutex
	made map[string]bool // what programs other than git have added to a git directory

	ownVersions func() string
}

// A Denial is a rule that denies writing, or reading.
type Denial struct {
	rule.Rule
	Source *vocab.Rule
	Root   string // all its matches lie at or below this path
	Base   rule.Base
}

// New returns the policy. It fails if a deny rule does not parse.
func New(t Terms) (*Policy, error) {
	p := &Policy{Terms: t, Base: rule.Base{Project: t.Roots.Project.Dir}, index: newIndex(t.Protected)}
	p.Home, p.ownVersions = readable.New(t.Roots, t.Reads), sync.OnceValue(t.Roots.OwnVersions)
	if len(t.Roots.Homes) > 0 {
		p.Base.Home = t.Roots.Homes[0]
	}
	for i, source := range t.Rules {
		if source.Behavior == vocab.Allow || source.Behavior == vocab.Ask {
			continue
		}
		parsed, err := rule.Parse(source.Text)
		if err != nil {
			return nil, err
		}
		p.addReadDenial(parsed, &t.Rules[i])
		if root, ok := parsed.PathRoot(rule.Write, p.Base); ok {
			p.Denials = append(p.Denials, Denial{parsed, &t.Rules[i], root, p.Base})
		}
	}
	p.Denials, p.ReadDenials = p.inWorktrees(p.Denials, rule.Write), p.inWorktrees(p.ReadDenials, rule.Read)
	return p, nil
}

// Check returns nil if the change is allowed.
func (p *Policy) Check(c Change) *Refusal {
	if p.managesWorktree(c) {
		return nil
	}
	if refusal := p.CheckRoots(c); refusal != nil {
		return refusal
	}
	if refusal := p.CheckRemoval(c); refusal != nil {
		return refusal
	}
	if refusal := p.CheckRules(c); refusal != nil {
		return refusal
	}
	if refusal := cmp.Or(p.CheckHidden(c), p.checkOwnVersions(c)); refusal != nil {
		return refusal
	}
	return p.CheckInside(c)
}

// checkOwnVersions refuses a change to the programs that the user runs from a cache, or to a
// folder of the cache above them.
func (p *Policy) checkOwnVersions(c Change) *Refusal {
	dir := p.ownVersions()
	if dir == "" || !paths.Within(c.Path, dir) && (c.Op == MakeDir || c.Op.cosmetic() || c.Path != filepath.Dir(dir)) {
		return nil
	}
	return c.refuse(InsideProtected, "Corepack runs what lies in "+dir+" outside the sandbox too",
		"run pnpm or yarn by itself in the package's folder, where guardrun sees the pin; or the user can run it there once")
}

// CheckRemoval refuses to take away a protected path, or a folder above one.
func (p *Policy) CheckRemoval(c Change) *Refusal {
	entry, ok := p.Near(c.Path).Holds(c.Path)
	switch {
	case !ok, c.Op == MakeDir, c.Op.cosmetic(), c.Op == Append, c.Op == Overwrite:
		return nil
	case entry.Kind == protected.GitInclude && p.sparesIncluded(c):
		return nil
	case entry.Kind == protected.Agent:
		return p.checkAgentRemoval(c)
	case entry.Kind == protected.Settings && len(c.Path) == len(entry.Path):
		return nil // git may remove it, so it counts as its content does
	}
	return c.refuse(RemovesProtected, about(c.Path, entry), "work on the files inside it instead").at(entry)
}

// CheckRules applies the Write(...) denials.
func (p *Policy) CheckRules(c Change) *Refusal {
	for _, d := range p.Denials {
		if d.MatchPath(rule.Write, c.Path, c.IsDir, d.Base) && !p.Exempts(d, c.Path) {
			refusal := c.refuse(Denied, fmt.Sprintf("the rule %s in %s denies it", d.Source.Text, d.Source.File), "ask the user to change it, or the rule")
			refusal.Rule = d.Source
			return refusal
		}
	}
	return nil
}

// Exempts reports whether a denial leaves a path alone even if it matches. As in
// gitignore, *.lock does not mean git's own files.
func (p *Policy) Exempts(d Denial, path string) bool {
	entry, sealed := p.Near(path).Seals(path)
	return sealed && entry.Kind == protected.Git && !paths.WithinFold(d.Root, entry.Path)
}

// CheckHidden refuses to change a hidden path, and to take away a tree with one.
func (p *Policy) CheckHidden(c Change) *Refusal {
	near := p.Near(c.Path)
	switch {
	case near.IsHidden(c.Path) && c.Op != MakeDir && !c.isLent():
		return c.refuse(Hidden, "it is hidden", "ask the user to change it")
	case c.Tree && c.Op == Delete && slices.ContainsFunc(near.Hidden, func(hidden string) bool { return paths.WithinFold(hidden, c.Path) }):
		return c.refuse(Hidden, "it holds a hidden path", "work on the files inside it instead")
	}
	return nil
}

// CheckInside judges a change inside a protected path.
func (p *Policy) CheckInside(c Change) *Refusal {
	entry, sealed := p.Near(c.Path).Seals(c.Path)
	switch {
	case !sealed:
		return p.checkPointer(c)
	case entry.Kind == protected.Git:
		return p.checkGit(c, inside(c.Path, entry)).at(entry)
	case entry.Kind == protected.GitInclude:
		return p.checkIncluded(c).at(entry)
	case entry.Kind == protected.Settings && c.Op != MakeSpecial && p.isGit(c):
		// Trust has pinned the settings, so a checkout changes nothing until the
		// user pins again.
		return nil
	case entry.Kind == protected.Agent && p.isGit(c):
		return nil // launch reports the change when the run ends
	}
	return c.refuse(InsideProtected, about(c.Path, entry), "ask the user to change it").at(entry)
}

func about(path string, entry protected.Entry) string {
	switch {
	case len(path) < len(entry.Path):
		return "it holds " + entry.Kind.String()
	case len(path) > len(entry.Path):
		return "it is part of " + entry.Kind.String()
	}
	return "it is " + entry.Kind.String()
}

// OverlapsProtected reports whether a folder overlaps something that must not change, so
// that a command cannot be given all of it.
func (p *Policy) OverlapsProtected(dir string) bool {
	near := p.Near(dir)
	_, holds := near.Holds(dir)
	_, sealed := near.Seals(dir)
	return holds || sealed || p.nearDenial(dir)
}

func (p *Policy) nearDenial(dir string) bool {
	return slices.ContainsFunc(p.Denials, func(d Denial) bool {
		return paths.WithinFold(dir, d.Root) || paths.WithinFold(d.Root, dir)
	})
}
