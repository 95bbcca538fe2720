package filepolicy

import (
	"cmp"
	"io/fs"
	"strings"

	"github.com/guardrun/guardrun/protected"
)

// Move is a rename or a hard link.
type Move struct {
	From, To string
	Type     fs.FileMode // of the file at From
	Replaces bool        // To exists
	Program  func() string
	Lent     func(path string) bool
	// Tree returns the content of the folder at From.
	Tree func() fs.FS
}

// Departure is the change that a rename makes at From.
func (m Move) Departure() Change {
	return Change{Op: Delete, Path: m.From, IsDir: m.Type.IsDir(), Program: m.Program, Lent: m.Lent}
}

func (m Move) arrival() Change {
	c := Change{Op: MakeSpecial, Path: m.To, IsDir: m.Type.IsDir(), Program: m.Program, Lent: m.Lent}
	if m.Type.IsRegular() {
		c.Op = Create
		if m.Replaces {
			c.Op = Replace
		}
	}
	return c
}

// DependsOnDisk reports whether the verdict on a move depends on what else is on
// disk, which must then not change until the move is made.
func (p *Policy) DependsOnDisk(m Move) bool {
	_, fromGit := p.inGit(m.From)
	_, intoGit := p.inGit(m.To)
	return fromGit || intoGit || m.Type.IsDir() && (p.nearDenial(m.From) || p.nearDenial(m.To) || p.nearReadDenial(m.From))
}

// EntersGit reports whether a move ends in a git directory.
func (p *Policy) EntersGit(m Move) bool {
	_, enters := p.inGit(m.To)
	return enters
}

// Moved is Done for a rename.
func (p *Policy) Moved(m Move) {
	p.Done(m.Departure())
	p.Done(Change{Op: Replace, Path: m.To})
}

// CheckRename returns nil if the rename is allowed. If it commits a git config, as
// CommitsConfig tells, the content is still to be judged.
func (p *Policy) CheckRename(m Move) *Refusal {
	if refusal := cmp.Or(p.Check(m.Departure()), p.checkUnhiding("move", m)); refusal != nil {
		return refusal
	}
	arrival := m.arrival()
	if name, ok := p.inGit(m.To); ok && m.Type.IsRegular() && m.From == m.To+".lock" && partOf(name) != hook && (!m.Replaces || !isObject(name)) {
		// The lock protocol replaces a file as git would. What remains to be
		// judged is everything but the rules of the git directory.
		arrival.Op = Touch
		if partOf(name) == redirect {
			arrival.Op = Create
		}
	}
	if refusal := p.Check(arrival); refusal != nil || !m.Type.IsDir() {
		return refusal
	}
	return p.checkTree(m)
}

// checkTree judges the files inside a moved folder, whose new names rules may match.
func (p *Policy) checkTree(m Move) (refusal *Refusal) {
	whole := m.Departure()
	whole.Tree = true
	if refusal := p.CheckHidden(whole); refusal != nil {
		return refusal
	}
	if !p.DependsOnDisk(m) {
		return nil
	}
	tree := m.Tree()
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		inner := Move{From: m.From + "/" + name, To: m.To + "/" + name, Type: entry.Type(), Program: m.Program, Lent: m.Lent}
		arrival := inner.arrival()
		if entry.IsDir() {
			arrival.Op = MakeDir
		}
		if refusal = cmp.Or(p.Check(inner.Departure()), p.checkUnhiding("move", inner)); refusal == nil && entry.Type().IsRegular() && p.CommitsConfig(inner.To) {
			text, err := fs.ReadFile(tree, name)
			if err != nil {
				return err
			}
			refusal = p.CheckConfig(inner.To, "", string(text))
		} else if refusal == nil {
			refusal = p.Check(arrival)
		}
		if refusal != nil {
			return fs.SkipAll
		}
		return nil
	})
	if err != nil {
		return m.Departure().refuse(InsideProtected, "its content could not be checked: "+err.Error(), "copy it instead")
	}
	return refusal
}

// CheckLink returns nil if the hard link is allowed. A second name for a file can
// change it, so both names must be free to change. Git and libgit2 put new
// objects in place with a link inside the git directory.
func (p *Policy) CheckLink(m Move) *Refusal {
	source := Change{Op: Overwrite, Path: m.From, Program: m.Program, Lent: m.Lent}
	if refusal := cmp.Or(p.Check(source), p.checkUnhiding("link", m)); refusal != nil {
		refusal.Act = "link"
		return refusal
	}
	from, fromSealed := p.Near(m.From).Seals(m.From)
	to, toSealed := p.Near(m.To).Seals(m.To)
	if from != to && (fromSealed || !p.isGit(source)) || toSealed && to.Kind != protected.Git {
		refusal := source.refuse(InsideProtected, "a hard link would carry it across the edge of a protected path", "copy it instead")
		refusal.Act = "link"
		return refusal
	}
	return p.Check(m.arrival())
}

func isObject(name string) bool {
	return strings.Contains("/"+name, "/objects/") && !strings.Contains(name, "objects/info/") && !strings.Contains(name, "refs/")
}
