// Package scopes stores the scopes that questions have offered, and those that a person
// has approved for a session. No sandboxed command can read or write them.
package scopes

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/internal/state/session"
)

const (
	formatVersion = 1
	// IDPrefix starts the id of every offer.
	IDPrefix = "act_"
	// suggestAfter is how many yeses to one scope lead to the command that approves it.
	suggestAfter = 2
)

// An Offer is a scope in one session and project.
type Offer struct {
	Version int            `json:"version"`
	Session string         `json:"session"`
	Project []byte         `json:"project"` // as bytes, since a path need not be UTF-8
	Scope   vocab.ActScope `json:"scope"`
	Yeses   int            `json:"yeses"` // in an agent's own dialog
}

// Of returns the offers of some scopes.
func Of(sessionID, project string, list ...vocab.ActScope) (offers []Offer) {
	for _, scope := range list {
		offers = append(offers, Offer{Version: formatVersion, Session: sessionID, Project: []byte(project), Scope: scope})
	}
	return offers
}

// ID names the offer by its content, so the same act always has the same id.
func (o Offer) ID() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{
		o.Session, string(o.Project), string(o.Scope.Kind), o.Scope.Act, o.Scope.Destination, o.Scope.Settings,
	}))
	return IDPrefix + hex.EncodeToString(sum[:12])
}

// Suggestion names the command that approves the offer, and all that it approves.
func (o Offer) Suggestion() string {
	return "guardrun approve " + o.ID() + " allows for this session: " + display.Visible(o.Scope.String())
}

// Approved reports whether a person has approved the offer.
func (o Offer) Approved() bool {
	_, err := state.Scopes.Read(o.ID())
	return err == nil
}

// Approve stores a person's approval.
func (o Offer) Approve() error { return o.put(state.Scopes) }

// Keep stores the offer, unless it is there, so that Find knows its id.
func (o Offer) Keep() error {
	if _, err := Find(o.ID()); err == nil {
		return nil
	}
	return o.put(state.Offers)
}

func (o Offer) put(area state.Area) error {
	data, err := json.Marshal(o)
	if err != nil {
		return err
	}
	return area.Put(o.ID(), data)
}

// Find returns the offer that was kept under an id.
func Find(id string) (o Offer, err error) {
	name := session.Name(id)
	data, err := state.Offers.Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return o, hint.Wrap(fmt.Errorf("no question has offered the id %q", id), "copy the whole id from the question or the summary")
	} else if err != nil {
		return o, err
	}
	if json.Unmarshal(data, &o) != nil || o.Version != formatVersion || o.ID() != id {
		return Offer{}, fmt.Errorf("%s is damaged, or of another format than %d", state.Offers.Path(name), formatVersion)
	}
	return o, nil
}

func askedName(decision string) string { return "scopes-" + session.Name(decision) }

// Asked notes that an agent's dialog asks about the offers as a decision. It returns those
// that are due to be suggested.
func Asked(decision string, offers []Offer) (due []Offer) {
	var ids []string
	for _, o := range offers {
		if o.Keep() != nil {
			continue // the question is only put again
		}
		if kept, err := Find(o.ID()); err == nil && kept.Yeses >= suggestAfter {
			due = append(due, kept)
		}
		ids = append(ids, o.ID())
	}
	if len(ids) > 0 {
		_ = state.Dialogs.Put(askedName(decision), []byte(strings.Join(ids, "\n")))
	}
	return due
}

// SaidYes counts a yes to a decision of Asked. It returns the offers that this yes makes due.
func SaidYes(decision string) (due []Offer) {
	ids, _ := state.Dialogs.Take(askedName(decision))
	for id := range strings.FieldsSeq(string(ids)) {
		if o, err := Find(id); err == nil {
			if o.Yeses++; o.put(state.Offers) == nil && o.Yeses == suggestAfter {
				due = append(due, o)
			}
		}
	}
	return due
}

// Suggestions returns a line for each scope of a session that keeps getting a yes, and that
// nobody has approved.
func Suggestions(sessionID string) (lines []string) {
	for _, info := range state.Offers.Expire() {
		if o, err := Find(info.Name()); err == nil && o.Session == sessionID && o.Yeses >= suggestAfter && !o.Approved() {
			lines = append(lines, o.Suggestion())
		}
	}
	return lines
}
