package launchdir

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strconv"

	"github.com/guardrun/guardrun/internal/base/atomicfile"
)

const (
	pendingFile = "pending"
	processFile = "process"
)

// A Pending is a call that has not ended, and an entry of the journal that waits
// for it.
type Pending struct {
	Call     string // its Identity
	Decision string
	Session  string // the agent's own
	Subagent string
	Entry    string
	Paths    []string // those that the entry keeps
}

// Process returns the process of the launch, or 0.
func (f Folder) Process() int {
	text, _ := os.ReadFile(f.Path(processFile))
	process, _ := strconv.Atoi(string(text))
	return process
}

// HasPending reports whether any call of the launch is pending.
func (f Folder) HasPending() bool { return f.Has(pendingFile) }

// UpdatePending replaces the launch's pending calls. It holds a lock, as hooks
// may run at the same time.
func (f Folder) UpdatePending(update func([]Pending) []Pending) error {
	path := f.Path(pendingFile)
	unlock, err := atomicfile.Lock(path + ".lock")
	if err != nil {
		return err
	}
	defer unlock()
	var list []Pending
	if text, err := os.ReadFile(path); err == nil {
		_ = json.Unmarshal(text, &list) // if it is damaged, its entries end with the launch
	}
	if list = update(list); len(list) > 0 {
		text, _ := json.Marshal(list)
		return os.WriteFile(path, text, 0o600)
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
