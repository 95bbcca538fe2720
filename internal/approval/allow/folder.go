package allow

import (
	"errors"
	"path/filepath"
)

// NewFolder returns why no command may fill a folder that is not there yet, or nil.
func (l *Limits) NewFolder(path string) error {
	if what := l.opens(path); what != "" {
		return opening(what)
	}
	if matches("node_modules", filepath.Base(path)) {
		return errors.New("the projects beside it would load code from there")
	}
	return nil
}
