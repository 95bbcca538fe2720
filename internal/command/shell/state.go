package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// A state is what a shell knows at one point. It is never changed, so the
// branches of a line can share it.
type state struct {
	dir     string // as $PWD has it; "" if unknown
	names   *binding
	args    []Word // $0, $1 and so on; nil if unknown
	options option
	// steering names the variables that were set and may change what runs.
	steering []string
	// generation counts the shells above this one, whose names it sees only if
	// they were exported.
	generation int
	// hazy is set once code that was not read may have set variables.
	hazy bool
}

type option uint8

const (
	errexit option = 1 << iota
	noglob
	dotglob
	nullglob
	globstar
	allexport
)

// A variable is also a function, under its name followed by "()".
type variable struct {
	values     []Word // nil if unset; several for an array
	function   *function
	exported   bool
	generation int
}

func (v variable) equal(other variable) bool {
	return v.function == other.function && v.exported == other.exported && slices.Equal(v.values, other.values)
}

type function struct {
	body    *syntax.Stmt
	src     *source
	defined *state
	called  bool
}

// A binding is a node of an immutable search tree. Ordering by hash keeps it
// shallow.
type binding struct {
	variable
	name        string
	hash        uint32
	left, right *binding
}

func hashOf(name string) uint32 {
	hash := uint32(2166136261)
	for i := range len(name) {
		hash = (hash ^ uint32(name[i])) * 16777619
	}
	return hash * 2654435761
}

func (b *binding) find(name string) *binding {
	hash := hashOf(name)
	for b != nil && b.name != name {
		if hash < b.hash {
			b = b.left
		} else {
			b = b.right
		}
	}
	return b
}

func (b *binding) with(name string, hash uint32, v variable) *binding {
	if b == nil {
		return &binding{variable: v, name: name, hash: hash}
	}
	node := *b
	switch {
	case name == b.name:
		node.variable = v
	case hash < b.hash:
		node.left = b.left.with(name, hash, v)
	default:
		node.right = b.right.with(name, hash, v)
	}
	return &node
}

// differences appends the names in b that other lacks or binds otherwise.
func (b *binding) differences(other *binding, names []string) []string {
	if b == nil {
		return names
	}
	twin := other.find(b.name)
	if twin == b {
		return names
	}
	if twin == nil || !twin.equal(b.variable) {
		names = append(names, b.name)
	}
	return b.right.differences(other, b.left.differences(other, names))
}

// own returns a name that the text itself has bound.
func (s *state) own(name string) (variable, bool) {
	if b := s.names.find(name); b != nil && (b.exported || b.generation == s.generation) {
		return b.variable, true
	}
	return variable{}, false
}

func (s *state) bind(name string, v variable) *state {
	next := *s
	v.generation = s.generation
	next.names = s.names.with(name, hashOf(name), v)
	if Listed(steeringVariables, name) && !slices.Contains(s.steering, name) && len(s.steering) < MaxDepth {
		next.steering = append(slices.Clip(s.steering), name)
	}
	return &next
}

func (s *state) in(dir string) *state {
	next := *s
	next.dir = dir
	return &next
}

func (s *state) withArgs(args []Word) *state {
	next := *s
	next.args = args
	return &next
}

func (s *state) obscured() *state {
	next := *s
	next.hazy = true
	return &next
}

func (s *state) equal(other *state) bool {
	return s == other || s.dir == other.dir && s.options == other.options && s.hazy == other.hazy &&
		slices.Equal(s.args, other.args) &&
		len(s.names.differences(other.names, nil)) == 0 && len(other.names.differences(s.names, nil)) == 0
}

// merge returns a state in which all that differs between the states is unknown.
func merge(states []*state) *state {
	merged := states[0]
	for _, other := range states[1:] {
		next := *merged
		if next.dir != other.dir {
			next.dir = ""
		}
		if !slices.Equal(next.args, other.args) {
			next.args = nil
		}
		next.options = (next.options|other.options)&^(errexit|noglob) | next.options&other.options
		next.hazy = next.hazy || other.hazy
		merged = &next
		for _, name := range other.names.differences(next.names, next.names.differences(other.names, nil)) {
			a, _ := merged.own(name)
			b, _ := other.own(name)
			merged = merged.bind(name, variable{values: unknown(name), exported: a.exported || b.exported})
		}
	}
	return merged
}

func unknown(name string) []Word { return []Word{{Value: "$" + name, Unknown: true}} }

// number stands for digits that are known only at run time.
func number() []Word { return []Word{{Value: "7", Unknown: true, Sample: true}} }
