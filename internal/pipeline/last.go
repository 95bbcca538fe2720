package pipeline

import (
	"errors"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/internal/state/audit"
	"github.com/guardrun/guardrun/sandbox"
)

// LastSession stands for the latest session wherever one is named.
const LastSession = "last"

// ResolveSession returns the id for which a name stands. A session that is stored as
// "last" keeps that name, and so does one inside the sandbox, where no record can be read.
func ResolveSession(name string) (string, error) {
	if name != LastSession || audit.Check(name) == nil || sandbox.Confined() {
		return name, nil
	}
	if state.Dir() == "" {
		return "", state.ErrNoHome
	}
	id, at, err := audit.Latest()
	if kept, keptAt := latestKept(); kept != "" && keptAt.UnixMilli() > at {
		id = kept // audit is off, or its trail was deleted
	}
	if id == "" && err == nil {
		err = hint.Wrap(errors.New("there is no session yet, so none is the last"), "guardrun launch -- AGENT starts one")
	}
	return id, err
}
