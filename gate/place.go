package gate

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/roots"
)

// A place is where a path leads.
type place struct {
	path    string // resolved
	written string // absolute and clean, with its symlinks
	zone    roots.Zone
}

func (at place) inProject() bool { return at.zone == roots.InProject || at.zone == roots.Git }

// isStream reports whether a path is a descriptor that the command already
// has, or a setting of its own process.
func isStream(path string) bool {
	if rest, ok := strings.CutPrefix(path, "/proc/self/"); ok {
		return !strings.Contains(strings.TrimPrefix(rest, "fd/"), "/") && !shell.Listed("cwd root exe . ..", rest)
	}
	if rest, ok := strings.CutPrefix(path, "/dev/fd/"); ok {
		return strings.Trim(rest, "0123456789") == ""
	}
	return shell.Listed("/dev/null /dev/stdin /dev/stdout /dev/stderr", path) ||
		runtime.GOOS == "windows" && shell.Listed("nul con /dev/tty /dev/zero /dev/urandom", strings.ToLower(path))
}

// locate resolves a path as the program will. It fails for a relative path in
// an unknown folder.
func (j *judge) locate(p program.Path, dir string) (place, bool) {
	value := p.Value
	if rest, ok := strings.CutPrefix(value, "/proc/self/cwd"); ok && (rest == "" || rest[0] == '/') {
		value = "." + rest
	}
	path := shell.Abs(dir, value)
	if path == "" || len(path) > maxPath {
		return place{}, false
	}
	at := place{written: filepath.Clean(path)}
	path = j.throughNewLinks(path, p.Entry)
	if p.Entry {
		at.path = j.resolver.Entry(path)
	} else {
		at.path = j.resolver.Resolve(path).Path
	}
	if at.zone = j.policy.Roots.Zone(at.path); !at.inProject() || p.Access >= program.Work {
		at.path = j.identify(at.path)
		at.zone = j.policy.Roots.Zone(at.path)
	}
	return at, true
}

// foresee notes how a change alters the paths of later commands.
func (j *judge) foresee(p program.Path, at place) {
	if p.Access >= program.Delete {
		delete(j.links, at.path)
	}
	if p.Access == program.Make {
		if j.made == nil {
			j.made = map[string]bool{}
		}
		j.made[at.path] = true
	}
}

// link notes a symlink that the line creates.
func (j *judge) link(p program.Path, target, dir string) {
	if at, ok := j.locate(p, dir); ok {
		if j.links == nil {
			j.links = map[string]string{}
		}
		j.links[at.path] = shell.Abs(filepath.Dir(at.path), target)
	}
}

// throughNewLinks respells a path that passes a symlink which the line creates.
func (j *judge) throughNewLinks(path string, keepLast bool) string {
	for end, hops := 1, 0; end <= len(path) && len(path) <= maxPath && hops < paths.MaxLinks && len(j.links) > 0 && j.afford(); end++ {
		if end < len(path) && !os.IsPathSeparator(path[end]) || end == len(path) && keepLast {
			continue
		}
		if target, ok := j.links[j.resolver.Entry(path[:end])]; ok {
			path, end, hops = target+path[end:], 0, hops+1
		}
	}
	return path
}

// afford counts a step along new symlinks against what one request may take.
func (j *judge) afford() bool {
	j.followed++
	return j.followed < 1<<19
}

// maxPath is more than any system call takes.
const maxPath = 1 << 13

// A namedFolder is a folder that the policy names.
type namedFolder struct {
	path string
	info os.FileInfo
}

func (g *Gate) findNamedFolders() []namedFolder {
	var found []namedFolder
	seen := map[string]bool{}
	add := func(path string) {
		if seen[path] {
			return
		}
		seen[path] = true
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			found = append(found, namedFolder{path, info})
		}
	}
	for _, entry := range g.policy.Protected.Entries {
		add(entry.Path)
	}
	for _, dir := range append([]string{g.base.Project}, g.policy.Roots.Homes...) {
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			add(dir)
		}
	}
	for _, root := range g.policy.Roots.Places {
		if root.Zone == roots.Temporary || root.Zone == roots.Added {
			add(root.Path)
		}
	}
	for _, hidden := range g.policy.Protected.Hidden {
		add(hidden)
		add(filepath.Dir(hidden))
	}
	return found
}

// identify respells a resolved path by the nearest named folder above it, so that a
// bind mount or another letter case leads to the same verdict.
func (j *judge) identify(path string) string {
	for dir := path; dir != j.base.Project && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		info := j.lstat(dir)
		if info == nil || !info.IsDir() {
			continue
		}
		namedFolders := j.namedFolders()
		if slices.ContainsFunc(namedFolders, func(mark namedFolder) bool { return mark.path == dir }) {
			break
		}
		for _, mark := range namedFolders {
			// The second look is for a named folder whose inode has been reused.
			if os.SameFile(info, mark.info) && os.SameFile(info, j.lstat(mark.path)) {
				return filepath.Join(mark.path, paths.Below(path, dir))
			}
		}
	}
	return path
}

// lstat returns nil for a path that does not exist.
func (j *judge) lstat(path string) os.FileInfo {
	info, seen := j.stats[path]
	if !seen {
		if j.stats == nil {
			j.stats = map[string]os.FileInfo{}
		}
		info, _ = os.Lstat(path)
		j.stats[path] = info
	}
	return info
}

func (j *judge) isDir(path string) bool {
	info := j.lstat(path)
	return info != nil && info.IsDir()
}

// blockDevices names disks also where none is attached, and the raw ones of macOS.
const blockDevices = `/dev/sd* /dev/hd* /dev/vd* /dev/xvd* /dev/nvme* /dev/mmcblk* /dev/loop* /dev/md* /dev/dm-* /dev/mapper/*
	/dev/disk* /dev/rdisk*`

func (j *judge) isBlockDevice(path string) bool {
	info := j.lstat(path)
	return shell.Listed(blockDevices, path) || info != nil && info.Mode()&(fs.ModeDevice|fs.ModeCharDevice) == fs.ModeDevice
}

// maxSearched bounds the folder entries that one request looks at.
const maxSearched = 5000

// holdsRepository reports whether a .git is at or not far below a path.
func (j *judge) holdsRepository(path string) bool {
	if slices.Contains(strings.Split(paths.Below(path, j.base.Project), string(filepath.Separator)), ".git") {
		return true
	}
	if !j.isDir(path) {
		return false
	}
	for queue := []string{path}; len(queue) > 0; queue = queue[1:] {
		if j.lstat(filepath.Join(queue[0], ".git")) != nil {
			return true
		}
		if j.searched > maxSearched {
			break
		}
		entries, _ := os.ReadDir(queue[0])
		j.searched += len(entries) + 1
		for _, entry := range entries {
			if entry.IsDir() {
				queue = append(queue, filepath.Join(queue[0], entry.Name()))
			}
		}
	}
	return false
}

// visibleEntries lists what * matches in a folder.
func (j *judge) visibleEntries(dir string) []string {
	names, seen := j.visible[dir]
	if !seen {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.Name()[0] != '.' {
				names = append(names, filepath.Join(dir, entry.Name()))
			}
		}
		if j.visible == nil {
			j.visible = map[string][]string{}
		}
		j.visible[dir] = names
	}
	return names
}
