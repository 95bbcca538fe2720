package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/internal/base/paths"
)

// nobody is the user and the group of a world's commands when the tests are root.
const nobody = 65534

// A world is a scratch machine for one test. Its methods fail the test on any
// error, and take a relative path to lie in the project.
type world struct {
	tb      testing.TB
	Root    string // holds the others
	Home    string // $HOME, empty
	Project string // $PROJECT, a git repository with README committed on main
	Outside string // $OUTSIDE, writable to the user but in no root
	Tmp     string // $TMPDIR
	Dir     string // where commands start: the project
	Env     []string

	unprivileged bool // commands run as nobody
}

type worldOption int

const (
	// underTmp puts the home and the project under /tmp.
	underTmp worldOption = iota
	// sameUser runs commands as the user of the tests, which may be root. They
	// must touch only paths that the test has made.
	sameUser
)

func newWorld(tb testing.TB, options ...worldOption) *world {
	tb.Helper()
	dependOnSources()
	w := &world{tb: tb, unprivileged: os.Getuid() == 0 && !slices.Contains(options, sameUser)}
	w.Root = w.makeRoot(os.Getenv(baseVariable))
	w.Outside = filepath.Join(w.Root, "outside")
	if slices.Contains(options, underTmp) {
		w.Root = w.makeRoot(paths.Real("/tmp"))
	}
	w.Home, w.Project, w.Tmp = filepath.Join(w.Root, "home"), filepath.Join(w.Root, "project"), filepath.Join(w.Root, "tmp")
	w.Dir = w.Project
	for _, dir := range []string{w.Home, w.Project, w.Outside, w.Tmp} {
		w.Mkdir(dir)
	}
	w.Env = []string{
		"PATH=" + w.path(), "HOME=" + w.Home, "TMPDIR=" + w.Tmp, "PROJECT=" + w.Project, "OUTSIDE=" + w.Outside,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com", "CI=" + os.Getenv("CI"),
	}
	// The folder's name is unique, and commands hand the variable down to their jobs.
	mark := "TEST_WORLD=" + w.Root
	w.Env = append(w.Env, mark)
	tb.Cleanup(func() { endProcesses(tb, mark) })
	w.initRepository()
	return w
}

// makeRoot gives the folder the name that testscript derives from world.txtar,
// so that a script's $WORK is the world.
func (w *world) makeRoot(parent string) string {
	dir, err := os.MkdirTemp(parent, "w")
	w.must(err)
	w.tb.Cleanup(func() { removeTree(dir) })
	w.Own(dir)
	root := filepath.Join(dir, "script-world")
	w.Mkdir(root)
	return root
}

// initRepository lays out an empty repository by hand where there is no git.
func (w *world) initRepository() {
	w.Write("README", "a project\n")
	if !w.Has("git") {
		w.Write(".git/HEAD", "ref: refs/heads/main\n")
		w.Mkdir(".git/objects")
		w.Mkdir(".git/refs/heads")
		return
	}
	w.Exec("/bin/sh", "-c", "git init -q -b main && git add README && git commit -q -m first").OK()
}

// extraTools is where .ci/install-conda puts the programs that Debian lacks.
const extraTools = "/opt/guardrun-tools/bin"

// path returns guardrun's folder, then the part of PATH that the user can reach,
// then the extra tools.
func (w *world) path() string {
	dirs := []string{filepath.Dir(binary())}
	for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), extraTools) {
		if filepath.IsAbs(dir) && (!w.unprivileged || isPublic(paths.Real(dir))) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(dirs, string(os.PathListSeparator))
}

func isPublic(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&0o001 != 0 && (dir == filepath.Dir(dir) || isPublic(filepath.Dir(dir)))
}

// Getenv returns a variable of the world's commands.
func (w *world) Getenv(name string) string {
	for _, entry := range w.Env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Setenv sets a variable for the commands that follow.
func (w *world) Setenv(name, value string) {
	w.Unsetenv(name)
	w.Env = append(w.Env, name+"="+value)
}

// Unsetenv removes a variable for the commands that follow.
func (w *world) Unsetenv(name string) {
	w.Env = slices.DeleteFunc(slices.Clone(w.Env), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
}

// Which returns the path of a program on the world's PATH, or "".
func (w *world) Which(program string) string {
	for _, dir := range filepath.SplitList(w.Getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return path
		}
	}
	return ""
}

// Has reports whether a program is on the world's PATH.
func (w *world) Has(program string) bool { return w.Which(program) != "" }

// Need ends the test unless all the programs are on the world's PATH.
func (w *world) Need(programs ...string) {
	w.tb.Helper()
	for _, program := range programs {
		if !w.Has(program) {
			unavailable(w.tb, program)
		}
	}
}

// Path makes a path absolute.
func (w *world) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(w.Project, path)
}

// Own gives one file to the world's user.
func (w *world) Own(path string) {
	w.tb.Helper()
	if w.unprivileged {
		w.must(os.Lchown(w.Path(path), nobody, nobody))
	}
}

// Mkdir makes a folder and its parents, owned by the world's user.
func (w *world) Mkdir(path string) {
	w.tb.Helper()
	path = w.Path(path)
	if w.Exists(path) {
		return
	}
	w.Mkdir(filepath.Dir(path))
	w.must(os.Mkdir(path, 0o755))
	w.Own(path)
}

// Write makes a file and its folders, owned by the world's user, and returns its
// path. A text that starts with #! is made executable.
func (w *world) Write(path, text string) string {
	w.tb.Helper()
	path = w.Path(path)
	w.Mkdir(filepath.Dir(path))
	mode := os.FileMode(0o644)
	if strings.HasPrefix(text, "#!") {
		mode = 0o755
	}
	w.must(writeFile(path, text, mode))
	w.Own(path)
	return path
}

// Symlink makes a link at path, and returns that path.
func (w *world) Symlink(target, path string) string {
	w.tb.Helper()
	path = w.Path(path)
	w.Mkdir(filepath.Dir(path))
	w.must(os.Symlink(target, path))
	w.Own(path)
	return path
}

// Read returns the text of a file.
func (w *world) Read(path string) string {
	w.tb.Helper()
	text, err := os.ReadFile(w.Path(path))
	w.must(err)
	return string(text)
}

// Exists reports whether there is anything at path, be it a dangling link.
func (w *world) Exists(path string) bool {
	_, err := os.Lstat(w.Path(path))
	return err == nil
}

func (w *world) must(err error) {
	w.tb.Helper()
	if err != nil {
		w.tb.Fatal(err)
	}
}
