package pipeline

import (
	"fmt"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/journal/record"
	"github.com/guardrun/guardrun/internal/journal/store"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/roots"
)

// Store returns the undo store. Without a home its Dir is "".
func (s *Setup) Store() store.Store {
	kept := store.Store{Dir: state.Undo.Path(), MaxSize: s.Settings.UndoMaxSize, MaxCopy: s.Settings.UndoMaxCopy, MaxDays: s.Settings.UndoMaxDays}
	if kept.Dir != "" {
		kept.Dir = paths.Real(kept.Dir)
	}
	return kept
}

// Keeping returns what is kept of a command, given as its text. That is nothing
// if undo is off, and in a nested guardrun, for which the outer one keeps.
func (s *Setup) Keeping(text string) record.Spec {
	if !s.Settings.Undo || s.nested || state.Dir() == "" {
		return record.Spec{}
	}
	spec := record.Spec{Store: s.Store(), Session: s.Session, Command: abridged(text), Project: s.Project.Dir}
	var others []string
	for _, root := range s.Roots.Writable() {
		switch root.Zone {
		case roots.InProject, roots.Git, roots.Added:
			if !filepolicy.Kernel(root.Path) || paths.Within(root.Path, "/dev/shm") {
				spec.Roots = append(spec.Roots, root.Path)
			}
		case roots.Temporary, roots.Cache, roots.Device:
			others = append(others, root.Path)
		case roots.Outside:
		}
	}
	for _, place := range others {
		if spec.Root(place) != "" {
			spec.Except = append(spec.Except, place)
		}
	}
	return spec
}

// abridged returns both ends of a long command, with the mark that the audit trail has for the rest.
func abridged(text string) string {
	const end = 8 << 10
	if len(text) <= 2*end {
		return text
	}
	return fmt.Sprintf("%s…[%d bytes]…%s", strings.ToValidUTF8(text[:end], ""), len(text)-2*end, strings.ToValidUTF8(text[len(text)-end:], ""))
}
