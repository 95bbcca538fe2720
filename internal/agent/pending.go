package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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
	Call            string // its Identity
	Decision        string
	Session, Helper string // the agent's own
	Entry           string
	Paths           []string // those that the entry keeps
}

// Identity is the same before and after a call. Where the agent gives no id,
// calls that do the same to the same paths share one.
func (c Call) Identity() string {
	if c.ID != "" {
		return digest(c.ID)
	}
	return digest(fmt.Sprintf("%q %q", c.Command, c.Uses))
}

// Process returns the process of the launch, or 0.
func (f Folder) Process() int {
	text, _ := os.ReadFile(filepath.Join(string(f), processFile))
	process, _ := strconv.Atoi(string(text))
	return process
}

// HasPending reports whether any call of the launch is pending.
func (f Folder) HasPending() bool {
	_, err := os.Lstat(filepath.Join(string(f), pendingFile))
	return err == nil
}

// UpdatePending replaces the launch's pending calls. Hooks take turns at it.
func (f Folder) UpdatePending(update func([]Pending) []Pending) error {
	path := filepath.Join(string(f), pendingFile)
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
