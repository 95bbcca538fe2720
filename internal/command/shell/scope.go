package shell

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// steeringVariables change which code a command runs.
const steeringVariables = `PATH LD_* DYLD_* BASH_ENV ENV ZDOTDIR SHELLOPTS BASHOPTS PS4 PROMPT_COMMAND BASH_FUNC_* BASH_CMDS
	BASH_ALIASES GCONV_PATH HOME XDG_CONFIG_HOME PAGER MANPAGER EDITOR VISUAL BROWSER LESSOPEN LESSCLOSE
	GIT_SSH GIT_SSH_COMMAND GIT_PAGER GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_ASKPASS GIT_EXEC_PATH GIT_EXTERNAL_DIFF
	GIT_PROXY_COMMAND GIT_TEMPLATE_DIR GIT_CONFIG* GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_ALLOW_PROTOCOL
	SSH_ASKPASS SUDO_ASKPASS RSYNC_RSH TAR_OPTIONS RIPGREP_CONFIG_PATH NODE_OPTIONS PYTHONSTARTUP PYTHONHOME PERL5OPT
	RUBYOPT JAVA_TOOL_OPTIONS RUSTC_WRAPPER GH_PAGER GH_EDITOR GH_BROWSER AWS_PAGER KUBE_EDITOR`

// shellVariables are set by the shell itself.
const (
	shellNumbers   = "RANDOM SRANDOM SECONDS LINENO BASHPID PPID UID EUID SHLVL OPTIND EPOCHSECONDS PIPESTATUS ? $ !"
	shellVariables = `BASH* ZSH* FUNCNAME OSTYPE MACHTYPE HOSTTYPE HOSTNAME GROUPS REPLY OPTARG MAPFILE COPROC* SHELLOPTS
		EPOCHREALTIME PATH _ -`
)

// A Scope is the folder and the variables that a command runs with.
type Scope struct {
	r *reader
	s *state
}

// Dir returns the current folder, or "" if it is unknown.
func (c Scope) Dir() string { return c.s.dir }

// Chdir returns the scope of a program that changes to another folder.
func (c Scope) Chdir(dir Word) Scope {
	path := Abs(c.s.dir, dir.Value)
	if dir.Unknown || len(path) > maxPath {
		path = ""
	}
	return Scope{c.r, c.s.in(path)}
}

// Setenv returns the scope with NAME=value exported, or with NAME unset.
func (c Scope) Setenv(assignment Word) Scope {
	v := variable{exported: true}
	name, value, set := strings.Cut(assignment.Value, "=")
	if set {
		v.values = []Word{assignment.With(value)}
	}
	return Scope{c.r, c.s.bind(name, v)}
}

// Exported returns the names of the variables to which the text has given
// another value in the environment.
func (c Scope) Exported() []string {
	return slices.DeleteFunc(c.s.names.differences(nil, nil), func(name string) bool {
		v, _ := c.s.own(name)
		if !v.exported || len(v.values) == 0 {
			return true
		}
		inherited, _ := c.r.observer.Getenv(name)
		return v.values[0] == Word{Value: inherited}
	})
}

// Steered returns the name of a variable that the text has set so that other
// code runs, or "". Switching off a pager or an editor does not count, nor does
// a search path that gains no folder, nor a PATH that gains only fixed ones.
// The variables in the list apart are passed over.
func (c Scope) Steered(fixed func(dir string) bool, apart string) string {
	for _, name := range c.s.steering {
		if Listed(apart, name) {
			continue
		}
		v, _ := c.s.own(name)
		inherited, isInherited := c.r.observer.Getenv(name)
		if len(v.values) == 0 && name == "PATH" { // bash then searches the current folder
			return name
		}
		if len(v.values) == 0 || !v.exported && !isInherited && !Listed("PATH PS4 BASH_*", name) {
			continue
		}
		known := filepath.SplitList(inherited)
		gains := slices.ContainsFunc(strings.Split(v.values[0].Value, string(filepath.ListSeparator)), func(entry string) bool {
			return !slices.Contains(known, entry) && (name != "PATH" || !fixed(entry))
		})
		if v.values[0].Unknown || gains && !idle(name, v.values[0].Value) {
			return name
		}
	}
	return ""
}

// idle reports whether a value of a steering variable runs nothing.
func idle(name, value string) bool {
	switch {
	case strings.HasSuffix(name, "PAGER") || strings.HasSuffix(name, "EDITOR"):
		return value == "" || Listed("cat true :", value)
	case name == "ENV": // more often "production" than a file
		return !strings.ContainsAny(value, "/.$`")
	case name == "PS4":
		return !strings.Contains(value, "$(") && !strings.ContainsAny(value, "`\\")
	case name == "BROWSER":
		return value == "none"
	case name == "NODE_OPTIONS":
		return !slices.ContainsFunc(strings.Fields(value), func(option string) bool {
			return !Listed("--max-old-space-size=* --experimental-vm-modules --no-warnings --openssl-legacy-provider", option)
		})
	}
	return name != "PATH" && (value == "" || value == "/dev/null" || name == "GIT_CONFIG_NOSYSTEM")
}

// Read reads text as a new shell of that name would, started from this scope
// with args as $0, $1 and so on.
func (c Scope) Read(shell string, text Word, args []Word) {
	r := c.r
	if len(args) == 0 {
		args = Words(shell)
	}
	child := &state{dir: c.s.dir, names: c.s.names, args: args, steering: c.s.steering, generation: c.s.generation + 1, hazy: c.s.hazy}
	outer, pending := r.shell, len(r.functions)
	r.shell = shell
	r.subshell(func() outcome { return r.text(text, child) })
	// A function that nothing calls is read as if it might be called with anything.
	for i := pending; i < len(r.functions); i++ {
		if f := r.functions[i]; !f.called {
			r.subshell(func() outcome { return r.invoke(f, nil, f.defined.obscured()) })
		}
	}
	r.shell, r.functions = outer, r.functions[:pending]
}

// Nested calls read for a command that another one starts, within the limits on
// nesting and work.
func (c Scope) Nested(words []Word, read func()) {
	if c.r.steps++; c.r.err == nil && !c.r.afford(len(words)*wordCost/8) {
		c.r.err = fmt.Errorf("%w: it starts too many commands", ErrLimit)
	}
	if c.r.enter() {
		read()
		c.r.leave()
	}
}

// Err returns the first error of all that was read since Start.
func (c Scope) Err() error { return c.r.err }

// lookup returns a variable's values, or nil if it is unset.
func (r *reader) lookup(s *state, name string) []Word {
	if v, ok := s.own(name); ok {
		return v.values
	}
	switch {
	case name == "PWD" && s.dir == "":
		return unknown(name)
	case name == "PWD":
		return Words(s.dir)
	case name == "IFS":
		return Words(" \t\n")
	case Listed(shellNumbers, name):
		return number()
	case r.shell != "sh" && Listed("BASH_VERSION BASH_VERSINFO ZSH_VERSION", name):
		if r.shell == "zsh" != (name == "ZSH_VERSION") {
			return nil
		}
		return number()
	}
	if value, ok := r.observer.Getenv(name); ok && name != "_" {
		return Words(value)
	}
	if s.hazy || Listed(shellVariables, name) {
		return unknown(name)
	}
	return nil
}

// set gives a variable new values, and keeps it exported if it was.
func (r *reader) set(s *state, name string, values []Word, export bool) *state {
	if i := slices.IndexFunc(values, Word.HidesCode); i >= 0 {
		r.unread(values[i].Value, s)
	}
	v, own := s.own(name)
	if !own && !export {
		_, export = r.observer.Getenv(name)
	}
	return s.bind(name, variable{values: values, exported: export || v.exported || s.options&allexport != 0})
}

// restore gives a name what it had in an earlier state.
func (r *reader) restore(s, earlier *state, name string) *state {
	v, own := earlier.own(name)
	if !own {
		v.values = r.lookup(earlier, name)
		_, v.exported = r.observer.Getenv(name)
	}
	return s.bind(name, v)
}
