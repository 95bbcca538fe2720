//go:build unix

package daemon

import (
	"os"
	"path/filepath"

	"github.com/guardrun/guardrun/internal/base/atomicfile"
	"github.com/guardrun/guardrun/internal/state"
)

// watchmanWrapper runs the next watchman on PATH. No variable moves all of a
// server's files, and its libraries ask the program where the socket is.
const watchmanWrapper = `#!/bin/sh
at=${` + folderVariable + `:?}/watchman
rest=:$PATH:
PATH=${rest#*:"${0%/*}":}
PATH=${PATH%:}
exec watchman --sockname="$at" --statefile="$at.state" --pidfile="$at.pid" --logfile="$at.log" "$@"
`

// wrapWatchman puts the wrapper first on PATH. It lies in the state folder, where
// no command can add a program.
func wrapWatchman(env []string) []string {
	e, file := variables(env), stored("watchman", watchmanWrapper, 0o700)
	if file == "" || e.get("PATH") == "" {
		e.set("WATCHMAN_SOCK", nowhere) // its libraries, at least, then find no server
		return e
	}
	e.set("PATH", filepath.Dir(file)+":"+e.get("PATH"))
	return e
}

// stored returns the path of a file with a fixed text that no command can change,
// or "" if it cannot be written.
func stored(name, text string, mode os.FileMode) string {
	file := state.Wrappers.Path(name)
	if file == "" {
		return ""
	}
	if info, err := os.Lstat(file); (err != nil || info.Size() != int64(len(text))) && atomicfile.Write(file, []byte(text), mode) != nil {
		return ""
	}
	return file
}
