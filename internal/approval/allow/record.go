// Package allow keeps the remedy for a block under its id, and takes it when a
// person says so.
package allow

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/setting/remedy"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/internal/state/session"
)

const (
	formatVersion = 1
	commandWidth  = 200
)

// A Record is an offer as it waits for guardrun allow. It lies in the state
// folder, apart from the audit trail, and no sandboxed process can write it.
type Record struct {
	Version    int    `json:"version"`
	Command    string `json:"command"`
	Project    []byte `json:"project"` // as bytes, since a path need not be UTF-8
	Repository []byte `json:"repository"`
	Session    string `json:"session"`
	remedy.Offer
}

func recordName(id string) string {
	return session.Name(strings.ToLower(strings.TrimSpace(id))) + ".json"
}

// Keep stores the offer for a command under its decision's id.
func Keep(o remedy.Offer, id, command string, place setting.Place) error {
	data, err := json.Marshal(Record{
		Version: formatVersion, Command: display.Clip(display.Visible(command), commandWidth),
		Project: []byte(place.Project), Repository: []byte(place.Repository), Session: place.Session, Offer: o,
	})
	if err != nil {
		return err
	}
	return state.Blocks.Put(recordName(id), data)
}

// Find returns the record of a block.
func Find(id string) (Record, error) {
	var r Record
	path := state.Blocks.Path(recordName(id))
	data, err := state.Blocks.Read(recordName(id))
	if errors.Is(err, fs.ErrNotExist) {
		return r, hint.Wrap(fmt.Errorf("no block has the id %q", id),
			"an id lasts 24 hours: run the command again for a new one. One that only needed a yes is for guardrun approve")
	} else if err != nil {
		return r, err
	}
	if err := json.Unmarshal(data, &r); err != nil {
		return r, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if r.Version != formatVersion {
		return r, fmt.Errorf("%s has format %d, and this guardrun reads format %d", path, r.Version, formatVersion)
	}
	return r, nil
}

// Place says whose settings the command ran with.
func (r Record) Place() setting.Place {
	return setting.Place{Project: string(r.Project), Repository: string(r.Repository), Session: r.Session}
}

// Take takes the record's steps, into a scope, and prints them. The disk may have
// changed since the block, so the limits judge each step again.
func (r Record) Take(l *remedy.Limits, scope setting.Scope, out io.Writer) error {
	if len(r.Steps) == 0 {
		return declined(r.Declined...)
	}
	lists := map[string][]string{}
	var grants []vocab.Grant
	for _, step := range r.Steps {
		if err := l.Check(step); err != nil {
			return declined(step.Value + ": " + err.Error())
		}
		if step.Match != "" {
			grants = append(grants, vocab.Grant{Match: step.Match, Read: []string{step.Value}})
		} else if step.Key != "" {
			lists[step.Key] = append(lists[step.Key], step.Value)
		}
	}
	lines := []string{"for: " + r.Command}
	for _, step := range r.Steps {
		if step.Makes != "" && !paths.Exists(step.Value) {
			if err := remedy.Make(step.Value, step.Makes); err != nil {
				return hint.Wrap(err, "no setting was changed; create it yourself, then run this again")
			}
			lines = append(lines, "created the "+string(step.Makes)+" "+step.Value)
		}
		if step.Match != "" {
			lines = append(lines, "added a [[grant]] for "+step.Match+": "+step.Setting())
		} else if step.Key != "" {
			lines = append(lines, "added under [sandbox]: "+step.Setting())
		}
	}
	if len(lists)+len(grants) > 0 {
		if err := r.Place().AddItems(scope, "sandbox", lists, grants...); err != nil {
			return err
		}
		lines = append(lines, "for "+r.reach(scope)+", in "+r.Place().File(scope))
	}
	for _, text := range r.Declined {
		lines = append(lines, "still blocked: "+text)
	}
	for i, line := range lines {
		lines[i] = display.Visible(line)
	}
	_, err := fmt.Fprintln(out, strings.Join(lines, "\n"))
	return err
}

func (r Record) reach(scope setting.Scope) string {
	switch {
	case scope == setting.User:
		return "all your projects"
	case scope == setting.Session:
		return "the session " + r.Session
	case len(r.Repository) == 0:
		return "commands outside any project"
	}
	return "the project " + string(r.Repository)
}

func declined(causes ...string) error {
	return hint.Wrap(errors.New("declined: "+strings.Join(causes[:min(len(causes), 3)], "; ")),
		"nothing was changed; if the command is to have its way, run it yourself")
}
