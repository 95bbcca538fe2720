package gitplan

import "slices"

// settleFolders decides on folders and ordinary files, and with them on whether a
// repository or a worktree that the work made goes. It stays whole if it holds
// anything of someone else's.
func (p *planner) settleFolders(work []Entry, first map[string]Row) {
	made := func(checkout string) bool {
		head, known := first[checkout+"HEAD"]
		return known && !head.Before.Exists && p.onDisk(checkout+"HEAD").Exists
	}
	if made("") && p.isEmpty() {
		clear(p.planned)
		p.walk(".", func(path string, folder bool) {
			if _, known := first[path]; kindOf(path) != ordinary && (!folder || !known) {
				p.remove(path)
			}
		})
		p.Ordinary = keys(work, func(row Row) bool { return isFolder(row) || kindOf(row.Path) == ordinary })
		return
	}
	if made("") {
		clear(p.planned)
		p.Refs, p.Left = nil, slices.DeleteFunc(p.Left, func(left Problem) bool { return left.What == "HEAD" })
		p.leave("the repository", "someone else has worked in it")
		return
	}
	for path, row := range first {
		if kind := kindOf(path); isFolder(row) && kind != object && kind != cache && kind != ordinary && p.folderGoesBack(row) {
			p.restore(row)
		}
	}
	p.Ordinary = keys(work, func(row Row) bool {
		checkout, _ := split(row.Path + "/")
		stays := made(checkout) && p.file(checkout+"HEAD").Exists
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
