package shell

import (
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Past these bounds a pattern is unknown.
const (
	maxListed  = 150_000 // folder entries for all the patterns of a line
	folderCost = 10      // what opening a folder counts for
)

func hasMeta(pattern string) bool {
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '*' || c == '?' || c == '[' && strings.Contains(pattern[i:], "]"):
			return true
		}
	}
	return false
}

// glob returns the names that match a pattern, or else its text.
func (r *reader) glob(s *state, pattern, text string) []Word {
	if !hasMeta(pattern) {
		return Words(text)
	}
	parts := strings.Split(pattern, "/")
	last := len(parts) - 1
	all := parts[last] != "" && strings.Trim(parts[last], "*") == "" || parts[last] == "?*"
	names, ok := r.walk(s, parts)
	switch {
	case !ok || !r.afford(len(names)*wordCost):
		sample := !slices.ContainsFunc(parts[:last], hasMeta)
		return []Word{{Value: text, Unknown: true, Sample: sample, All: all && sample}}
	case len(names) == 0 && s.options&nullglob == 0:
		return []Word{{Value: text, All: all}}
	}
	slices.Sort(names)
	words := Words(names...)
	for i := range words {
		words[i].All = all
	}
	return words
}

func (r *reader) walk(s *state, parts []string) (names []string, ok bool) {
	names = []string{""}
	for i, part := range parts {
		slash := "/"
		if i == len(parts)-1 {
			slash = ""
		}
		if !hasMeta(part) {
			for j := range names {
				names[j] += unescape(part, `*?[]\!^-`) + slash
			}
			if r.listed += len(names); r.listed > maxListed {
				return nil, false
			}
			continue
		}
		deep := part == "**" && (s.options&globstar != 0 || r.shell == "zsh")
		var found []string
		if deep && slash != "" {
			found = slices.Clone(names)
		}
		for j := 0; j < len(names); j++ {
			entries, ok := r.entries(Abs(s.dir, names[j]))
			if !ok || len(found) > maxFields {
				return nil, false
			}
			for _, entry := range entries {
				if entry.Name()[0] == '.' && part[0] != '.' && s.options&dotglob == 0 {
					continue
				}
				matched := r.match(part, entry.Name())
				if matched == maybe {
					return nil, false
				}
				if matched == yes && (slash == "" || entry.IsDir() || !deep && entry.Type()&fs.ModeSymlink != 0) {
					found = append(found, names[j]+entry.Name()+slash)
				}
				if deep && entry.IsDir() {
					names = append(names, names[j]+entry.Name()+"/")
				}
			}
		}
		names = found
	}
	if !hasMeta(parts[len(parts)-1]) {
		names = slices.DeleteFunc(names, func(name string) bool {
			_, err := os.Lstat(Abs(s.dir, name))
			return err != nil || name == ""
		})
	}
	return names, len(names) <= maxFields
}

// entries lists a folder. One that cannot be read is empty, as it is for bash.
func (r *reader) entries(dir string) ([]fs.DirEntry, bool) {
	if r.listed += folderCost; dir == "" || r.listed > maxListed {
		return nil, false
	}
	// The trailing dot keeps a FIFO from being opened.
	file, err := os.Open(dir + "/.")
	if err != nil {
		return nil, true
	}
	defer func() { _ = file.Close() }()
	entries, _ := file.ReadDir(maxListed - r.listed + 1)
	r.listed += len(entries)
	return entries, r.listed <= maxListed
}
