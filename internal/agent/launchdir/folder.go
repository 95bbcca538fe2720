// Package launchdir keeps the state of one launch: the agent's links to guardrun,
// the pinned options, the session, and the calls that have not ended.
package launchdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/state"
)

const (
	// pinsFile holds pinsHeader and the pinned variables, separated by NULs.
	pinsFile   = "guardrun-pins"
	pinsHeader = "version=1"
	endedFile  = "ended"
	// LinkVariable names the launch's own link, when the shared one in state.Shell was run.
	LinkVariable = "GUARDRUN_LAUNCH_SHELL"
)

// A Folder holds the links to guardrun that one launch gives its agent, and the
// options that apply to a process started through them. It lies in the state
// folder, where no command can write.
type Folder string

// Shell returns the link that runs guardrun as a shell.
func (f Folder) Shell() string { return f.Path("bash") }

// Program returns the link that runs guardrun under its own name.
func (f Folder) Program() string { return f.Path("guardrun") }

// New makes a folder with links to binary, and pins guardrun's variables as env has
// them. It also removes the folders of launches that ended long ago.
func New(binary string, env []string) (Folder, error) {
	if err := state.Launches.Create(); err != nil {
		return "", err
	}
	state.Launches.ExpireFolders(endedFile)
	dir, err := os.MkdirTemp(state.Launches.Path(), "")
	if err != nil {
		return "", err
	}
	pins := slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return !isPinned(entry) })
	f := Folder(dir)
	return f, errors.Join(
		f.Write(pinsFile, []byte(strings.Join(append([]string{pinsHeader}, pins...), "\x00"))),
		f.Write(processFile, []byte(strconv.Itoa(os.Getpid()))),
		os.Symlink(binary, f.Shell()),
		os.Symlink(binary, f.Program()),
		os.Symlink(binary, f.Helper()),
	)
}

// End marks the launch as over. The links stay: a program that has left
// something running would otherwise find the real bash further along PATH.
func (f Folder) End() { _ = f.Write(endedFile, nil) }

// Path returns the path of a file in the folder.
func (f Folder) Path(name string) string { return filepath.Join(string(f), name) }

// Write writes a file in the folder, or in a subfolder that it makes.
func (f Folder) Write(name string, data []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(f.Path(name)), 0o700), os.WriteFile(f.Path(name), data, 0o600))
}

// Has reports whether a file may be in the folder: only a certain absence is false.
func (f Folder) Has(name string) bool {
	_, err := os.Lstat(f.Path(name))
	return !errors.Is(err, fs.ErrNotExist)
}

// Of returns the folder of the link through which this process was
// started as argv0, or "" if that is no link of a launch.
func Of(argv0 string) Folder {
	path := strings.TrimPrefix(argv0, "-")
	if filepath.Base(path) == path {
		path, _ = exec.LookPath(path)
	}
	if filepath.Base(filepath.Dir(path)) == string(state.Shell) {
		path = os.Getenv(LinkVariable)
	}
	dir := filepath.Dir(path)
	if !filepath.IsAbs(dir) || filepath.Base(filepath.Dir(dir)) != string(state.Launches) || !Folder(dir).Has(pinsFile) {
		return ""
	}
	return Folder(dir)
}

// Restore makes the pinned variables of this process what they were at launch.
// Agents drop variables that they do not know, and add those of a project's
// .env file.
func (f Folder) Restore() error {
	data, err := os.ReadFile(f.Path(pinsFile))
	if err != nil {
		return err
	}
	pins := strings.Split(string(data), "\x00")
	if pins[0] != pinsHeader {
		return hint.Wrap(fmt.Errorf("%s was made by another version of guardrun", f), "launch the agent again")
	}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); isPinned(entry) {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	for _, entry := range pins[1:] {
		name, value, _ := strings.Cut(entry, "=")
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}

// isPinned reports whether an entry of the environment is an option of
// guardrun's, or says where its settings are.
func isPinned(entry string) bool {
	return slices.ContainsFunc([]string{"GUARDRUN_", "HOME=", "XDG_CONFIG_HOME=", "XDG_STATE_HOME="}, func(prefix string) bool {
		return strings.HasPrefix(entry, prefix)
	})
}
