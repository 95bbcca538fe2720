package judge

import (
	"io/fs"
	"strings"

	"github.com/guardrun/guardrun/internal/paths"
	"github.com/guardrun/guardrun/protected"
)

// Move is a rename or a hard link.
type Move struct {
	From, To string
	Type     fs.FileMode // of the file at From
	Replaces bool        // To exists
	Program  func() string
	// Tree returns the content of the folder at From.
	Tree func() fs.FS
}

func (m Move) departure() Change {
	return Change{Delete, m.From, m.Type.IsDir(), m.Program}
}

func (m Move) arrival() Change {
	c := Change{MakeSpecial, m.To, m.Type.IsDir(), m.Program}
	if m.Type.IsRegular() {
		c.Op = Create
		if m.Replaces {
			c.Op = Replace
		}
	}
	return c
}

// Delicate reports whether the verdict on a move depends on what else is on
// disk, which must then hold still until the move is made.
func (j *Judge) Delicate(m Move) bool {
	_, fromGit := j.inGit(m.From)
	_, intoGit := j.inGit(m.To)
	return fromGit || intoGit || m.Type.IsDir() && (j.nearDenial(m.From) || j.nearDenial(m.To))
}

// Unsteady reports whether the command could swap the source of a move into a
// git directory without the supervisor's knowledge.
func (j *Judge) Unsteady(m Move) bool {
	_, intoGit := j.inGit(m.To)
	return intoGit && j.Direct(m.departure())
}

// Moved is Done for a rename.
func (j *Judge) Moved(m Move) {
	j.Done(m.departure())
	j.Done(Change{Op: Replace, Path: m.To})
}

// Rename returns nil if the rename is allowed. If it commits a git config, as
// CommitsConfig tells, the content is still to be judged.
func (j *Judge) Rename(m Move) *Refusal {
	if refusal := j.Check(m.departure()); refusal != nil {
		return refusal
	}
	arrival := m.arrival()
	if inside, ok := j.inGit(m.To); ok && m.Type.IsRegular() && m.From == m.To+".lock" && partOf(inside) != hook && (!m.Replaces || !isObject(inside)) {
		// The lock protocol replaces a file as git would. What remains to be
		// judged is everything but the rules of the git directory.
		arrival.Op = Touch
		if partOf(inside) == redirect {
			arrival.Op = Create
		}
	}
	if refusal := j.Check(arrival); refusal != nil || !m.Type.IsDir() {
		return refusal
	}
	return j.checkTree(m)
}

// checkTree judges what a folder takes along, where rules go by name.
func (j *Judge) checkTree(m Move) (refusal *Refusal) {
	for _, hidden := range j.policy.Protected.Hidden {
		if paths.WithinFold(hidden, m.From) {
			return m.departure().refuse("it holds a hidden path", "work on the files inside it instead")
		}
	}
	if !j.Delicate(m) {
		return nil
	}
	tree := m.Tree()
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		inner := Move{From: m.From + "/" + name, To: m.To + "/" + name, Type: entry.Type(), Program: m.Program}
		arrival := inner.arrival()
		if entry.IsDir() {
			arrival.Op = MakeDir
		}
		if refusal = j.Check(inner.departure()); refusal == nil && entry.Type().IsRegular() && j.CommitsConfig(inner.To) {
			text, err := fs.ReadFile(tree, name)
			if err != nil {
				return err
			}
			refusal = j.Config(inner.To, "", string(text))
		} else if refusal == nil {
			refusal = j.Check(arrival)
		}
		if refusal != nil {
			return fs.SkipAll
		}
		return nil
	})
	if err != nil {
		return m.departure().refuse("its content could not be checked: "+err.Error(), "copy it instead")
	}
	return refusal
}

// Link returns nil if the hard link is allowed. A second name for a file can
// change it, so both names must be free to change. Git and libgit2 put new
// objects in place with a link inside the git directory.
func (j *Judge) Link(m Move) *Refusal {
	source := Change{Overwrite, m.From, false, m.Program}
	if refusal := j.Check(source); refusal != nil {
		refusal.Act = "link"
		return refusal
	}
	from, fromSealed := j.policy.Protected.Seals(m.From)
	to, toSealed := j.policy.Protected.Seals(m.To)
	if from != to && (fromSealed || !j.isGit(source)) || toSealed && to.Kind != protected.Git {
		refusal := source.refuse("a hard link would carry it across the edge of a protected path", "copy it instead")
		refusal.Act = "link"
		return refusal
	}
	return j.Check(m.arrival())
}

func isObject(inside string) bool {
	return strings.Contains("/"+inside, "/objects/") && !strings.Contains(inside, "objects/info/") && !strings.Contains(inside, "refs/")
}
