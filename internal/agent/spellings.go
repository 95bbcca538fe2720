package agent

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/guardrun/guardrun/internal/base/home"
)

// Spellings returns the absolute paths that an agent in dir may take a path
// for. Any of them may expand ~, and drop .. before or after it follows a link.
func Spellings(name Name, dir, path string) []string {
	list := []string{path}
	switch name {
	case Gemini:
		list = geminiSpellings(dir, path)
	case Pi:
		path = strings.TrimPrefix(strings.Map(plainSpace, path), "@")
		list = []string{fromFileURL(path), path} // versions before 1 know no URL
	case Goose:
		list = []string{fromFileURL(path), path}
	case Claude:
		list = append(list, strings.TrimSpace(path))
	case Codex, Opencode, Copilot, Cursor:
	}
	var all []string
	add := func(path string) {
		if !filepath.IsAbs(path) {
			path = dir + string(filepath.Separator) + path
		}
		for _, path := range []string{filepath.Clean(path), path} {
			if !slices.Contains(all, path) {
				all = append(all, path)
			}
		}
	}
	for _, path := range list {
		if path == "~" || strings.HasPrefix(path, "~/") {
			add(home.Dir() + path[1:])
		}
		add(path)
	}
	return all
}

// plainSpace maps the characters that pi takes for a space.
func plainSpace(c rune) rune {
	if unicode.Is(unicode.Zs, c) && c != '\u1680' {
		return ' '
	}
	return c
}

func fromFileURL(path string) string {
	if address, err := url.Parse(path); err == nil && strings.HasPrefix(path, "file://") {
		return address.Path
	}
	return path
}

// geminiSpellings adds what Gemini CLI makes of a path: it drops an @ unless a
// file has that name, and decodes %XX, twice in an edit.
func geminiSpellings(dir, path string) []string {
	list := []string{path}
	if rest, ok := strings.CutPrefix(path, "@"); ok {
		first, _, _ := strings.Cut(rest, "/")
		if _, err := os.Stat(filepath.Join(dir, "@"+first)); err != nil || first == "" {
			list = append(list, strings.TrimLeft(rest, `/\`))
		}
	}
	for range 2 {
		if decoded, err := url.PathUnescape(list[len(list)-1]); err == nil && !strings.ContainsRune(decoded, 0) {
			list = append(list, decoded)
		}
	}
	return list
}

// Complete settles which file an edit of Gemini CLI's means. If a relative path
// names none, Gemini CLI searches all its folders for one that ends so. The call
// that is returned names each such file in dir. If fixed is set it has a full path, and
// the tool must get its Input.
func (c Call) Complete(dir string) (whole Call, fixed bool) {
	input, _ := parseObject([]byte(c.Input))
	if c.Kind != KindFile || c.Uses[0].Tool != "Edit" || filepath.IsAbs(c.Uses[0].Arg) || string(input["old_string"]) == `""` {
		return c, false
	}
	exists := func(dir, path string) bool {
		_, err := os.Stat(filepath.Join(dir, path))
		return dir != "" && err == nil
	}
	path := c.Uses[0].Arg
	if spellings := geminiSpellings(dir, path); strings.HasPrefix(path, "@") && !exists(dir, path) {
		path = spellings[1%len(spellings)]
	}
	if exists(dir, path) {
		return c, false
	}
	found := filesEndingIn(dir, path)
	// In plan mode the path means a plan, and no other would be accepted.
	if fixed = !exists(os.Getenv("GEMINI_PLANS_DIR"), path); fixed {
		if path = filepath.Join(dir, path); len(found) == 1 {
			path = found[0]
		}
		c.Input, c.Uses = c.InputWith("file_path", path), []Use{{"Edit", path}}
	}
	for _, path := range found {
		if use := (Use{"Edit", path}); !slices.Contains(c.Uses, use) {
			c.Uses = append(slices.Clip(c.Uses), use)
		}
	}
	return c, fixed
}

// filesEndingIn looks into the folders nearest to dir, of which Gemini CLI takes 50.
func filesEndingIn(dir, end string) (found []string) {
	const maxFolders = 500
	end = strings.ReplaceAll(end, `\`, "/")
	for i, queue := 0, []string{dir}; i < min(len(queue), maxFolders); i++ {
		entries, _ := os.ReadDir(queue[i])
		for _, entry := range entries {
			switch path := filepath.Join(queue[i], entry.Name()); {
			case entry.Type() == fs.ModeDir && entry.Name() != ".git" && entry.Name() != "node_modules":
				queue = append(queue, path)
			case entry.Type().IsRegular() && entry.Name() == filepath.Base(end) && strings.HasSuffix(filepath.ToSlash(path), end):
				found = append(found, path)
			}
		}
	}
	return found
}
