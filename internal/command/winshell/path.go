package winshell

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/guardrun/guardrun/internal/command/shell"
)

// path makes an operand absolute, with slashes. As on Windows, ".." is a matter
// of text, and dots and spaces at the end of a name do not count.
func (s *session) path(word shell.Word) shell.Word {
	if word.Vague() || !s.spend(itemWork+len(s.Dir)+len(word.Value)) {
		return word
	}
	text := strings.ReplaceAll(word.Value, `\`, "/")
	if len(text) > len("//?/C") && (text[:4] == "//?/" || text[:4] == "//./") && text[5] == ':' {
		text = text[4:]
	}
	// C:name lies in the current folder of that drive.
	if drive := driveOf(text); drive != "" && drive == driveOf(s.Dir) && !strings.HasPrefix(text[len(drive):], "/") {
		text = text[len(drive):]
	}
	names := strings.Split(text, "/")
	for i, name := range names {
		if name != ".." {
			names[i] = strings.TrimRight(name, ". ")
		}
		if names[i] == "" && name != "" {
			names[i] = "."
		}
	}
	if text = shell.Abs(s.Dir, strings.Join(names, "/")); text == "" {
		return shell.Word{Value: word.Value, Unknown: true}
	}
	return word.With(filepath.ToSlash(filepath.Clean(text)))
}

func driveOf(path string) string {
	if len(path) < 2 || path[1] != ':' || path[0] > unicode.MaxASCII {
		return ""
	}
	return strings.ToUpper(path[:2])
}

// files returns the paths that the operands stand for. Wildcards ignore letter
// case, and also match names that start with a dot.
func (s *session) files(operands []shell.Word) []shell.Word {
	var list []shell.Word
	for _, operand := range operands {
		if operand.Value == "" {
			continue
		}
		if operand = s.path(operand); operand.Unknown || !strings.ContainsAny(operand.Value, "*?") {
			list = append(list, operand)
		} else {
			list = append(list, s.matches(operand.Value)...)
		}
	}
	return list
}

// maxMatches is how many of a folder's entries a wildcard is tried on.
const maxMatches = 10_000

func (s *session) matches(pattern string) []shell.Word {
	if s.err != nil {
		return nil
	}
	dir, name := path.Split(pattern)
	entries, _ := os.ReadDir(dir)
	entries = entries[:min(len(entries), maxMatches)]
	s.spend(itemWork * len(entries))
	all := strings.Trim(name, "*") == "" || name == "*.*"
	glob := strings.ReplaceAll(strings.ToLower(name), "[", `\[`)
	var list []shell.Word
	for _, entry := range entries {
		if ok, _ := path.Match(glob, strings.ToLower(entry.Name())); ok || all {
			list = append(list, shell.Word{Value: dir + entry.Name(), All: all})
		}
	}
	if len(list) == 0 {
		return []shell.Word{{Value: pattern, Unknown: true, Sample: true}}
	}
	return list
}

// contents replaces each operand that names a folder with what it holds.
func (s *session) contents(operands []shell.Word) []shell.Word {
	var list []shell.Word
	for _, operand := range operands {
		if operand.Value != "" && isDir(s.path(operand).Value) {
			operand = operand.With(operand.Value + "/*")
		}
		list = append(list, operand)
	}
	return list
}

// some stands for an unknown choice among the operands, or among what they hold.
func (s *session) some(operands []shell.Word) []shell.Word {
	var list []shell.Word
	for _, operand := range s.contents(operands) {
		operand = s.path(operand)
		list = append(list, shell.Word{Value: operand.Value, Unknown: true, Sample: !operand.Vague()})
	}
	return list
}
