package state

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"time"
)

// Records that wait for a decision are bounded in each area.
const (
	maxPending      = 1000
	maxPendingBytes = 64 << 20
)

// Put stores a record that waits for a decision. It removes those that have
// expired, and the oldest ones beyond the area's bounds.
func (a Area) Put(name string, data []byte) error {
	files, size := 1, int64(0)
	for _, info := range slices.Backward(a.Expire()) {
		if files, size = files+1, size+info.Size(); files > maxPending || size > maxPendingBytes {
			_ = os.Remove(a.Path(info.Name()))
		}
	}
	return a.Write(name, data)
}

// Read returns a record. One that has expired does not exist.
func (a Area) Read(name string) ([]byte, error) {
	info, err := os.Lstat(a.Path(name))
	if err != nil {
		return nil, err
	}
	if time.Since(info.ModTime()).Abs() > a.Life() {
		return nil, fs.ErrNotExist
	}
	return os.ReadFile(a.Path(name))
}

// Take is Read, and removes the record. Of several callers one at most gets it.
func (a Area) Take(name string) ([]byte, error) {
	taken := "taken-" + strconv.FormatUint(rand.Uint64(), 16)
	if err := os.Rename(a.Path(name), a.Path(taken)); err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(a.Path(taken)) }()
	return a.Read(taken)
}
