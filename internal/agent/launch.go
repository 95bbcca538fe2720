package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/setting"
)

// A Launch is the start of one agent.
type Launch struct {
	Agent    Adapter
	Path     string   // the program
	Args     []string // without its name
	Env      []string // of two entries with one name, the later counts
	Folder   launchdir.Folder
	Binary   string // guardrun
	Terminal bool   // stdin is a terminal
	Notice   error  // says, with its hint, what the launch leaves unguarded
	// Unguarded lists the hooks and servers that the agent gives no way to confine.
	Unguarded []string

	servers []Helper // those that Inspect has found, for Configure
}

// NewLaunch picks the adapter by the program's name, or else by its link's target.
func NewLaunch(path string, args []string) *Launch {
	return &Launch{Agent: adapterFor(path, paths.Real(path)), Path: path, Args: args, Env: os.Environ()}
}

// adapterFor takes paths or packages, such as @scope/name@latest.
func adapterFor(words ...string) Adapter {
	for _, word := range words {
		name, _, _ := strings.Cut(strings.ToLower(filepath.Base(word)), "@")
		name = strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".js")
		for _, a := range All() {
			if slices.Contains(strings.Fields(a.Profile().Programs), name) {
				return a
			}
		}
	}
	return defaults{}
}

// Name returns the agent's name, or that of the program if it is no known agent.
func (l *Launch) Name() string {
	return cmp.Or(adapterFor(l.Path).Profile().Name, filepath.Base(l.Path))
}

// Choices are what the user has chosen in an agent's own options and settings, and
// what guardrun has to enforce in its place.
type Choices struct {
	Workspace config.Workspace // the most that may be writable; "" sets no bound
	Offline   bool
	Origin    string   // names the setting that Workspace and Offline come from
	Remedy    string   // how the user can change that setting
	Folders   []string // to work in besides the project
}

// A RuleFile holds rules that the user has given an agent.
type RuleFile struct {
	Path  string
	Scope setting.Scope // where they belong in guardrun
	// Bypassed says that the agent cannot apply them under launch, as it no longer
	// sees the commands as the model gave them.
	Bypassed bool
	// SkippedAllows are those of Skipped that only allow, so no limit is lost with them.
	SkippedAllows []string

	setting.Imported
	Err error
}

// readRuleFiles has parse read each regular file in dir that matches pattern.
func readRuleFiles(like RuleFile, dir, pattern string, parse func(f *RuleFile, text []byte)) (files []RuleFile) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		f := like
		f.Path = filepath.Join(dir, entry.Name())
		matches, _ := filepath.Match(pattern, entry.Name())
		if info, err := os.Stat(f.Path); !matches || err != nil || !info.Mode().IsRegular() {
			continue
		}
		var text []byte
		if text, f.Err = smallfile.Read(f.Path, smallfile.MaxSize); f.Err == nil {
			parse(&f, text)
		}
		files = append(files, f)
	}
	return files
}

// readSettings returns nothing for a file that the agent cannot read either. One that
// is too large or not regular is an error, as it could hide a setting that matters.
func readSettings(file string) ([]byte, error) {
	text, err := smallfile.Read(file, smallfile.MaxSize)
	if _, missing := os.Stat(file); missing != nil || errors.Is(err, fs.ErrPermission) {
		return nil, nil
	}
	return text, err
}

func (l *Launch) getenv(name string) string {
	for _, entry := range slices.Backward(l.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func (l *Launch) setenv(name, value string) {
	l.Env = append(l.Env, name+"="+value)
}

func (l *Launch) useShell(variables ...string) {
	for _, variable := range variables {
		l.setenv(variable, l.Folder.Shell())
	}
}

// usePath makes the link the first bash on PATH. That also catches the agent's
// own scripts, so it is only for agents that leave no other way.
func (l *Launch) usePath() error {
	if strings.ContainsRune(string(l.Folder), os.PathListSeparator) {
		return hint.Wrap(fmt.Errorf("%s cannot be put on PATH", l.Folder), "set XDG_STATE_HOME to a path without a colon")
	}
	l.setenv("PATH", strings.Join(append([]string{string(l.Folder)}, filepath.SplitList(l.getenv("PATH"))...), string(os.PathListSeparator)))
	return nil
}

// probeTimeout is how long an agent may take to answer a question about itself.
const probeTimeout = time.Minute

// probe returns what the agent prints for these arguments.
func (l *Launch) probe(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, l.Path, args...)
	cmd.Env, cmd.WaitDelay = l.Env, time.Second
	output, err := cmd.Output()
	return strings.TrimSpace(string(output)), err
}
