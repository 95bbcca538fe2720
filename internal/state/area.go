// Package state owns the folder in which guardrun keeps its records: where each
// kind lies, how it is written, and when it expires. No sandboxed command can
// write there. The formats belong to the packages that use the areas.
package state

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/guardrun/guardrun/internal/base/atomicfile"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/home"
)

// An Area is a folder of one kind of record. Its value is its path in the state
// folder, which users' stored files depend on.
type Area string

// The areas.
const (
	Trust           Area = "trust"            // a folder of records for each trusted repository
	SessionSettings Area = "session-settings" // a session's mode and rules
	Notices         Area = "notice"           // an empty file for each thing that a session was told
	Trails          Area = "decision"         // a session's audit trail
	Undo            Area = "undo"             // what commands have changed, with the old contents

	Once     Area = "approval/once"     // an empty file for each one-time approval
	Refused  Area = "approval/refused"  // the questions that approve ID can answer
	Consoles Area = "approval/console"  // a locked file for each console
	Waiting  Area = "approval/waiting"  // a locked file for each question to the consoles
	Terminal Area = "approval/terminal" // the lock for taking turns at a terminal
	Offers   Area = "approval/offer"    // the scopes that approve ID can approve for a session
	Scopes   Area = "approval/scope"    // those that are approved
	Dialogs  Area = "dialog"            // the questions handed to Claude Code's dialog

	Blocks    Area = "blocked"  // for each explained block, the steps that allow ID takes
	Worktrees Area = "worktree" // for each repository, the worktree folders that guardrun made

	Sockets Area = "sockets" // for each project and boot, the sockets that its commands have bound
	Caches  Area = "cache"   // an empty file for each entry of the XDG cache that a command has made
	Stops   Area = "stopped" // what a command tried when reversible mode stopped it

	Running  Area = "running"  // a locked file for each launch at work
	Launches Area = "launch"   // a folder of links for each launch
	Shell    Area = "shell"    // the link to guardrun that an agent's settings can name
	Wrappers Area = "wrappers" // the scripts and settings that lead tools to the daemons of a sandbox

	Servers Area = "server"        // for each guarded MCP server, what it says of its tools
	Passes  Area = "approval/pass" // the calls of MCP tools that a hook has judged

	Conversations Area = "conversation" // for each of an agent's own sessions, guardrun's
)

// ErrNoHome says that there is no state folder.
var ErrNoHome = errors.New("there is no home folder to keep records in: set HOME or XDG_STATE_HOME")

// Dir returns the state folder, or "" without a home.
func Dir() string { return home.StateDir() }

// Path returns the path of the area, or of names below it. Without a home it
// returns "", which names no file.
func (a Area) Path(names ...string) string {
	dir := Dir()
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, string(a), filepath.Join(names...))
}

// Create makes the area's folder, for the user alone, unless it is there.
func (a Area) Create() error { return create(a.Path()) }

func create(dir string) error {
	if dir == "" {
		return ErrNoHome
	}
	return os.MkdirAll(dir, 0o700)
}

// Write stores a private file in the area, along with missing folders. A reader,
// or a crash, sees the old content or the new.
func (a Area) Write(name string, data []byte) error {
	path := a.Path(name)
	if path == "" {
		return ErrNoHome
	}
	return atomicfile.Write(path, data, 0o600)
}

const remedy = "set XDG_STATE_HOME to a folder that you can write, outside the project and the temporary folders"

// Scratch makes a new folder that, unlike a temporary one, no command may write.
// The caller removes it.
func Scratch(prefix string) (dir string, err error) {
	if err = create(Dir()); err == nil {
		dir, err = os.MkdirTemp(Dir(), prefix)
	}
	if err != nil {
		return "", hint.Wrap(fmt.Errorf("no folder for scratch files: %w", err), remedy)
	}
	return dir, nil
}

// LockSettings makes the writers of trust records and of settings files take turns.
func LockSettings() (unlock func(), err error) {
	if Dir() == "" {
		return nil, hint.Wrap(ErrNoHome, remedy)
	}
	if unlock, err = atomicfile.Lock(filepath.Join(Dir(), "settings.lock")); err != nil {
		return nil, hint.Wrap(err, remedy)
	}
	return unlock, nil
}
