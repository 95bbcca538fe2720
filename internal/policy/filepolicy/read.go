package filepolicy

import (
	"fmt"
	"slices"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/rule"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
)

// addReadDenial notes a deny rule if it is about reading some files. One for
// every read is about an agent's tool: no program could start under it.
func (p *Policy) addReadDenial(parsed rule.Rule, source *vocab.Rule) {
	if root, ok := parsed.PathRoot(rule.Read, p.Base); ok && !parsed.MatchPath(rule.Read, "/", true, p.Base) {
		p.ReadDenials = append(p.ReadDenials, Denial{parsed, source, root, p.Base})
	}
}

// CheckRead returns nil if the file may be read. Denials count in the project and
// the write roots: elsewhere *.pem would mean the system's certificates too.
func (p *Policy) CheckRead(path string) *Refusal {
	if p.Near(path).IsHidden(path) {
		refusal := &Refusal{Cause: Hidden, Blocked: vocab.Blocked{Act: "read", Target: path, Reason: "it is hidden from this program"}}
		if entry, _ := p.Near(path).Seals(path); entry.Kind == protected.Own {
			return refusal
		}
		refusal.Hint = "a tool gets its own credentials when the line itself starts it; the user can give a file to another with a [[grant]]"
		return refusal.wanting(vocab.Want{Kind: vocab.WantCredential, Target: path})
	}
	if d := p.deniesRead(path, false); d != nil {
		return d.refuse("read", path, "denies it").wanting(vocab.Want{Kind: vocab.WantCredential, Target: path})
	}
	return nil
}

// RefusePrivate returns the refusal for a file that Home keeps from code.
func (p *Policy) RefusePrivate(act, path string) *Refusal {
	return &Refusal{Cause: Private, Blocked: vocab.Blocked{
		Act: act, Target: path, Reason: "the home folder is private", Want: vocab.Want{Kind: vocab.WantRead, Target: path},
		Hint: "do without it, or ask the user to open it with read under [sandbox], or to one command with a [[grant]]",
	}}
}

func (d *Denial) refuse(act, path, why string) *Refusal {
	return &Refusal{Cause: Denied, Rule: d.Source, Blocked: vocab.Blocked{
		Act: act, Target: path, Reason: fmt.Sprintf("the rule %s in %s %s", d.Source.Text, d.Source.File, why),
		Hint: "do without it, or ask the user for a [[grant]] or to change the rule",
	}}
}

func (p *Policy) deniesRead(path string, isDir bool) *Denial {
	for i, d := range p.ReadDenials {
		if d.MatchPath(rule.Read, path, isDir, d.Base) && p.isWorkedIn(path) && !p.Exempts(d, path) {
			return &p.ReadDenials[i]
		}
	}
	return nil
}

func (p *Policy) isWorkedIn(path string) bool {
	zone := p.Roots.Zone(path)
	return zone == roots.InProject || zone == roots.Added
}

// checkUnhiding refuses to give a file that cannot be read a name under which it can.
func (p *Policy) checkUnhiding(act string, m Move) *Refusal {
	if d := p.deniesRead(m.From, m.Type.IsDir()); d != nil && p.deniesRead(m.To, m.Type.IsDir()) == nil && (m.Lent == nil || !m.Lent(m.From)) {
		return d.refuse(act, m.From, "denies reading it, and would miss its new name")
	}
	return nil
}

// nearReadDenial reports whether a folder may hold a file that a rule keeps from being read.
func (p *Policy) nearReadDenial(dir string) bool {
	return slices.ContainsFunc(p.ReadDenials, func(d Denial) bool {
		return paths.WithinFold(dir, d.Root) && p.isWorkedIn(dir) || paths.WithinFold(d.Root, dir) && p.isWorkedIn(d.Root)
	})
}

// NeedsReadTraps reports whether every read must be trapped: to guard it, or to serve and
// explain those in a private home.
func (p *Policy) NeedsReadTraps() bool { return len(p.Home.Private) > 0 || p.GuardsReads() }

// GuardsReads reports whether a root has a file that must not be read. Landlock cannot
// withhold that, so no read may pass unjudged.
func (p *Policy) GuardsReads() bool {
	inCache := func(path string) bool { return p.Roots.Zone(path) == roots.Cache && p.Roots.Allows(path) }
	inRoot := func(home string) bool {
		return slices.ContainsFunc(p.Roots.Places, func(root roots.Root) bool { return paths.Within(home, root.Path) })
	}
	return slices.ContainsFunc(p.Protected.Hidden, p.needsReadTrap) || slices.ContainsFunc(p.Protected.Hidden, inCache) ||
		slices.ContainsFunc(p.Home.Private, inRoot) || p.DeniesReads() || p.Home.HasPrivateCache()
}

// MayHoldUnreadable reports whether such a file may lie in a folder, so that a command must not
// be free to rename it.
func (p *Policy) MayHoldUnreadable(dir string) bool {
	return p.nearReadDenial(dir) || slices.ContainsFunc(p.Protected.Hidden, func(path string) bool { return paths.Within(path, dir) && p.needsReadTrap(path) })
}

// needsReadTrap reports whether a hidden path is worth watching reads for. A root that
// holds the home folder does not count for the credentials there.
func (p *Policy) needsReadTrap(path string) bool {
	return p.isWorkedIn(path) && !slices.ContainsFunc(p.Roots.Homes, func(home string) bool {
		return paths.Within(path, home) && p.Roots.Zone(home) == roots.Added && p.Roots.Zone(path) == roots.Added
	})
}

// DeniesReads reports whether a rule may keep a file in the project or a write root from
// being read.
func (p *Policy) DeniesReads() bool {
	return slices.ContainsFunc(p.ReadDenials, func(d Denial) bool {
		near := p.isWorkedIn(d.Root) || p.Base.Project != "" && paths.WithinFold(p.Base.Project, d.Root)
		return near && (!d.whole() || new(paths.Resolver).Resolve(d.Root).Exists)
	})
}

// whole reports whether a denial of reading names one file or tree, with no pattern.
func (d Denial) whole() bool {
	base := d.Base
	return d.MatchPath(rule.Read, d.Root, true, base) || d.MatchPath(rule.Read, d.Root+"/\x00", false, base) && d.MatchPath(rule.Read, d.Root+"/\x00/\x01", false, base)
}

// DeniedTrees returns the files and trees outside the roots that rules keep from being
// read. They can be hidden as any other path is. A tree that holds the project or a
// credential, such as ~/.ssh, is left out: tools need the rest of it.
func (p *Policy) DeniedTrees() (list []string) {
	var resolver paths.Resolver
	for _, d := range p.ReadDenials {
		found := resolver.Resolve(d.Root)
		below := func(path string) bool { return paths.Within(path, found.Path) }
		if d.whole() && found.Exists && p.Roots.Zone(found.Path) == roots.Outside && !slices.ContainsFunc(p.Protected.Hidden, below) &&
			!slices.ContainsFunc(p.Roots.Places, func(root roots.Root) bool { return below(root.Path) }) {
			list = append(list, found.Path)
		}
	}
	return list
}
