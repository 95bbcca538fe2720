//go:build unix

package daemon

import (
	"cmp"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/guardrun/guardrun/internal/policy/toolchain"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// nowhere can be neither made nor found.
const nowhere = "/dev/null/guardrun"

// Separate returns a command with the variables that give it the daemons of its
// own sandbox and the store of pinned versions, and makes their folders.
// The notice, if any, is for the person.
func Separate(p policy.Policy, level string, tools toolchain.Installed, command policy.Command) (_ policy.Command, notice string) {
	s := site{key: keyOf(p, level, command.Env), policy: p}
	s.dir = makeFolder(s.key)
	notice = s.tmuxNotice(command)
	command.Env = s.moveLFSStore(s.environ(command.Env))
	if tools.Has("watchman") {
		command.Env = wrapWatchman(command.Env)
	}
	if tools.Has("dotnet") {
		command.Env = s.moveDotnetHome(command.Env)
	}
	dir, _ := os.Getwd() // without one, no pin is found
	use := toolchain.Use{Dir: dir, Args: command.Args, Writable: func(path string) bool {
		return p.Roots.Allows(path) && path != p.Roots.OwnVersions()
	}}
	e, entries := variables(command.Env), tools.Variables(use)
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		e.set(name, value)
	}
	command.Env = e
	return command, cmp.Or(notice, use.Notice(entries))
}

// Deny returns a command that finds no daemon. It is for plain reads, which need
// none, and makes no system call.
func Deny(command policy.Command) policy.Command {
	command.Env = site{key: "000000000000", dir: nowhere}.environ(command.Env)
	return command
}

// makeFolder takes a temporary folder, because every sandbox can write there, and
// not $TMPDIR, which differs among callers and can be too long for a socket.
func makeFolder(key string) string {
	uid := os.Getuid()
	for _, parent := range []string{"/tmp", "/var/tmp", "/dev/shm"} {
		top := parent + "/guardrun-daemons-" + strconv.Itoa(uid)
		if dir := top + "/" + key; ownFolder(top, uid) && ownFolder(dir, uid) {
			return dir
		}
	}
	return nowhere
}

// ownFolder makes a folder if need be. It reports false for a link, and for one
// that another user owns or can enter.
func ownFolder(dir string, uid int) bool {
	var stat syscall.Stat_t
	if syscall.Lstat(dir, &stat) != nil {
		_ = syscall.Mkdir(dir, 0o700) // another command may be first
		if syscall.Lstat(dir, &stat) != nil {
			return false
		}
	}
	return stat.Mode&syscall.S_IFMT == syscall.S_IFDIR && int(stat.Uid) == uid && stat.Mode&0o077 == 0
}
