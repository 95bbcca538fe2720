package shell

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/guardrun/guardrun/internal/base/paths"
)

// builtin applies what a command does to the shell's own state.
func (r *reader) builtin(name string, args []Word, s *state) outcome {
	switch name {
	case "true", ":":
		return yes.outcome(s)
	case "false":
		return no.outcome(s)
	case "test":
		return r.test(args, s).outcome(s)
	case "[":
		return r.test(args[:max(len(args)-1, 0)], s).outcome(s)
	case "cd", "pushd", "popd":
		return r.cd(name, args, s)
	case "exit":
		return r.depart(exited, s)
	case "return":
		if len(r.calls) > 0 {
			return r.depart(returned, s)
		}
	case "break", "continue":
		if r.looping > 0 {
			return r.depart(broke, s)
		}
	case "eval":
		_, text := splitFlags(args)
		return r.text(Join(text), s)
	case "trap":
		// The text is read when the shell ends, with the variables as they are then.
		switch _, args = splitFlags(args); {
		case len(args) < 2 || args[0].Value == "-" || slices.Contains(r.traps, args[0]):
		case len(r.traps) < maxTraps:
			r.traps = append(r.traps, args[0])
		default:
			r.subshell(func() outcome { return r.text(args[0], s.obscured()) })
		}
	case "export", "local", "declare", "typeset", "readonly", "nameref":
		s = r.declare(name, args, s)
	case "set":
		s = setOptions(args, s)
	case "shopt":
		flags, names := splitFlags(args)
		for _, option := range names {
			if strings.ContainsAny(flags, "su") {
				s = s.switched(option.Value, strings.Contains(flags, "s"))
			}
		}
	case "shift":
		s = shift(args, s)
	case "unset", "unalias", "alias":
		s = unbind(name, args, s)
	case "read", "mapfile", "readarray", "getopts":
		s = r.forget(args, s)
		if flags, names := splitFlags(args); name == "read" && isOwners(r.input) && strings.Trim(flags, "r") == "" && len(names) == 1 && !names[0].Unknown {
			s = r.set(s, names[0].Value, []Word{*r.input}, false)
		}
	case "printf":
		if len(args) > 1 && args[0].Value == "-v" {
			s = r.forget(args[1:2], s)
		} else if len(args) > 0 && strings.HasPrefix(args[0].Value, "-v") {
			s = r.forget(Words(args[0].Value[2:]), s)
		}
	}
	return either(s)
}

func (r *reader) depart(how departure, s *state) outcome {
	r.left[how] = r.union(r.left[how], []*state{s})
	return outcome{}
}

// splitFlags returns the letters of the leading options, and the other words.
func splitFlags(args []Word) (string, []Word) {
	var flags strings.Builder
	for len(args) > 0 && len(args[0].Value) > 1 && args[0].Value[0] == '-' {
		flag := args[0].Value[1:]
		if args = args[1:]; flag == "-" {
			break
		}
		flags.WriteString(flag)
	}
	return flags.String(), args
}

// cd fails only if the folder cannot be there. The commands after it are then
// read in both folders.
func (r *reader) cd(name string, args []Word, s *state) outcome {
	flags, args := splitFlags(args)
	before := r.lookup(s, "PWD")
	stack, _ := s.own("DIRSTACK")
	next := s
	switch {
	case name == "popd" && len(args) == 0 && flags == "" && len(stack.values) > 0:
		args, next = stack.values[:1], s.bind("DIRSTACK", variable{values: stack.values[1:]})
	case name == "popd" || name == "pushd" && (len(args) == 0 || flags != "" || strings.HasPrefix(args[0].Value, "+")):
		args = unknown("DIRSTACK")
	case name == "pushd":
		next = s.bind("DIRSTACK", variable{values: slices.Concat(before, stack.values[:min(len(stack.values), MaxDepth)])})
	case len(args) == 0:
		args = r.lookup(s, "HOME")
	case args[0].Value == "-":
		args = r.lookup(s, "OLDPWD")
	}
	if len(args) == 0 {
		return either(s)
	}
	dir := ""
	fresh := args[0].Sample && strings.HasSuffix(args[0].Value, freshName)
	if path := Abs(s.dir, args[0].Value); (!args[0].Unknown || fresh) && path != "" && len(path) < maxPath {
		dir = filepath.Clean(path)
		if strings.Contains(flags, "P") || !r.observer.Finds(dir) && r.observer.Finds(path) {
			dir = paths.Real(path)
		}
	}
	var result outcome
	if dir != "" && r.supposing == 0 && !fresh && !r.observer.Finds(dir) {
		if result.failed = []*state{s}; len(r.lookup(s, "CDPATH")) > 0 {
			dir = ""
		}
	}
	next = next.bind("OLDPWD", variable{values: before, exported: true}).in(dir)
	if _, assigned := s.own("PWD"); assigned {
		next = r.restore(next, &state{dir: dir}, "PWD")
	}
	result.ok = []*state{next}
	return result
}

const (
	maxPath  = 4096
	maxTraps = 32
)

func (r *reader) declare(builtin string, args []Word, s *state) *state {
	flags, args := splitFlags(args)
	export := builtin == "export" && !strings.Contains(flags, "n") || strings.Contains(flags, "x")
	local := len(r.calls) > 0 && Listed("local declare typeset", builtin) && !strings.ContainsAny(flags, "gp")
	for _, arg := range args {
		name, value, assigned := strings.Cut(arg.Value, "=")
		values := []Word{arg.With(value)}
		switch {
		case strings.ContainsAny(flags, "fF"):
			if v, ok := s.own(name + "()"); ok && export {
				v.exported = true
				s = s.bind(name+"()", v)
			}
			continue
		case !syntax.ValidName(name):
			s = s.obscured()
			continue
		case builtin != "export" && strings.Contains(flags, "n") || builtin == "nameref":
			// Whatever is assigned to the reference reaches the variable that it names.
			s, values = r.forget(values, s), unknown(name)
		case assigned && strings.ContainsAny(flags, "iluaA"):
			values = unknown(name)
		case !assigned && local:
			values = nil
		case !assigned:
			values = r.lookup(s, name)
		}
		if local {
			if c := r.calls[len(r.calls)-1]; !slices.Contains(c.locals, name) && len(c.locals) < 10*MaxDepth {
				c.locals = append(c.locals, name)
			}
		}
		s = r.set(s, name, values, export)
	}
	return s
}

// forget makes unknown each variable that a word names.
func (r *reader) forget(names []Word, s *state) *state {
	for _, name := range names {
		if name.Unknown {
			s = s.obscured()
		} else if syntax.ValidName(name.Value) {
			s = r.set(s, name.Value, unknown(name.Value), false)
		}
	}
	return s
}

func unbind(builtin string, args []Word, s *state) *state {
	flags, args := splitFlags(args)
	for _, arg := range args {
		name, _, defines := strings.Cut(arg.Value, "=")
		function, isFunction := s.own(name + "()")
		switch {
		case builtin == "alias" && defines:
			s = s.bind(name+"()", variable{values: unknown(name)})
		case builtin != "unset":
		case isFunction && function.function != nil && !strings.Contains(flags, "v"):
			s = s.bind(name+"()", variable{})
		case !strings.Contains(flags, "f"):
			if array, _, element := strings.Cut(name, "["); element {
				s = s.bind(array, variable{values: unknown(array)})
			} else {
				s = s.bind(name, variable{exported: true})
			}
		}
	}
	return s
}

func setOptions(args []Word, s *state) *state {
	for ; len(args) > 0; args = args[1:] {
		arg := args[0].Value
		if arg == "--" || arg == "" || arg[0] != '-' && arg[0] != '+' {
			if arg == "--" {
				args = args[1:]
			}
			if s.args == nil {
				return s.withArgs(slices.Concat(unknown("0"), args))
			}
			return s.withArgs(slices.Concat(s.args[:1], args))
		}
		for _, letter := range arg[1:] {
			s = s.switched(string(letter), arg[0] == '-')
		}
		if strings.HasSuffix(arg, "o") && len(args) > 1 {
			args = args[1:]
			s = s.switched(args[0].Value, arg[0] == '-')
		}
	}
	return s
}

func (s *state) switched(name string, on bool) *state {
	// In the order of the option bits.
	for i, names := range [...]string{"errexit e", "noglob f", "dotglob", "nullglob", "globstar", "allexport a"} {
		if Listed(names, name) {
			next := *s
			if next.options &^= 1 << i; on {
				next.options |= 1 << i
			}
			return &next
		}
	}
	return s
}

func shift(args []Word, s *state) *state {
	count := 1
	if len(args) > 0 {
		var err error
		if count, err = strconv.Atoi(args[0].Value); err != nil || args[0].Unknown {
			return s.withArgs(nil)
		}
	}
	if count < 0 || count >= len(s.args) {
		return s
	}
	if len(s.args) > 10*MaxDepth || slices.ContainsFunc(s.args[1:count+1], Word.Vague) {
		return s.withArgs(nil)
	}
	return s.withArgs(slices.Concat(s.args[:1], s.args[count+1:]))
}
