//go:build unix

package journal

import (
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/patch"
	"github.com/guardrun/guardrun/internal/journal/plan"
)

// Diff writes what the selected entries changed as a patch. It reports whether
// there was an entry.
func (j Journal) Diff(out io.Writer, s Selection, style patch.Style) (found bool, err error) {
	return j.Show(patch.NewWriter(out, style), s)
}

// Show is Diff for any form of output.
func (j Journal) Show(out patch.Sink, s Selection) (found bool, err error) {
	h, err := j.history()
	if err != nil {
		return false, err
	}
	for entries, err := range h.candidates(s) {
		if err != nil {
			return false, err
		}
		choice, err := h.choice(entries, s.Paths, false)
		if err != nil {
			return false, err
		}
		if work := plan.Show(choice); !s.isLatest() || work.Stands {
			return true, j.write(out, work)
		}
	}
	return false, nil
}

// write reads one file at a time. Lines that start with # are for people: git apply passes over them.
func (j Journal) write(out patch.Sink, work *plan.Work) error {
	for _, dir := range slices.Sorted(maps.Keys(work.Repositories)) {
		out.Remark(relative(dir, j.Project) + ": " + strings.Join(work.Repositories[dir], "; "))
	}
	for _, moved := range work.Unlisted {
		out.Remark(relative(moved.From, j.Project) + " was moved to " + relative(moved.To, j.Project) + ", which has changed or gone since: some of its files may be missing here")
	}
	for _, d := range work.Deltas {
		if j.Hides != nil && slices.ContainsFunc(append(d.Before.Paths(), d.After.Paths()...), j.Hides) {
			out.Remark(relative(d.Name(), j.Project) + ": hidden")
			continue
		}
		for _, edit := range work.Edits(d) {
			from, to := file{d.Before.Path, edit[0]}, file{d.After.Path, edit[1]}
			if from.Exists() && to.Exists() && (j.appliesTo(from.path) != j.appliesTo(to.path) || from.isSpecial() != to.isSpecial()) {
				j.writeChange(out, work, from, file{})
				from = file{}
			}
			j.writeChange(out, work, from, to)
		}
	}
	return out.Flush()
}

type file struct {
	path string
	plan.Content
}

func (f file) isSpecial() bool { return f.Exists() && !f.IsRegular() && f.Type() != disk.Symlink }

func (j Journal) writeChange(out patch.Sink, work *plan.Work, from, to file) {
	var sides [2]patch.File
	same, applies := work.Same(from.Content, to.Content), true
	for i, f := range []file{from, to} {
		if !f.Exists() || f.path == "" {
			continue
		}
		name, why := relative(f.path, j.Project), ""
		sides[i] = patch.File{Name: strings.TrimPrefix(name, "/"), Symlink: f.Type() == disk.Symlink, Executable: f.Mode&0o100 != 0, Content: []byte(f.Target)}
		var err error
		switch applies = j.appliesTo(f.path); {
		case f.isSpecial():
			why = "a special file"
		case same, !f.IsRegular():
		case f.Size > plan.MaxText:
			why = "too large to show"
		default:
			if sides[i].Content, err = work.Read(f.Content); err != nil {
				why = []string{"its old content was not kept", "its content after the command is not known"}[i] + ": " + err.Error()
			}
		}
		if why != "" {
			out.Remark(name + ": " + why)
			return
		}
	}
	if applies {
		out.Change(sides[0], sides[1])
	} else {
		out.Aside(sides[0], sides[1])
	}
}

// appliesTo reports whether git apply, run in the project, can change a path.
func (j Journal) appliesTo(path string) bool {
	_, _, isGit := gitfile.Dir(path)
	return paths.Within(path, j.Project) && !isGit
}
