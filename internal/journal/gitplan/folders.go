package gitplan

import (
	"slices"
	"strings"
)

// removeRepository plans the end of a repository that the work made, with the
// packs and caches that anybody's git has added since.
func (p *planner) removeRepository(work []Entry, first map[string]Row) {
	clear(p.planned)
	p.walk(".", func(path string, folder bool) {
		if _, known := first[path]; kindOf(path) != ordinary && (!folder || !known) {
			p.remove(path)
		}
	})
	p.Ordinary = keys(work, func(row Row) bool { return isFolder(row) || kindOf(row.Path) == ordinary })
}

// keepRepository plans anew for a repository that the work made, and in which
// someone else has worked. The command that made it is not taken back.
func (p *planner) keepRepository(dir string, work []Entry) (Result, error) {
	maker := slices.IndexFunc(work, func(e Entry) bool {
		return slices.ContainsFunc(e.Rows, func(row Row) bool { return row.Path == "HEAD" })
	})
	result, err := Plan(dir, work[maker+1:])
	left := slices.DeleteFunc(p.Left, func(left Problem) bool { return left.What == "HEAD" || slices.Contains(result.Left, left) })
	result.Left = slices.Concat([]Problem{{"the repository", "someone else has worked in it"}}, left, result.Left)
	for _, e := range work[:maker+1] {
		result.Remains = append(result.Remains, e.Rows[0].Key)
	}
	return result, err
}

// settleFolders decides on git's own folders, and on the ordinary files. Those of
// a worktree that the work made stay if its HEAD does.
func (p *planner) settleFolders(work []Entry, first map[string]Row) {
	for path, row := range first {
		if kind := kindOf(path); isFolder(row) && kind != object && kind != cache && kind != ordinary && p.folderGoesBack(row) {
			p.restore(row)
		}
	}
	for _, checkout := range p.checkouts() {
		if row, known := first[checkout+"gitdir"]; known && !row.Before.Exists && p.file(checkout+"HEAD").Exists {
			pointer, _ := row.After.content()
			p.Anchors = append(p.Anchors, strings.TrimSpace(string(pointer)))
		}
	}
	p.Ordinary = keys(work, func(row Row) bool {
		checkout, _ := split(row.Path + "/")
		head, known := first[checkout+"HEAD"]
		stays := known && !head.Before.Exists && p.file(head.Path).Exists
		return kindOf(row.Path) == ordinary && !stays
	})
}

// folderGoesBack decides on one of git's own folders. To git, even an empty
// rebase-merge is a rebase in progress.
func (p *planner) folderGoesBack(row Row) bool {
	now := p.file(row.Path)
	switch {
	case now.isFile():
		return false
	case !row.Before.Exists:
		return len(p.files(row.Path)) == 0
	case now.Exists:
		return row.Intact
	}
	blocked := slices.ContainsFunc(above(row.Path), func(folder string) bool { return p.file(folder).isFile() })
	return !blocked && (kindOf(row.Path) != operation || len(p.files(row.Path)) > 0)
}

// isEmpty reports whether nobody's ref or staged file is left in the repository.
func (p *planner) isEmpty() bool {
	if len(p.Left) > 0 {
		return false
	}
	if p.refs != nil {
		for name, ref := range p.refs.refs {
			if ref.Value != "" && !quiet(name) {
				return false
			}
		}
	}
	staged, err := p.index("").current()
	return err == nil && len(staged.Paths) == 0
}
