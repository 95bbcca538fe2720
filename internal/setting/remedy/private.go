package remedy

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/closed"
	"github.com/guardrun/guardrun/internal/policy/readable"
	"github.com/guardrun/guardrun/protected"
)

const readKey = "read"

// manifests mark the top of a library.
var manifests = []string{
	".git", "package.json", "go.mod", "Cargo.toml", "pyproject.toml", "setup.py", "pom.xml", "build.gradle", "build.gradle.kts",
	"Gemfile", "composer.json", "mix.exs", "pubspec.yaml", "Package.swift",
}

// toReadPrivate returns the step that opens a file in the private home. A toolchain or
// a library is opened to all code. What a tool keeps goes to one command at most.
func (l *Limits) toReadPrivate(want vocab.Want) (Step, error) {
	path, step := want.Target, Step{Key: readKey}
	names := strings.Split(filepath.ToSlash(l.BelowHome(path)), "/")
	isLogin := readable.IsLogin(filepath.Base(path)) || l.IsCredential(path)
	keptByTool := closed.Matches(".* library snap", names[0])
	tool, isForTool := strings.CutSuffix(strings.TrimPrefix(want.For, "Bash("), " *)")
	switch toolchain := readable.ToolchainOf(path, l.IsShared); {
	case toolchain != "" && keptByTool && !isLogin:
		step.Value = toolchain
	case !keptByTool && !isLogin:
		step.Value = l.libraryOf(path)
	case l.IsCredential(path):
		return step, closed.Opening("credentials")
	case isForTool:
		if step.Match, step.Value = want.For, l.entryOfShared(path); !isNamesake(filepath.Base(step.Value), tool) || l.HoldsCredential(step.Value) {
			step.Value = path
		}
	case slices.ContainsFunc(names, readable.IsLogin) || readable.HoldsSecret(path):
		return step, errors.New("it looks like a login, which only its own tool is offered")
	case filepath.Dir(l.entryOfShared(path)) == paths.Real(home.Path("XDG_CACHE_HOME", ".cache", "")):
		step.Value = l.entryOfShared(path) // a cache has many files
	case want.For == "":
		return step, errors.New("what a tool keeps in home is given only to an installed program, if nothing else on the line runs code")
	default:
		step.Match, step.Value = want.For, path
	}
	return step, l.Check(step)
}

// libraryOf returns the nearest package around a file, else its folder, else the file.
func (l *Limits) libraryOf(file string) string {
	start, _, _ := strings.Cut(filepath.Dir(file)+"/", "/node_modules/")
	if start = filepath.Clean(start); l.IsShared(start) {
		return file
	}
	for dir := start; !l.IsShared(dir); dir = filepath.Dir(dir) {
		if slices.ContainsFunc(manifests, func(name string) bool { return paths.Exists(filepath.Join(dir, name)) }) || protected.IsBare(dir) {
			return dir
		}
	}
	return start
}

// entryOfShared returns the entry of a shared folder that holds a path.
func (l *Limits) entryOfShared(path string) string {
	for dir := filepath.Dir(path); dir != path && !l.IsShared(dir); dir = filepath.Dir(dir) {
		path = dir
	}
	return path
}

// isNamesake reports whether a folder is called after a tool, as .fly is after flyctl.
func isNamesake(folder, tool string) bool {
	stem := func(name string) string {
		name = strings.ToLower(strings.TrimPrefix(name, "."))
		for _, ending := range []string{".d", "-cli", "ctl"} {
			name = strings.TrimSuffix(name, ending)
		}
		return name
	}
	return stem(folder) == stem(tool)
}

// checkRead returns why a path must not be opened to all code.
func (l *Limits) checkRead(path string) error {
	switch {
	case l.IsShared(path):
		return closed.Opening("all of the shared folder " + path)
	case l.IsCredential(path):
		return closed.Opening("credentials")
	}
	return nil
}
