package setting

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/setting/tomlfile"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/internal/state/trust"
)

// Change is one difference between a project's files and what is trusted.
type Change struct {
	Value
	Removed bool
	Loosens bool // only guardrun trust can put it in force
}

// String returns the change as a line that is safe to show.
func (c Change) String() string {
	sign, note := "+", ""
	if c.Removed {
		sign = "-"
	}
	if c.Loosens {
		note = "  (can loosen the guard)"
	}
	return fmt.Sprintf("%s %s: %s%s", sign, filepath.Base(c.Origin), c.Assignment(), note)
}

// Assignment returns the value as key = value, safe to show.
func (v Value) Assignment() string {
	switch {
	case v.Key.Kind == toggle, v.Key.Kind == number:
		return v.Key.Name + " = " + v.Text
	case v.Key.Kind == list && v.Text == "":
		return v.Key.Name + " = []"
	}
	text := v.Key.Name + " = " + tomlfile.Quote(display.Visible(v.Text))
	if v.grant != "" {
		text += " for " + display.Visible(v.grant)
	}
	return text
}

// Review is what guardrun trust would change.
type Review struct {
	Trusted bool
	Damaged bool // the old record cannot be read, so Changes lists everything
	Changes []Change

	place Place
	texts trust.Texts
}

// Pending compares a project's files with what is trusted. It stores nothing.
func Pending(project, repository string) (Review, error) {
	r := Review{place: Place{Project: project, Repository: repository}}
	if project == "" {
		return r, nil
	}
	record, err := trust.Find(project, repository)
	r.Trusted, r.Damaged = record != nil, errors.Is(err, trust.ErrDamaged)
	if err != nil && !r.Damaged {
		return r, err
	}
	if r.texts, err = trust.Read(project); err != nil {
		return r, err
	}
	below, err := r.place.read(User, UserFile())
	if err != nil {
		return r, err
	}
	for _, file := range trust.Files() {
		current, err := r.place.values(scopeOf(file), file.Path(project), r.texts[file], project)
		if err != nil {
			return r, err
		}
		pinned, _ := r.place.pinned(file, record) // what is unreadable is replaced whole
		for _, v := range without(pinned, current) {
			tightened := v.Key.need == Nothing || v.Key.need == widerOnly && v.Text != v.Key.Choices[len(v.Key.Choices)-1]
			r.Changes = append(r.Changes, Change{Value: v, Removed: true, Loosens: tightened})
		}
		known := index(pinned)
		for _, v := range current {
			loosens := v.need(below) == Explicit
			if _, same := known[v.identity()]; !same || loosens && !record.Explicit {
				r.Changes = append(r.Changes, Change{Value: v, Loosens: loosens})
			}
		}
		below = append(below, current...)
	}
	return r, nil
}

// Accept trusts the project explicitly. It pins the content that was reviewed,
// whatever the files have come to say since.
func (r Review) Accept() error {
	if r.place.Project == "" {
		return errNoProject()
	}
	unlock, err := state.LockSettings()
	if err != nil {
		return err
	}
	defer unlock()
	return trust.Pin(r.place.Project, r.place.Repository, trust.Record{Explicit: true, Dir: r.place.Project, Texts: r.texts})
}
