package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A call is a function that is being read.
type call struct {
	function                  *function
	locals                    []string
	branched, piped, detached int // the reader's counts when it began
	recursions                int // that nothing makes conditional
}

func (r *reader) call(expr *syntax.CallExpr, s *state) outcome {
	e := expander{r: r, s: s}
	words, written := e.fields(expr.Args)
	before := e.s
	for _, assign := range expr.Assigns {
		e.assign(assign, len(words) > 0)
	}
	r.output = nil
	if len(words) == 0 {
		if e.substituted {
			return either(e.s)
		}
		return outcome{ok: []*state{e.s}}
	}
	cmd := Command{Text: r.src.of(expr), Words: words, Written: written, Input: r.input, Substituted: e.substituted, Scope: Scope{r, e.s}}
	for _, assign := range expr.Assigns {
		if assign.Name != nil {
			value := Join(r.lookup(e.s, assign.Name.Value))
			cmd.Assignments = append(cmd.Assignments, value.With(assign.Name.Value+"="+value.Value))
		}
	}
	result := r.run(cmd)
	if len(expr.Assigns) == 0 {
		return result
	}
	return r.each(result, func(s *state) *state {
		if s == e.s {
			return before
		}
		for _, assign := range expr.Assigns {
			if assign.Name != nil {
				s = r.restore(s, before, assign.Name.Value)
			}
		}
		return s
	})
}

func (r *reader) each(o outcome, change func(*state) *state) outcome {
	var result outcome
	for _, s := range o.ok {
		result.ok = r.union(result.ok, []*state{change(s)})
	}
	for _, s := range o.failed {
		result.failed = r.union(result.failed, []*state{change(s)})
	}
	return result
}

func (r *reader) run(cmd Command) outcome {
	s := cmd.Scope.s
	if v, _ := s.own(cmd.Words[0].Value + "()"); v.function != nil || v.values != nil {
		if v.function != nil && !r.recurs(v.function, cmd.Text) && r.steps < 3*r.allowance {
			args := slices.Clone(cmd.Words)
			if args[0] = unknown("0")[0]; s.args != nil {
				args[0] = s.args[0]
			}
			defer func() { r.output = nil }()
			return r.invoke(v.function, args, s)
		}
		// It is an alias, or a function that cannot be followed.
		if v.function == nil {
			r.observer.Command(cmd)
		}
		cmd.Words, cmd.Written = unknown(cmd.Words[0].Value), nil
		r.observer.Command(cmd)
		return either(s)
	}
	if r.observer.Command(cmd) {
		s = s.obscured()
	}
	words := cmd.Words
	for len(words) > 1 && Listed("builtin command", words[0].Value) {
		if words = words[1:]; len(words) > 1 && Listed("-p --", words[0].Value) {
			words = words[1:]
		}
	}
	r.output = printed(words, r.input)
	if words[0].Unknown {
		return either(s)
	}
	return r.builtin(words[0].Value, words[1:], s)
}

// printed returns what a command prints, if its words tell.
func printed(words []Word, input *Word) *Word {
	args := words[1:]
	switch name := words[0].Value; {
	case name == "cat" && len(args) == 0:
		return input
	case name == "echo":
		escapes := false
		for len(args) > 0 && Listed("-n -e -ne -en", args[0].Value) {
			escapes, args = escapes || args[0].Value != "-n", args[1:]
		}
		text := Join(args)
		if escapes {
			text.Value = unescapeOutput(text.Value)
		}
		return &text
	case name == "printf" && len(args) > 0:
		text := Join(args)
		before, after, verb := strings.Cut(unescapeOutput(args[0].Value), "%s")
		if strings.Contains(before+after, "%") || len(args)*len(args[0].Value) > MaxText {
			return nil
		}
		if text.Value = before; verb {
			text.Value += strings.Join(Values(args[1:]), after+before) + after
		}
		return &text
	}
	return printedOwners(words, input)
}

func (r *reader) define(decl *syntax.FuncDecl, s *state) *state {
	f := &function{body: decl.Body, src: r.src, defined: s}
	for _, name := range append(slices.Clip(decl.Names), decl.Name) {
		if name != nil {
			f.defined = f.defined.bind(name.Value+"()", variable{function: f})
		}
	}
	r.functions = append(r.functions, f)
	return f.defined
}

// recurs reports whether a function is already being read, and tells the
// observer if it multiplies.
func (r *reader) recurs(f *function, text string) bool {
	i := slices.IndexFunc(r.calls, func(c *call) bool { return c.function == f })
	if i < 0 {
		return false
	}
	if c := r.calls[i]; c.branched == r.branched {
		if c.recursions++; r.detached > c.detached || r.piped > c.piped && c.recursions > 1 {
			r.observer.ForkBomb(text + "() " + f.src.of(f.body))
		}
	}
	return true
}

func (r *reader) invoke(f *function, args []Word, s *state) outcome {
	f.called = true
	if !r.enter() {
		return either(s)
	}
	defer r.leave()
	c := &call{function: f, branched: r.branched, piped: r.piped, detached: r.detached}
	src, returns := r.src, r.left[returned]
	r.src, r.left[returned], r.calls = f.src, nil, append(r.calls, c)
	result := r.stmt(f.body, []*state{s.withArgs(args)})
	result = r.join(result, either(r.left[returned]...))
	r.src, r.left[returned], r.calls = src, returns, r.calls[:len(r.calls)-1]
	return r.each(result, func(next *state) *state {
		for _, name := range c.locals {
			next = r.restore(next, s, name)
		}
		return next.withArgs(s.args)
	})
}

func (e *expander) assign(assign *syntax.Assign, export bool) {
	if assign.Name == nil {
		return
	}
	name := assign.Name.Value
	values := []Word{}
	switch {
	case assign.Index != nil || assign.Array != nil && slices.ContainsFunc(assign.Array.Elems, func(elem *syntax.ArrayElem) bool { return elem.Index != nil }):
		e.scan(assign)
		values = unknown(name)
	case assign.Array != nil:
		if assign.Append {
			values = append(values, e.r.lookup(e.s, name)...)
		}
		for _, elem := range assign.Array.Elems {
			items, _ := e.fields([]*syntax.Word{elem.Value})
			values = append(values, items...)
		}
		if !e.r.afford(len(values) * wordCost) {
			values = unknown(name)
		}
	default:
		var f field
		if old := e.r.lookup(e.s, name); assign.Append && len(old) > 0 {
			f.add(e.r.bounded(old[0], name), true)
		}
		f.add(e.value(assign.Value), true)
		values = append(values, f.word())
	}
	e.s = e.r.set(e.s, name, values, export)
}

// unread reports something that makes bash run text as code, as an unknown command.
func (r *reader) unread(text string, s *state) {
	r.observer.Command(Command{Text: text, Words: []Word{{Value: text, Unknown: true}}, Scope: Scope{r, s}})
}

// declClause reads export, local, declare and their like.
func (r *reader) declClause(clause *syntax.DeclClause, s *state) outcome {
	e := expander{r: r, s: s}
	for _, assign := range clause.Assigns {
		e.assign(assign, true)
	}
	words := Words(clause.Variant.Value)
	var arrays []*syntax.Assign
	for _, arg := range clause.Args {
		switch {
		case arg.Name == nil:
			more, _ := e.fields([]*syntax.Word{arg.Value})
			words = append(words, more...)
		case arg.Naked || arg.Array != nil || arg.Index != nil || arg.Append:
			words, arrays = append(words, Word{Value: arg.Name.Value}), append(arrays, arg)
		default:
			value := e.value(arg.Value)
			words = append(words, value.With(arg.Name.Value+"="+value.Value))
		}
	}
	return r.each(r.run(Command{Text: r.src.of(clause), Words: words, Scope: Scope{r, e.s}}), func(s *state) *state {
		e.s = s
		for _, arg := range arrays {
			if arg.Naked {
				e.scan(arg)
			} else {
				e.assign(arg, false)
			}
		}
		return e.s
	})
}

func (r *reader) redirect(redirect *syntax.Redirect, s *state) {
	e := expander{r: r, s: s}
	report := Redirect{Text: r.src.between(redirect, redirect.Word), Direction: Output, Dir: s.dir}
	onInput := redirect.N == nil || redirect.N.Value == "0"
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		if text := e.document(redirect); onInput {
			r.input = &text
		}
		report.Direction = Document
		r.observer.Redirect(report)
		return
	case syntax.RdrIn, syntax.DplIn:
		if report.Direction = Input; onInput {
			r.input = nil
		}
	case syntax.AppOut, syntax.AppAll, syntax.AppClob, syntax.AppAllClob:
		report.Direction = Append
	case syntax.RdrInOut:
		report.Direction = Update
	default:
	}
	targets, _ := e.fields([]*syntax.Word{redirect.Word})
	for _, target := range targets {
		_, notNumber := strconv.Atoi(strings.TrimSuffix(target.Value, "-"))
		if redirect.Op == syntax.DplIn || redirect.Op == syntax.DplOut && (notNumber == nil || target.Value == "-") {
			continue
		}
		report.Target = target
		r.observer.Redirect(report)
	}
}
