package gitplan

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/git/gitfile"
)

// A staging is the index of one checkout while the work is taken back. For as
// long as nobody else has staged anything, it is one of the kept files.
type staging struct {
	*view
	path     string
	diverged bool                // it differs from what the next row left, whatever that row says
	merged   *gitfile.Index      // if it is none of the files
	owed     map[string][]string // what paths would have, had the checkout not moved on
	err      error               // why a row could not be compared

	changedBy map[string][]int // for each owed path, the keys of the rows that changed it
	undone    []int            // those of all rows
}

func (p *planner) index(checkout string) *staging {
	if p.indexes[checkout] == nil {
		p.indexes[checkout] = &staging{view: p.view, path: checkout + "index", owed: map[string][]string{}, changedBy: map[string][]int{}}
	}
	return p.indexes[checkout]
}

// isAsLeft reports whether the index means what it did when a row was made.
func (s *staging) isAsLeft(row Row) bool {
	if row.Path == "" || s.merged != nil {
		return false
	} else if row.Intact && !s.diverged {
		return true
	}
	now, errNow := s.read(s.path)
	left, errLeft := row.After.content()
	sumNow, ok := gitfile.IndexSum(now)
	sumLeft, _ := gitfile.IndexSum(left)
	return errNow == nil && errLeft == nil && ok && bytes.Equal(sumNow, sumLeft)
}

// hasOthersWork reports whether the index may hold anything but what a row left.
// The zero Row left nothing.
func (s *staging) hasOthersWork(row Row) bool {
	if s.isAsLeft(row) || s.merged == nil && !s.file(s.path).Exists {
		return false
	}
	left, errLeft := parseIndex(row.After)
	now, errNow := s.current()
	return errLeft != nil || errNow != nil || !maps.EqualFunc(now.Paths, left.Paths, slices.Equal)
}

func parseIndex(file File) (gitfile.Index, error) {
	content, err := file.content()
	if err != nil || !file.Exists {
		return gitfile.Index{Paths: map[string][]string{}}, err
	}
	return gitfile.ParseIndex(content)
}

func (s *staging) current() (gitfile.Index, error) {
	if s.merged != nil {
		return *s.merged, nil
	}
	return parseIndex(s.file(s.path))
}

// undo takes back what a command staged, path by path. A path that someone
// has staged again since is theirs. If the checkout has moved on, the index
// belongs to its new commit: to change it would stage a change for the next one.
func (s *staging) undo(row Row, moved bool) {
	if s.undone = append(s.undone, row.Key); !moved && len(s.owed) == 0 && s.isAsLeft(row) {
		s.restore(row)
		s.diverged = false
		return
	}
	s.diverged = true
	before, errBefore := parseIndex(row.Before)
	after, errAfter := parseIndex(row.After)
	now, errNow := s.current()
	if err := cmp.Or(errBefore, errAfter, errNow); err != nil {
		s.err = err
		return
	}
	both := maps.Clone(before.Paths)
	maps.Copy(both, after.Paths)
	var paths []string
	for path := range both {
		entries, owed := s.owed[path]
		if !owed {
			entries = now.Paths[path]
		}
		if slices.Equal(before.Paths[path], after.Paths[path]) || !slices.Equal(entries, after.Paths[path]) {
			continue
		}
		switch delete(s.owed, path); {
		case slices.Equal(now.Paths[path], before.Paths[path]):
			delete(s.changedBy, path)
		case moved || owed:
			s.owed[path], s.changedBy[path] = before.Paths[path], append(s.changedBy[path], row.Key)
		default:
			paths = append(paths, path)
		}
	}
	if len(paths) > 0 {
		now.IDSize, now.Sparse = max(now.IDSize, before.IDSize), now.Sparse || before.Sparse
		s.merged = &now
		takeOver(now, before, paths)
	}
}

// takeOver gives paths the entries that they have in from. A file does not come
// back where the index now has a folder, or the reverse.
func takeOver(index, from gitfile.Index, paths []string) {
	for _, path := range paths {
		delete(index.Paths, path)
	}
	folders := map[string]bool{}
	for path := range index.Paths {
		for _, folder := range above(path) {
			folders[folder] = true
		}
	}
	for _, path := range paths {
		blocked := folders[strings.TrimSuffix(path, "/")] || slices.ContainsFunc(above(path), func(folder string) bool { return index.Paths[folder] != nil })
		if from.Paths[path] != nil && !blocked {
			index.Paths[path] = from.Paths[path]
		}
	}
}

// finishIndex plans the write, with no entry whose object is gone.
func (p *planner) finishIndex(checkout string, s *staging) {
	for _, keys := range s.changedBy {
		p.Remains = append(p.Remains, keys...)
	}
	switch {
	case len(p.Left) > 0: // a ref that stays says it already
	case s.err != nil:
		p.leave(indexWords(checkout), "it has changed since, and cannot be compared: "+s.err.Error(), s.undone...)
	case len(s.owed) > 0:
		p.leave(indexWords(checkout), "HEAD has moved on, so it stays as it is for "+some(slices.Sorted(maps.Keys(s.owed))))
	}
	if _, restored := s.planned[s.path]; !restored && s.merged == nil {
		return
	}
	if index, err := s.current(); err == nil {
		now, _ := parseIndex(s.onDisk(s.path))
		var lost []string
		for path, entries := range index.Paths {
			if !slices.Equal(entries, now.Paths[path]) && slices.ContainsFunc(index.Objects(path), p.objects.lacks) {
				lost = append(lost, path)
			}
		}
		if slices.Sort(lost); len(lost) > 0 {
			p.leave("what was staged for "+some(lost)+inWorktree(checkout), "it has been pruned since", s.undone...)
			takeOver(index, now, lost)
			s.merged = &index
		}
	}
	if s.merged != nil {
		s.write(s.path, s.merged.Encode())
	}
}
