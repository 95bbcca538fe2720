package approval

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/internal/state/scopes"
	"github.com/guardrun/guardrun/internal/state/session"
)

func onceKey(project, text string) string {
	sum := sha256.Sum256([]byte(project + "\x00" + text))
	return "v1-" + hex.EncodeToString(sum[:])
}

// useOnce claims the approval of a text. Two approvals of one text count as one.
func useOnce(project, text string) bool {
	_, err := state.Once.Take(onceKey(project, text))
	return err == nil
}

func refusedName(id string) string { return session.Name(id) + ".json" }

func keepRefused(q *question) error {
	data, err := json.Marshal(q)
	if err != nil {
		return err
	}
	return state.Refused.Put(refusedName(q.ID), data)
}

func approveScope(id string, out io.Writer) error {
	offer, err := scopes.Find(id)
	if err != nil {
		return err
	}
	if err := offer.Approve(); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "Approved for the session %s in %s:\n  %s\n",
		display.Visible(offer.Session), cmp.Or(shortPath(string(offer.Project), ""), "no project"), display.Visible(offer.Scope.String()))
	return err
}

// Approve allows the refused command of a decision once, or the scope of an offer for its
// session, and describes it to out.
func Approve(id string, out io.Writer) error {
	if id := strings.ToLower(strings.TrimSpace(id)); strings.HasPrefix(id, scopes.IDPrefix) {
		return approveScope(id, out)
	}
	state.Refused.Expire()
	path := state.Refused.Path(refusedName(strings.ToLower(strings.TrimSpace(id))))
	q, err := readQuestion(path)
	if err == nil {
		// Of several that approve the same id, only one gets past this.
		err = os.Rename(path, path+".taken")
	}
	if errors.Is(err, fs.ErrNotExist) {
		return hint.Wrap(fmt.Errorf("no refused command has the id %q", id),
			"an id works once, for 24 hours, and only if nobody could be asked; run the command again for a new one")
	}
	if err != nil {
		return err
	}
	if err := state.Once.Put(filepath.Base(q.Key), nil); err != nil {
		return errors.Join(err, os.Rename(path+".taken", path))
	}
	_ = os.Remove(path + ".taken")

	const width = 80
	var text strings.Builder
	for _, r := range q.receipt(width) {
		text.WriteString(r.label + r.text + "\n")
	}
	_, err = io.WriteString(out, text.String())
	return err
}
