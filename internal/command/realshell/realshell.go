// Package realshell finds the shell that guardrun stands in for. It never takes
// guardrun itself, nor a file that a sandboxed command could have written.
package realshell

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/roots"
)

// Shell is a real shell.
type Shell struct {
	Path string // with symlinks resolved
	Name string // what it was found as, and so its argv[0]
	Kind string // "bash", "zsh", or "sh" for any other
}

// foreign shells have a syntax that the gate would misread.
var foreign = []string{"cmd", "csh", "elvish", "fish", "nu", "powershell", "pwsh", "tcsh", "xonsh"}

// Named returns "bash", "sh" or "zsh" if argv0 is that shell's name, else "".
func Named(argv0 string) string {
	name := strings.TrimPrefix(baseName(argv0), "-")
	if name == "bash" || name == "sh" || name == "zsh" {
		return name
	}
	return ""
}

func baseName(path string) string {
	if runtime.GOOS == "windows" {
		return strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".exe")
	}
	return filepath.Base(path)
}

// Find returns the shell to run. link is the name of the shell that guardrun was
// called as, if any. setting is the shell that the user chose, if any; it yields
// to a link of another name. With neither, the shell is bash, else sh.
func Find(link, setting string, r roots.Roots) (Shell, error) {
	f := finder{roots: r}
	if path, err := os.Executable(); err == nil {
		f.self, _ = os.Stat(path)
	}
	names := []string{"bash", "sh"}
	switch {
	case setting != "" && (link == "" || link == Kind(setting)):
		return f.chosen(setting)
	case link != "":
		names = []string{link}
	}
	return f.search(names)
}

type finder struct {
	roots    roots.Roots
	self     os.FileInfo
	resolver paths.Resolver
}

func (f *finder) chosen(path string) (Shell, error) {
	if slices.Contains(foreign, baseName(path)) {
		err := fmt.Errorf("shell %q: guardrun reads only the syntax of bash, sh and zsh", path)
		return Shell{}, hint.Wrap(err, "run it as a program: guardrun -- "+baseName(path)+" ARG...")
	}
	if filepath.Base(path) == path {
		return f.search([]string{path})
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return Shell{}, fmt.Errorf("shell: %w", err)
	}
	shell, err := f.vet(path)
	if err != nil {
		return Shell{}, hint.Wrap(fmt.Errorf("shell %q: %w", path, err), "name a real shell outside the writable folders, such as --shell /bin/sh")
	}
	return shell, nil
}

func (f *finder) search(names []string) (Shell, error) {
	dirs, passed := f.folders(), ""
	for _, name := range names {
		for _, dir := range dirs {
			path := filepath.Join(dir, name)
			shell, err := f.vet(path)
			if err == nil && isScript(shell.Path) {
				err = errors.New("it is a script, which may lead back to guardrun")
			}
			if err == nil {
				return shell, nil
			}
			if passed == "" && !errors.Is(err, errMissing) {
				passed = fmt.Sprintf(" (not %q: %v)", path, err)
			}
		}
	}
	err := fmt.Errorf("found no real %s on PATH%s", strings.Join(names, " or "), passed)
	return Shell{}, hint.Wrap(err, "install it, or name it with --shell or GUARDRUN_SHELL")
}

// folders returns where to look: on PATH, then in the usual places. On Windows
// those are Git's, and the system's own bash is passed over: it only starts WSL.
func (f *finder) folders() []string {
	dirs, usual := filepath.SplitList(os.Getenv("PATH")), []string{"/bin", "/usr/bin", "/usr/local/bin"}
	if runtime.GOOS == "windows" {
		local := os.Getenv("LOCALAPPDATA")
		dirs = slices.DeleteFunc(dirs, func(dir string) bool {
			return paths.WithinFold(dir, os.Getenv("SystemRoot")) || paths.WithinFold(dir, local+`\Microsoft\WindowsApps`)
		})
		usual = []string{os.Getenv("ProgramFiles") + `\Git\bin`, local + `\Programs\Git\bin`}
	}
	// Where everything is writable, only its owner protects a file.
	if f.roots.Allows(string(filepath.Separator)) {
		dirs, usual = usual, dirs
	}
	return slices.DeleteFunc(slices.Concat(dirs, usual), func(dir string) bool { return !filepath.IsAbs(dir) })
}

var errMissing = errors.New("there is no such program")

func (f *finder) vet(path string) (Shell, error) {
	path, err := exec.LookPath(path)
	if err != nil {
		return Shell{}, errMissing
	}
	found := f.resolver.Resolve(path)
	info, err := os.Stat(found.Path)
	switch {
	case err != nil:
		return Shell{}, errMissing
	// The size also gives away a copy, and the name another version.
	case f.self != nil && info.Size() == f.self.Size(), baseName(found.Path) == "guardrun":
		return Shell{}, errors.New("it is guardrun itself")
	case f.writable(found.Path) || slices.ContainsFunc(found.Links, f.writable):
		return Shell{}, errors.New("a command could have written it")
	}
	return Shell{Path: found.Path, Name: baseName(path), Kind: Kind(path)}, nil
}

// writable goes by zone and not by workspace mode, since an earlier command may
// have run in a wider mode. A root that is the whole filesystem does not count:
// it would leave no shell at all.
func (f *finder) writable(path string) bool {
	zone := f.roots.Zone(path)
	return zone != roots.Outside && zone != f.roots.Zone(string(filepath.Separator))
}

// Kind returns the Kind of the shell at path. It knows names with a version,
// such as bash-5.2.
func Kind(path string) string {
	for _, name := range []string{"bash", "zsh"} {
		if strings.HasPrefix(baseName(path), name) {
			return name
		}
	}
	return "sh"
}

func isScript(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var start [2]byte
	_, err = io.ReadFull(file, start[:])
	return err == nil && string(start[:]) == "#!"
}
