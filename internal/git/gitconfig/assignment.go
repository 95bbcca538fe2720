package gitconfig

import "strings"

// NewEntry returns the entry for a key as git config takes it.
func NewEntry(key, value string) Entry {
	section, rest, _ := strings.Cut(key, ".")
	last := strings.LastIndexByte(rest, '.')
	return Entry{Section: strings.ToLower(section), Subsection: rest[:max(last, 0)], Name: strings.ToLower(rest[last+1:]), Value: value}
}

// Assignment returns the entry as key=value.
func (e Entry) Assignment() string { return e.Key() + "=" + e.Value }

// Is reports whether key=value names the entry. A subsection may hold a = itself.
func (e Entry) Is(assignment string) bool {
	key, ok := strings.CutSuffix(assignment, "="+e.Value)
	return ok && NewEntry(key, e.Value) == e
}
