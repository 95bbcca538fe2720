package launchdir

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// PrefixName is that of the script which an agent puts before the lines of its helpers.
	PrefixName = "guardrun-prefix"
	helperLink = "guardrun-helper"
	agentFile  = "agent"
)

// Prefix returns the path of that script.
func (f Folder) Prefix() string { return f.Path(PrefixName) }

// Helper returns the link that runs its one argument as a hook or a server of the agent's.
func (f Folder) Helper() string { return f.Path(helperLink) }

// IsHelper reports whether a process was started through a link of that name.
func IsHelper(argv0 string) bool { return filepath.Base(argv0) == helperLink }

// SetAgent notes which agent the launch starts.
func (f Folder) SetAgent(name string) error { return f.Write(agentFile, []byte(name)) }

// Agent returns the name that SetAgent was given.
func (f Folder) Agent() string {
	name, _ := os.ReadFile(f.Path(agentFile))
	return string(name)
}

const expectedFile = "command-expected"

// ExpectCommand notes that the hook has left a command to guardrun's shell.
func (f Folder) ExpectCommand() {
	if f != "" && !f.Has(expectedFile) {
		_ = f.Write(expectedFile, nil) // it only serves a warning
	}
}

// ExpectedCommand reports whether ExpectCommand was called.
func (f Folder) ExpectedCommand() bool { return f.Has(expectedFile) }

// WithoutLinks takes the launch's bash off the PATH in env, for a helper that is exempt.
func (f Folder) WithoutLinks(env []string) []string {
	for i, entry := range env {
		if rest, ok := strings.CutPrefix(entry, "PATH="); ok && f != "" {
			env[i] = "PATH=" + strings.Join(slices.DeleteFunc(filepath.SplitList(rest), func(dir string) bool { return dir == string(f) }), ":")
		}
	}
	return env
}
