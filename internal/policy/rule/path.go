package rule

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/git/glob"
)

// Access is what is done to a path.
type Access uint8

// The accesses. Write also stands for creating, moving and deleting.
const (
	Read  = Access(reads)
	Write = Access(writes)
)

// Base holds the resolved folders that patterns start from. Without a project,
// relative patterns start from Home.
type Base struct {
	Project, Home string
}

// foldsCase is set where filesystems usually ignore letter case.
const foldsCase = runtime.GOOS == "darwin" || runtime.GOOS == "windows"

// An anchor is where a path pattern starts.
type anchor uint8

const (
	atAnyDepth      anchor = iota // "name", anywhere in the project
	atProject                     // "./name", "dir/name"
	atHome                        // "~/name"
	atRoot                        // "//name"
	atProjectOrRoot               // "/name": the first to gitignore, the second to everyone else
)

type pathPattern struct {
	anchor  anchor
	up      int // leading ".." components
	glob    glob.Pattern
	needle  string // text that every match holds
	dirOnly bool
}

func parsePath(pattern string) (p pathPattern, err error) {
	pattern = strings.TrimLeft(pattern, " ")
	for strings.HasSuffix(pattern, " ") && !endsInEscape(pattern[:len(pattern)-1]) {
		pattern = pattern[:len(pattern)-1]
	}
	switch {
	case pattern == "~" || strings.HasPrefix(pattern, "~/"):
		p.anchor, pattern = atHome, pattern[1:]
	case strings.HasPrefix(pattern, "~"), strings.HasPrefix(pattern, "$HOME"), strings.HasPrefix(pattern, "${"):
		return p, errors.New("only ~/ is expanded; start a name of that spelling with ./")
	case strings.HasPrefix(pattern, "!"):
		return p, errors.New(`a pattern cannot be negated; write \! for the character`)
	case strings.HasPrefix(pattern, "//") || filepath.IsAbs(pattern) && pattern[0] != '/':
		p.anchor = atRoot
	case strings.HasPrefix(pattern, "/"):
		p.anchor = atProjectOrRoot
	case pattern == "." || pattern == ".." || strings.Contains(strings.TrimRight(pattern, "/"), "/") || pattern == "./" || pattern == "../":
		p.anchor = atProject
	}
	p.dirOnly = strings.HasSuffix(pattern, "/")
	if pattern = strings.TrimPrefix(strings.Trim(pattern, "/"), "./"); pattern != "" {
		pattern = path.Clean(pattern)
	}
	for pattern == ".." || strings.HasPrefix(pattern, "../") {
		p.up, pattern = p.up+1, strings.TrimPrefix(pattern[2:], "/")
	}
	if pattern != "." {
		p.glob, err = compileGlob(pattern, p.anchor == atAnyDepth)
		p.needle = longestLiteral(p.glob.Text)
	}
	return p, err
}

// longestLiteral returns a run of plain text in one component of a glob.
func longestLiteral(glob string) (longest string) {
	if i := strings.IndexAny(glob, `\[`); i >= 0 {
		glob = glob[:i]
	}
	for run := range strings.FieldsFuncSeq(glob, func(c rune) bool { return c == '*' || c == '?' || c == '/' }) {
		if len(run) > len(longest) {
			longest = run
		}
	}
	return longest
}

// compileGlob resolves a rule's escapes, and refuses what would silently match
// something else than its author meant.
func compileGlob(text string, anyDepth bool) (glob.Pattern, error) {
	if !strings.ContainsAny(text, `\{`) {
		return glob.Compile(text, anyDepth)
	}
	var out []byte
	for i := 0; i < len(text); i++ {
		rest := text[i:]
		switch b, isHex := hexEscape(rest); {
		case isHex:
			out, i = append(out, '\\', b), i+hexEscapeSize-1
		case rest[0] == '\\' && len(rest) > 1 && !notInToolName(rune(rest[1])) && rest[1] != '*':
			return glob.Pattern{}, errors.New(`write / between folders, or \\ for a backslash`)
		case rest[0] == '\\' && len(rest) > 1:
			out, i = append(out, rest[:2]...), i+1
		case rest[0] == '{' && strings.Contains(rest, ","):
			return glob.Pattern{}, errors.New(`braces are not expanded; write one rule for each name, or \{ for the character`)
		default:
			out = append(out, rest[0])
		}
	}
	return glob.Compile(string(out), anyDepth)
}

// starts returns the folders that the pattern starts from; "" stands for none.
func (p pathPattern) starts(base Base) [2]string {
	project := cmp.Or(base.Project, base.Home)
	dirs := [...][2]string{
		atAnyDepth: {project}, atProject: {project}, atHome: {base.Home}, atRoot: {"/"}, atProjectOrRoot: {"/", project},
	}[p.anchor]
	for i := 0; i < p.up && dirs[0] != ""; i++ {
		dirs = [2]string{filepath.Dir(dirs[0])}
	}
	return dirs
}

// below returns the part of file under dir, with slashes.
func below(file, dir string) (string, bool) {
	switch {
	case dir == "/":
		return strings.TrimLeft(filepath.ToSlash(file), "/"), true
	case paths.Within(file, dir) || foldsCase && paths.WithinFold(file, dir):
		return filepath.ToSlash(paths.Below(file, dir)), true
	}
	return "", false
}

// MatchPath reports whether the rule covers an access to a clean absolute path.
// A pattern that matches a folder covers all that is in it.
func (r Rule) MatchPath(access Access, path string, isDir bool, base Base) bool {
	if r.subject&subject(access) == 0 {
		return false
	}
	if r.pattern == "" {
		return true
	}
	for _, dir := range r.path.starts(base) {
		if rest, ok := below(path, dir); ok && r.path.match(rest, isDir) {
			return true
		}
	}
	return false
}

// match reports whether the glob matches leading components of file.
func (p pathPattern) match(file string, isDir bool) bool {
	if foldsCase {
		p.glob.Text, file = strings.ToLower(p.glob.Text), strings.ToLower(file)
	} else if !strings.Contains(file, p.needle) {
		return false
	}
	return p.glob.MatchParent(file, isDir || !p.dirOnly)
}

// PathRoot returns the path at or below which all the rule's matches lie. ok is
// false if the rule covers no access of that kind.
func (r Rule) PathRoot(access Access, base Base) (dir string, ok bool) {
	if r.subject&subject(access) == 0 {
		return "", false
	}
	if r.pattern == "" {
		return "/", true
	}
	fixed := r.path.glob.Text
	if r.path.glob.AnyDepth {
		fixed = ""
	} else if i := strings.IndexAny(fixed, `*?[\`); i >= 0 {
		fixed, _ = path.Split(fixed[:i])
	}
	for _, start := range r.path.starts(base) {
		if start == "" {
			continue
		}
		root := filepath.Join(start, fixed)
		if filepath.IsAbs(fixed) { // it starts with a drive
			root = filepath.Clean(fixed)
		}
		for dir = cmp.Or(dir, root); !paths.Within(root, dir) && dir != filepath.Dir(dir); {
			dir = filepath.Dir(dir)
		}
	}
	return dir, dir != ""
}

// ForPath returns the rule that covers an access to a clean absolute path, and
// to nothing but what lies in it.
func ForPath(access Access, path string, base Base) string {
	tool := "Write("
	if access == Read {
		tool = "Read("
	}
	prefix := "./"
	rest, ok := below(path, base.Project)
	if !ok {
		prefix = "~/"
		if rest, ok = below(path, base.Home); !ok {
			prefix = "//"
			rest, _ = below(path, "/")
		}
	}
	// A slash in the middle anchors a pattern, unless it starts with a sign.
	if prefix == "./" && strings.Contains(rest, "/") && !strings.ContainsAny(rest[:1], "~!$") {
		prefix = ""
	}
	return tool + prefix + escape(rest, `\*?[{ `) + ")"
}
