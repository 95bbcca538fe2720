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

	tested, branched, piped, detached int // how many such constructs enclose this point
}

// A departure is a way to skip the commands that follow.
type departure int

const (
	exited departure = iota
	returned
	broke
)

// An outcome holds the states after success and after failure.
type outcome struct{ ok, failed []*state }

func either(states ...*state) outcome { return outcome{states, states} }

func (r *reader) after(o outcome) []*state { return r.union(o.ok, o.failed) }

func (r *reader) join(a, b outcome) outcome {
	return outcome{r.union(a.ok, b.ok), r.union(a.failed, b.failed)}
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
			r.branch(stmts[i:], nil, states, true)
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
	read := func(states []*state) outcome {
		if nested {
			return r.list(stmts, states)
		}
		return r.stmt(stmts[0], states)
	}
	if len(states) > 0 {
		return read(states)
	}
	if len(around) > 0 {
		r.subshell(func() outcome {
			// Each statement starts afresh, so one exit after another does not nest.
			s := merge(around).obscured()
			for _, stmt := range stmts {
				if next := r.after(r.stmt(stmt, []*state{s})); len(next) > 0 {
					s = merge(next)
				}
			}
			return either(s)
		})
	}
	return outcome{}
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
			return r.after(r.branch(cmd.Do, tested.ok, states, true))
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
	if cmd.Op == syntax.AndStmt {
		return r.join(outcome{failed: first.failed}, r.branch([]*syntax.Stmt{cmd.Y}, first.ok, states, false))
	}
	return r.join(outcome{ok: first.ok}, r.branch([]*syntax.Stmt{cmd.Y}, first.failed, states, false))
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

func (r *reader) ifClause(clause *syntax.IfClause, around []*state) outcome {
	var result outcome
	states := around
	for ; clause != nil; clause = clause.Else {
		tested := outcome{ok: states}
		if len(clause.Cond) > 0 {
			tested = r.condition(clause.Cond, states, around)
		}
		result = r.join(result, r.branch(clause.Then, tested.ok, around, true))
		states = tested.failed
	}
	return r.join(result, outcome{ok: states})
}

func (r *reader) caseClause(clause *syntax.CaseClause, s *state) outcome {
	e := expander{r: r, s: s}
	subject := e.single(clause.Word)
	var result outcome
	var carried []*state
	open := true // no pattern so far is sure to match
	for _, item := range clause.Items {
		matches := no
		for _, pattern := range item.Patterns {
			matches = max(matches, e.matches(subject, pattern))
		}
		states := carried
		if open && matches != no {
			states = r.union(states, []*state{e.s})
		}
		done := r.branch(item.Stmts, states, []*state{e.s}, true)
		result, carried = r.join(result, done), nil
		if item.Op == syntax.Break {
			open = open && matches != yes
		} else {
			carried = r.after(done)
		}
	}
	if open {
		result = r.join(result, outcome{ok: []*state{e.s}})
	}
	return result
}

// loop reads a body for its first round, and again with all that a round
// changes made unknown.
func (r *reader) loop(states []*state, round func([]*state) []*state) outcome {
	outer := r.left[broke]
	r.left[broke] = nil
	for range 4 {
		next := r.union(states, r.union(round(states), r.left[broke]))
		if slices.Equal(next, states) {
			break
		}
		widened := merge(next)
		stable := len(states) == 1 && widened.equal(states[0])
		if states = []*state{widened}; stable || r.steps > 2*r.allowance {
			break
		}
	}
	r.left[broke] = outer
	return either(states...)
}

func (r *reader) forClause(clause *syntax.ForClause, s *state) outcome {
	e := expander{r: r, s: s}
	body := func(states []*state) []*state { return r.after(r.branch(clause.Do, states, []*state{e.s}, true)) }
	iter, ok := clause.Loop.(*syntax.WordIter)
	if !ok {
		e.scan(clause.Loop)
		return r.loop([]*state{e.s}, body)
	}
	items := e.positional()
	if iter.InPos.IsValid() {
		items, _ = e.fields(iter.Items)
	}
	if len(items) == 0 {
		body(nil)
	}
	outer := r.left[broke]
	r.left[broke] = nil
	states, ended := []*state{e.s}, []*state(nil)
	for _, item := range items {
		last := r.tired() || clause.Select
		if last {
			item = unknown(iter.Name.Value)[0]
		}
		states = slices.Clone(states)
		for i, s := range states {
			states[i] = r.set(s, iter.Name.Value, []Word{item.With(item.Value)}, false)
		}
		if item.Unknown {
			states = r.loop(states, body).ok
		} else {
			states = r.union(body(states), r.left[broke])
		}
		ended, r.left[broke] = r.union(ended, r.left[broke]), nil
		if last || len(states) == 0 {
			break
		}
	}
	r.left[broke] = outer
	return either(r.union(states, ended)...)
}
