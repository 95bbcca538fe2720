package confine

import (
	"cmp"
	"errors"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/sandbox/linux/internal/filter"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// A mark tells a nested guardrun, through the filter, what already holds.
// Other releases may read it, so a bit keeps its meaning.
type mark byte

const (
	markSupervised mark = 1 << iota
	markReadOnly
	markLocal // or off
	markOff
	markRoots // no full access
	markHeld
)

func markOf(p policy.Policy, level vocab.Level) (m mark) {
	for bit, set := range [...]bool{
		level == vocab.LevelSupervised,
		p.Roots.Workspace == vocab.WorkspaceReadOnly,
		p.Network != vocab.NetworkOpen,
		p.Network != vocab.NetworkOpen && p.Network != vocab.NetworkLocal,
		p.Roots.Workspace != vocab.WorkspaceFull,
		p.Held,
	} {
		if set {
			m |= 1 << bit
		}
	}
	return m
}

func enclosing() (mark, bool) {
	m, found := filter.Probe()
	return mark(m), found
}

// Confined reports whether this process already runs in a guardrun sandbox.
func Confined() bool {
	_, found := enclosing()
	return found
}

func (m mark) level() vocab.Level {
	if m&markSupervised != 0 {
		return vocab.LevelSupervised
	}
	return vocab.LevelLandlock
}

// covers fails if p asks for more confinement than the enclosing sandbox has.
// A filter chain has one listener, so no second sandbox can be built inside.
func (m mark) covers(p policy.Policy) error {
	var wanted string
	switch missing := markOf(p, p.Level) &^ m; {
	case missing&markHeld != 0:
		wanted = "a held command"
	case missing&markSupervised != 0:
		wanted = "the supervised level"
	case missing&(markReadOnly|markRoots) != 0:
		wanted = `workspace_mode = "` + string(p.Roots.Workspace) + `"`
	case missing&(markLocal|markOff) != 0:
		wanted = `network = "` + string(cmp.Or(p.Network, vocab.NetworkOff)) + `"`
	default:
		return nil
	}
	return hint.Wrap(errors.New("cannot have "+wanted+" inside a guardrun sandbox that was started without it"),
		"give that setting to the outer guardrun")
}
