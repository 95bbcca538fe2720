//go:build unix

package journal

import (
	"io"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/patch"
)

// Diff writes what the selected entries changed as a patch. It reports whether
// there was an entry.
func (j Journal) Diff(out io.Writer, s Selection, style patch.Style) (found bool, err error) {
	h, err := j.history()
	if err != nil {
		return false, err
	}
	targets, err := h.pick(s)
	if err != nil || len(targets) == 0 {
		return false, err
	}
	oldest := targets[len(targets)-1]
	v := newVersions([]*past{oldest}, h.after(oldest))
	var deltas []delta
	for _, p := range slices.Backward(targets) {
		tree, err := p.tree()
		if err != nil {
			return false, err
		}
		deltas = compose(deltas, p.deltas(tree, v, h.after(p)))
	}
	deltas = slices.DeleteFunc(deltas, func(d delta) bool {
		return len(s.Paths) > 0 && !withinAny(d.before.path, s.Paths) && !withinAny(d.after.path, s.Paths)
	})
	deltas = j.untangle(deltas)
	slices.SortStableFunc(deltas, func(a, b delta) int { return strings.Compare(a.name(), b.name()) })
	return true, j.write(patch.NewWriter(out, style), deltas)
}

// write puts the remarks first, where git apply passes over them.
func (j Journal) write(out *patch.Writer, deltas []delta) error {
	var shown, aside []delta
	inGit := map[string]map[string]delta{}
	for _, d := range deltas {
		name := relative(d.name(), j.Project)
		dir, inside, isGit := gitfile.Dir(d.name())
		switch why := d.obstacle(); {
		case j.Hides != nil && slices.ContainsFunc([]string{d.before.path, d.after.path, d.before.at, d.after.at}, j.hidden):
			out.Remark(name + ": hidden")
		case isGit && inside != "":
			if inGit[dir] == nil {
				inGit[dir] = map[string]delta{}
			}
			inGit[dir][inside] = d
		case why != "":
			out.Remark(name + ": " + why)
		case !j.appliesTo(d.name()):
			aside = append(aside, d)
		default:
			shown = append(shown, d)
		}
	}
	j.remarkOnGit(out, inGit)
	for _, d := range slices.Concat(aside, shown) {
		before, err := j.patchFile(d.before, d.sameContent)
		if err != nil {
			return err
		}
		after, err := j.patchFile(d.after, d.sameContent)
		if err != nil {
			return err
		}
		if j.appliesTo(d.name()) {
			out.Change(before, after)
		} else {
			out.Aside(before, after)
		}
	}
	return out.Flush()
}

// appliesTo reports whether git apply, run in the project, can change a path.
func (j Journal) appliesTo(path string) bool {
	_, _, isGit := gitfile.Dir(path)
	return paths.Within(path, j.Project) && !isGit
}

// hidden lets the copies pass, which are judged by the paths that they stand for.
func (j Journal) hidden(path string) bool {
	return path != "" && !withinAny(path, []string{j.Store.Dir}) && j.Hides(path)
}

const maxShown = 16 << 20

// obstacle returns why a patch cannot show the change, or "".
func (d delta) obstacle() string {
	for _, s := range []side{d.before, d.after} {
		switch {
		case s.path == "", s.Type() == disk.Symlink:
		case s.special():
			return "a special file"
		case d.sameContent:
		case s.Size > maxShown:
			return "too large to show"
		case s.at == "" && s == d.before:
			return "its old content was not kept"
		case s.at == "":
			return "it has been changed since, so its content after the command is not known"
		}
	}
	return ""
}

func (j Journal) patchFile(s side, withoutContent bool) (file patch.File, err error) {
	if s.path == "" {
		return file, nil
	}
	file = patch.File{Name: strings.TrimPrefix(relative(s.path, j.Project), "/"), Symlink: s.Type() == disk.Symlink, Executable: s.Mode&0o100 != 0}
	if file.Content = []byte(s.Target); s.IsRegular() && !withoutContent {
		file.Content, err = content(s.at)
	}
	return file, err
}

// content reads a file without following a symlink to it.
func content(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	var cursor disk.Cursor
	defer cursor.Close()
	name, err := cursor.Name(path)
	if err != nil {
		return nil, err
	}
	file, err := name.OpenAsOwner(unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, maxShown))
}
