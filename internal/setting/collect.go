package setting

import (
	"slices"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/state/trust"
)

// Stored is what the files say. Of two single values, the later one counts.
type Stored struct {
	Files   []Value // user, allowed, project and local, with those that wait for trust
	Session []Value
	Trusted bool
}

// Collect reads every file that bears on a place. With assumeTrust, a project
// that is not trusted counts as if trust.Grant had just been called.
func Collect(p Place, assumeTrust bool) (Stored, error) {
	var s Stored
	var err error
	if s.Files, err = p.read(User, UserFile()); err != nil {
		return Stored{}, err
	}
	allowed, err := p.read(Allowed, p.File(Allowed))
	if err != nil {
		return Stored{}, hint.Wrap(err, "correct or remove that file; it holds only what guardrun allow has added")
	}
	s.Files = append(s.Files, allowed...)
	for _, path := range []string{p.modeFile(), p.File(Session)} {
		values, err := p.read(Session, path)
		if err != nil {
			return Stored{}, hint.Wrap(err, "remove that file; it holds only this session's mode or approvals")
		}
		s.Session = append(s.Session, values...)
	}
	s.Trusted = assumeTrust
	if p.Project == "" {
		return s, nil
	}
	record, err := trust.Find(p.Project, p.Repository)
	if err != nil {
		return Stored{}, err
	}
	texts, err := trust.Read(p.Project)
	if err != nil {
		return Stored{}, err
	}
	if record == nil && assumeTrust {
		record = &trust.Record{Dir: p.Project, Texts: texts}
	}
	s.Trusted = record != nil
	for _, file := range trust.Files() {
		if s.Files, err = p.admit(s.Files, file, texts[file], record); err != nil {
			return Stored{}, err
		}
	}
	return s, nil
}

// read returns the values of a file that no command can write.
func (p Place) read(scope Scope, path string) ([]Value, error) {
	if path == "" {
		return nil, nil
	}
	content, err := trust.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return p.values(scope, path, content, p.Project)
}

func (p Place) values(scope Scope, path, content, trustedDir string) ([]Value, error) {
	values, err := parse(scope, path, content)
	if err != nil {
		return nil, err
	}
	return anchor(values, p.Project, trustedDir)
}

// pinned returns the values that a record holds for a file.
func (p Place) pinned(file trust.File, record *trust.Record) ([]Value, error) {
	if record == nil {
		return nil, nil
	}
	return p.values(scopeOf(file), file.Path(record.Dir), record.Texts[file], record.Dir)
}

// admit appends the values of a project's file to those below it: the pinned
// ones with the trust they were given, then the file's other values with none.
func (p Place) admit(below []Value, file trust.File, content string, record *trust.Record) ([]Value, error) {
	given := Trust
	if record != nil && record.Explicit {
		given = Explicit
	}
	if record != nil && record.Texts[file] == content {
		values, err := p.values(scopeOf(file), file.Path(p.Project), content, record.Dir)
		return appendJudged(below, values, given), err
	}
	current, err := p.values(scopeOf(file), file.Path(p.Project), content, p.Project)
	if err != nil {
		return nil, err
	}
	// Implicit trust can pin a broken file. That was never in force, and must
	// not outlast its correction.
	pinned, err := p.pinned(file, record)
	if err != nil && given == Explicit {
		return nil, err
	}
	inFile := index(current)
	for i, v := range pinned {
		if same, ok := inFile[v.identity()]; ok {
			pinned[i].Origin, pinned[i].Line = same.Origin, same.Line
		} else {
			pinned[i].Pinned = true
		}
	}
	added := without(current, pinned)
	return appendJudged(appendJudged(below, pinned, given), added, Nothing), nil
}

func appendJudged(below, values []Value, given Need) []Value {
	if len(below) == 0 {
		below = values[:0] // saves a copy
	}
	below = slices.Grow(below, len(values))
	for _, v := range values {
		if need := v.need(below); need > given {
			v.Waits = need
		}
		below = append(below, v)
	}
	return below
}

// need returns the trust that a project's value needs on top of those below.
func (v Value) need(below []Value) Need {
	switch {
	case slices.Contains(v.Key.exempt, v.Text):
		return Trust
	case v.Key.need != widerOnly:
		return v.Key.need
	}
	inForce := v.Key.Default
	for _, other := range below {
		if other.Key == v.Key && other.Waits == Nothing {
			inForce = other.Text
		}
	}
	if slices.Index(v.Key.Choices, v.Text) > slices.Index(v.Key.Choices, inForce) {
		return Explicit
	}
	return Nothing
}

// identity is what makes two values of a file the same.
type identity struct {
	key         *Key
	text, grant string
}

func (v Value) identity() identity { return identity{v.Key, v.Text, v.grant} }

func index(values []Value) map[identity]Value {
	found := make(map[identity]Value, len(values))
	for _, v := range values {
		found[v.identity()] = v
	}
	return found
}

func without(values, others []Value) []Value {
	known := index(others)
	return slices.DeleteFunc(slices.Clone(values), func(v Value) bool {
		_, ok := known[v.identity()]
		return ok
	})
}
