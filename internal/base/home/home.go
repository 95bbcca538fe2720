// Package home finds the user's home folders and guardrun's folders in them.
package home

import (
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
)

// Dir returns $HOME, else the home of the passwd entry, else "".
func Dir() string {
	if dir, err := os.UserHomeDir(); err == nil && filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return passwdDir()
}

// All returns $HOME and the home of the passwd entry, each once.
func All() []string {
	dirs := slices.Compact([]string{Dir(), passwdDir()})
	return slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" })
}

// User returns the name in the passwd entry, or "".
func User() string { return passwd().Username }

var passwd = sync.OnceValue(func() user.User {
	entry, err := user.LookupId(strconv.Itoa(os.Getuid()))
	if err != nil {
		return user.User{}
	}
	return *entry
})

func passwdDir() string {
	if dir := passwd().HomeDir; filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return ""
}

// ConfigDir returns the folder of the user's settings, or "" without a home.
func ConfigDir() string {
	return Path("XDG_CONFIG_HOME", ".config", "guardrun")
}

// StateDir returns the folder of trust, approvals and audit trails, or ""
// without a home. No sandboxed command can write there.
func StateDir() string {
	return Path("XDG_STATE_HOME", ".local/state", "guardrun")
}

// Path returns name below the folder that variable names, else below fallback
// in the home folder. As in the XDG specification, a relative value counts as
// unset. Without a home the result is "".
func Path(variable, fallback, name string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, name)
	}
	if dir := Dir(); dir != "" {
		return filepath.Join(dir, fallback, name)
	}
	return ""
}
