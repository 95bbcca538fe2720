package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/roots"
)

// An origin is where a command's program comes from.
type origin int

const (
	system   origin = iota // a place that no command can write
	shadowed               // a writable folder on PATH, or an inherited function
	project
	stray // a path to a writable place outside the project
)

// describe looks a command up in the program table. A program of the project
// is not taken for the tool whose name it happens to share.
func (s step) describe(cmd shell.Command) (program.Use, origin) {
	use, name := program.Table(s.policy.Settings.Programs).Describe(cmd.Words, cmd.Input), cmd.Words[0]
	if name.Unknown {
		return use, system
	}
	own := func() program.Use { return program.DescribeOwn(cmd.Words) }
	if !strings.ContainsAny(name.Value, "/"+string(filepath.Separator)) {
		from := s.onPath(use, name.Value, cmd.Scope.Dir())
		if s.own && !use.Known {
			from = project
		}
		if from == project && !use.Known {
			return own(), from
		}
		return use, from
	}
	use.Builtin = false
	path := shell.Abs(cmd.Scope.Dir(), name.Value)
	if path == "" {
		return use, stray
	}
	entry, target := s.resolver.Entry(path), s.resolver.Resolve(path).Path
	from := max(s.originOf(entry), s.originOf(target))
	if from == system {
		return use, from
	}
	if from == stray && slices.Contains(s.built, target) {
		return own(), project
	}
	if s.originOf(target) == system { // a link to a tool is that tool
		if linked := program.Describe(slices.Concat(shell.Words(target), cmd.Words[1:]), cmd.Input); linked.Known {
			return linked, from
		}
	}
	switch {
	case from == stray, shell.Listed("guardrun gradlew mvnw", use.Name),
		slices.ContainsFunc(s.policy.Settings.Programs, func(p config.Program) bool { return program.Name(p.Name) == use.Name }) && use.Known:
		return use, from
	case use.Known && shell.Listed("bin .bin Scripts", filepath.Base(filepath.Dir(entry))) && use.Denial == "":
		return use, from
	}
	return own(), from
}

// hasLocal reports whether the project's node_modules or .venv has a tool for a folder.
func (j *judge) hasLocal(name shell.Word, dir string) bool {
	if name.Unknown || strings.ContainsAny(name.Value, `/\`) || dir == "" {
		return false
	}
	for dir = j.resolver.Resolve(dir).Path; paths.Within(dir, j.base.Project) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if j.lstat(filepath.Join(dir, "node_modules", ".bin", name.Value)) != nil || j.lstat(filepath.Join(dir, ".venv", "bin", name.Value)) != nil {
			return true
		}
	}
	return false
}

func (g *Gate) originOf(path string) origin {
	switch g.policy.Roots.Zone(path) {
	case roots.Outside:
		return system
	case roots.InProject, roots.Git:
		return project
	default:
		return stray
	}
}

// A searchPath is a value of PATH, and its folders that a command can write.
type searchPath struct {
	value    string
	writable []string
}

// onPath finds the origin of a program that is called by its bare name.
func (s step) onPath(use program.Use, name, cwd string) origin {
	if s.atExec {
		return system
	}
	if _, inherited := s.getenv("BASH_FUNC_" + name + "%%"); inherited {
		return shadowed
	}
	if use.Builtin {
		return system
	}
	value, _ := s.getenv("PATH")
	known := s.searchPath.Load()
	if known == nil || known.value != value {
		known = &searchPath{value, slices.DeleteFunc(filepath.SplitList(value), s.unwritable)}
		s.searchPath.Store(known)
	}
	for _, dir := range known.writable {
		path := shell.Abs(shell.Abs(cwd, dir), name)
		if path == "" {
			return shadowed
		}
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			if s.originOf(s.resolver.Entry(path)) == project {
				return project
			}
			return shadowed
		}
	}
	return system
}

// unwritable reports whether no command can change what an absolute path leads
// to, short of full access.
func (j *judge) unwritable(path string) bool {
	if !filepath.IsAbs(path) {
		return false
	}
	found := j.resolver.Resolve(path)
	return !slices.ContainsFunc(append(found.Links, found.Path), func(step string) bool { return j.originOf(step) != system })
}

// fixed reports whether a folder may join PATH unremarked: whatever is in it
// was installed by a person. A missing one passes where tools are installed, unless
// full access lets a command make it.
func (j *judge) fixed(dir string) bool {
	forTools := shell.Listed("/opt/* /usr/*", dir) || paths.Within(dir, j.base.Home)
	return j.unwritable(dir) && (forTools && j.policy.Roots.Workspace != config.WorkspaceFull || j.resolver.Resolve(dir).Exists)
}

const (
	startupFiles = `.profile .bashrc .bash_profile .bash_login .bash_aliases .zshenv .zprofile .zshrc .zlogin .cargo/env .nvm/nvm.sh`
	systemFiles  = `/etc/profile /etc/profile.d/* /etc/bash.bashrc /etc/bashrc /etc/zshenv /etc/zprofile /etc/zshrc /etc/zlogin /etc/zsh/*`
)

// isStartup reports whether a file sets up a shell: a start-up file, or an
// agent's snapshot of one.
func (j *judge) isStartup(path string) bool {
	path = filepath.Clean(path)
	folder := filepath.Base(filepath.Dir(path))
	if shell.Listed(systemFiles, path) || shell.Listed("shell-snapshots shell_snapshots", folder) {
		return true
	}
	home, _ := j.getenv("HOME")
	return slices.ContainsFunc(append([]string{home}, j.policy.Roots.Homes...), func(home string) bool {
		return paths.Within(path, home) && shell.Listed(startupFiles, filepath.ToSlash(paths.Below(path, home)))
	})
}
