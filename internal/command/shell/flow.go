package shell

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Work is bounded by counting, so a verdict never depends on the clock. Past
// these bounds values become unknown.
const (
	maxStates = 8      // ways through the text that are told apart
	baseSteps = 40_000 // statements, before loops are no longer unrolled
	maxParsed = 4 * MaxText
)

// A reader follows text through every state that the shell may be in.
type reader struct {
	Matcher
	observer Observer
	err      error
	shell    string
	src      *source
	input    *Word // the text on standard input, if known
	output   *Word // what the last command printed, if known

	depth, steps, allowance, parsed int
	produced, listed                int // bytes of expansions; folder entries

	functions []*function
	calls     []*call
	traps     []Word
	left      [3][]*state // by departure

	// How many such constructs enclose this point.
	tested, branched, supposing, looping, piped, detached int
}

// A departure is a way to skip the commands that follow.
type departure int

const (
	exited departure = iota
	returned
	broke
)

// An outcome holds the states after success and after failure.
type outcome struct {
	ok, failed []*state
	// supposed is the state after success had a branch that is not taken been
	// taken: in test -d x && cd x && make, make is read in x even if there is none.
	supposed []*state
}

func either(states ...*state) outcome { return outcome{ok: states, failed: states} }

// around returns the states in which to read what follows a success that cannot be.
func (o outcome) around(before []*state) []*state {
	for _, states := range [][]*state{o.supposed, o.failed} {
		if len(states) > 0 {
			return states
		}
	}
	return before
}

func (r *reader) after(o outcome) []*state { return r.union(o.ok, o.failed) }

func (r *reader) join(a, b outcome) outcome {
	return outcome{ok: r.union(a.ok, b.ok), failed: r.union(a.failed, b.failed)}
}

func (r *reader) union(a, b []*state) []*state {
	if len(a) == 0 {
		return b
	}
	for _, s := range b {
		if !slices.ContainsFunc(a, s.equal) {
			a = append(slices.Clip(a), s)
		}
	}
	if len(a) > maxStates || len(a) > 1 && r.tired() {
		return []*state{merge(a)}
	}
	return a
}

func (r *reader) tired() bool { return r.steps > r.allowance }

// enter counts a level of nesting. If it returns true, leave must follow.
func (r *reader) enter() bool {
	if r.err == nil && r.depth > MaxDepth {
		r.err = tooDeep()
	}
	if r.err != nil {
		return false
	}
	r.depth++
	return true
}

func (r *reader) leave() { r.depth-- }

// text reads text in the current shell. Of text that is partly unknown it
// reads what it can.
func (r *reader) text(text Word, s *state) outcome {
	src, err := parse(text.Value, r.shell)
	if r.parsed += len(text.Value) + 64; err == nil && r.parsed > maxParsed {
		err = fmt.Errorf("%w: more than 4 MiB of text is given to shells", ErrLimit)
	}
	if text.Unknown {
		s = s.obscured()
	} else if r.err == nil {
		r.err = err
	}
	if err != nil {
		return either(s)
	}
	if r.src == nil {
		r.allowance += min(2*strings.Count(text.Value, "\n"), 2*baseSteps)
	}
	outer := r.src
	r.src = src
	defer func() { r.src = outer }()
	return r.list(src.stmts, []*state{s})
}

// subshell reads something whose changes of state are lost, and then its traps.
func (r *reader) subshell(read func() outcome) {
	left, traps := r.left, r.traps
	r.left, r.traps = [3][]*state{}, nil
	last := r.after(read())
	for i := 0; i < len(r.traps) && r.err == nil; i++ {
		for _, s := range r.union(r.union(last, r.left[exited]), r.left[returned]) {
			r.text(r.traps[i], s)
		}
	}
	r.left, r.traps = left, traps
}

func (r *reader) list(stmts []*syntax.Stmt, states []*state) outcome {
	result := outcome{ok: states}
	if !r.enter() {
		return result
	}
	defer r.leave()
	for i, stmt := range stmts {
		live := r.after(result)
		if len(live) == 0 {
			r.branch(stmts[i:], nil, result.around(states), true)
			break
		}
		states = live
		result = r.stmt(stmt, states)
		if _, simple := stmt.Cmd.(*syntax.CallExpr); simple && r.tested == 0 && !stmt.Negated && len(result.failed) > 0 &&
			result.failed[0].options&errexit != 0 && len(result.ok) > 0 {
			result.failed = result.ok
		}
	}
	return result
}

// branch reads statements that run only in some states. If there is none, they
// are read all the same, in the states around them, and leave no trace.
func (r *reader) branch(stmts []*syntax.Stmt, states, around []*state, nested bool) outcome {
	r.branched++
	defer func() { r.branched-- }()
	switch {
	case len(states) > 0 && nested:
		return r.list(stmts, states)
	case len(states) > 0:
		return r.stmt(stmts[0], states)
	case len(around) == 0 || !r.enter():
		return outcome{}
	}
	defer r.leave()
	r.supposing++
	s := merge(around).obscured()
	r.subshell(func() outcome {
		for _, stmt := range stmts {
			if next := r.after(r.stmt(stmt, []*state{s})); len(next) > 0 {
				s = merge(next)
			}
		}
		return either(s)
	})
	r.supposing--
	return outcome{supposed: []*state{s}}
}

func (r *reader) condition(stmts []*syntax.Stmt, states, around []*state) outcome {
	r.tested++
	defer func() { r.tested-- }()
	return r.branch(stmts, states, around, true)
}

func (r *reader) stmt(stmt *syntax.Stmt, states []*state) outcome {
	if stmt == nil || r.err != nil {
		return outcome{ok: states}
	}
	if stmt.Background || stmt.Coprocess || stmt.Disown {
		r.detached++
		r.subshell(func() outcome { return r.redirected(stmt, states) })
		r.detached--
		return outcome{ok: states}
	}
	result := r.redirected(stmt, states)
	if stmt.Negated {
		result.ok, result.failed = result.failed, result.ok
	}
	return result
}

func (r *reader) redirected(stmt *syntax.Stmt, states []*state) outcome {
	r.steps += len(states)
	if len(stmt.Redirs) == 0 {
		return r.command(stmt.Cmd, states)
	}
	var result outcome
	outer := r.input
	for _, s := range states {
		for _, redirect := range stmt.Redirs {
			r.redirect(redirect, s)
		}
		if len(states) == 1 || r.input != outer {
			result = r.join(result, r.command(stmt.Cmd, []*state{s}))
			r.input = outer
		} else if s == states[len(states)-1] {
			result = r.command(stmt.Cmd, states)
		}
	}
	// A redirection that cannot be made fails the command before it runs.
	result.failed = r.union(result.failed, result.ok)
	return result
}

func (r *reader) command(cmd syntax.Command, states []*state) outcome {
	switch cmd := cmd.(type) {
	case nil:
		return either(states...)
	case *syntax.BinaryCmd:
		return r.binary(cmd, states)
	case *syntax.Block:
		return r.list(cmd.Stmts, states)
	case *syntax.Subshell:
		r.subshell(func() outcome { return r.list(cmd.Stmts, states) })
		return either(states...)
	case *syntax.IfClause:
		return r.ifClause(cmd, states)
	case *syntax.WhileClause:
		return r.loop(states, func(states []*state) []*state {
			tested := r.condition(cmd.Cond, states, states)
			if cmd.Until {
				tested.ok, tested.failed = tested.failed, tested.ok
			}
			r.left[broke] = r.union(r.left[broke], tested.failed)
			return r.body(cmd.Do, tested.ok, tested.around(states))
		})
	case *syntax.TimeClause:
		return r.stmt(cmd.Stmt, states)
	}
	var result outcome
	for _, s := range states {
		result = r.join(result, r.commandIn(cmd, s))
	}
	return result
}

// commandIn reads the commands that depend on the values of one state.
func (r *reader) commandIn(cmd syntax.Command, s *state) outcome {
	switch cmd := cmd.(type) {
	case *syntax.CallExpr:
		return r.call(cmd, s)
	case *syntax.DeclClause:
		return r.declClause(cmd, s)
	case *syntax.ForClause:
		return r.forClause(cmd, s)
	case *syntax.CaseClause:
		return r.caseClause(cmd, s)
	case *syntax.TestClause:
		e := expander{r: r, s: s}
		truth := e.test(cmd.X)
		return truth.outcome(e.s)
	case *syntax.FuncDecl:
		return outcome{ok: []*state{r.define(cmd, s)}}
	}
	e := expander{r: r, s: s}
	e.scan(cmd)
	return either(e.s)
}

func (r *reader) binary(cmd *syntax.BinaryCmd, states []*state) outcome {
	if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
		if len(states) > 1 && startsWithQuery(cmd.X) { // output is followed only in one state
			for i := range states {
				r.binary(cmd, states[i:i+1])
			}
			return either(states...)
		}
		outer := r.input
		r.piped++
		r.output = nil
		r.subshell(func() outcome { return r.stmt(cmd.X, states) })
		if r.input = nil; len(states) == 1 && printsOnce(cmd.X) {
			r.input = r.output
		}
		r.subshell(func() outcome { return r.stmt(cmd.Y, states) })
		r.piped--
		r.input = outer
		return either(states...)
	}
	r.tested++
	first := r.stmt(cmd.X, states)
	r.tested--
	if owners := r.output; isOwners(owners) && r.withoutFallback(&syntax.Stmt{Cmd: cmd}) == cmd.X {
		defer func() { r.output = owners }()
	}
	if cmd.Op == syntax.AndStmt {
		second := r.branch([]*syntax.Stmt{cmd.Y}, first.ok, first.around(states), false)
		second.failed = r.union(first.failed, second.failed)
		return second
	}
	result := r.join(outcome{ok: first.ok}, r.branch([]*syntax.Stmt{cmd.Y}, first.failed, states, false))
	result.supposed = first.supposed
	return result
}

// printsOnce reports whether all that a statement prints comes from its last
// simple command.
func printsOnce(stmt *syntax.Stmt) bool {
	if pipe, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe {
		stmt = pipe.Y
	}
	_, simple := stmt.Cmd.(*syntax.CallExpr)
	return simple && !slices.ContainsFunc(stmt.Redirs, func(redirect *syntax.Redirect) bool {
		return redirect.Hdoc == nil && redirect.Op != syntax.WordHdoc && (redirect.N == nil || redirect.N.Value != "2")
	})
}
