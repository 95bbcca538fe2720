// Package running knows which launched sessions are at work in a project. A
// launch holds the lock on an empty file, so even one that is killed drops out.
package running

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/internal/base/atomicfile"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/internal/state/session"
	"github.com/guardrun/guardrun/internal/state/trust"
)

// Announce lists a session until end is called or the process ends. If it
// cannot be listed, it can still be named with --session.
func Announce(project, id string) (end func()) {
	if state.Dir() == "" {
		return func() {}
	}
	state.Running.Expire()
	path := state.Running.Path(trust.Key(project) + "+" + session.Name(id) + "+" + strconv.Itoa(os.Getpid()))
	unlock, err := atomicfile.Lock(path)
	if err != nil {
		return func() {}
	}
	return func() {
		unlock()
		_ = os.Remove(path)
	}
}

// Sessions returns those at work in a project, the latest first.
func Sessions(project string) []string {
	var ids []string
	for _, file := range slices.Backward(state.Running.Expire()) {
		rest, here := strings.CutPrefix(file.Name(), trust.Key(project)+"+")
		id, _, _ := strings.Cut(rest, "+")
		if here && !slices.Contains(ids, id) && atomicfile.Locked(state.Running.Path(file.Name())) {
			ids = append(ids, id)
		}
	}
	return ids
}
