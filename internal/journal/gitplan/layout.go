package gitplan

import (
	"path"
	"slices"
	"strings"
)

// Find returns the innermost git directory that file is or lies in. Like git, it
// knows one by its HEAD, objects and refs, whatever its name. So the folder of a
// linked worktree belongs to the repository around it, and a submodule's does not.
func Find(file string, exists func(string) bool) (dir string, ok bool) {
	for dir = file; dir != path.Dir(dir); dir = path.Dir(dir) {
		if exists(dir+"/HEAD") && exists(dir+"/objects") && exists(dir+"/refs") {
			return dir, true
		}
	}
	return "", false
}

// A kind says how a path in a git directory is undone.
type kind int

const (
	ordinary     kind = iota
	object            // comes back if it is missing, and never goes
	cache             // describes the objects that are there, so it stays as it is
	housekeeping      // goes back if nobody has changed it since
	looseRef
	packedRefs
	reflog
	reftable
	index
	operation // the state of a merge, a rebase or the like; it follows HEAD
)

// split returns the checkout that a path belongs to, and the path within it. The
// checkout is "" for the main one and for what all share, or "worktrees/NAME/".
func split(file string) (checkout, inside string) {
	if parts := strings.SplitN(file, "/", 3); len(parts) == 3 && parts[0] == "worktrees" {
		return "worktrees/" + parts[1] + "/", parts[2]
	}
	return "", file
}

func kindOf(file string) kind {
	checkout, file := split(file)
	top, rest, _ := strings.Cut(file, "/")
	among := func(names ...string) bool { return slices.Contains(names, top) }
	switch {
	case top == "objects" && (strings.HasPrefix(rest, "info/commit-graph") || rest == "info/packs" || strings.HasPrefix(rest, "pack/multi-pack-index")):
		return cache
	case among("objects", "lfs"), strings.HasPrefix(top, "sharedindex."):
		return object
	case strings.HasSuffix(file, ".lock"), file == "info/refs", strings.HasPrefix(top, "fsmonitor--daemon"),
		among("FETCH_HEAD", "COMMIT_EDITMSG", "TAG_EDITMSG", "ORIG_HEAD", "AUTO_MERGE", "gc.log", "gc.pid", "rr-cache", "shallow"):
		return housekeeping
	case among("HEAD", "refs"):
		return looseRef
	case file == "packed-refs":
		return packedRefs
	case top == "logs":
		return reflog
	case top == "reftable":
		return reftable
	case file == "index":
		return index
	case strings.HasSuffix(top, "_HEAD"), strings.HasPrefix(top, "MERGE_"), strings.HasPrefix(top, "BISECT_"),
		among("SQUASH_MSG", "rebase-merge", "rebase-apply", "sequencer"),
		checkout != "" && among("commondir", "gitdir"):
		return operation
	}
	return ordinary
}

func (k kind) holdsRefs() bool {
	return k == looseRef || k == packedRefs || k == reflog || k == reftable
}
