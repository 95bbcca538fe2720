package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

func (r *reader) ifClause(clause *syntax.IfClause, around []*state) outcome {
	var result outcome
	states := around
	for ; clause != nil; clause = clause.Else {
		tested := outcome{ok: states}
		if len(clause.Cond) > 0 {
			tested = r.condition(clause.Cond, states, around)
		}
		result = r.join(result, r.branch(clause.Then, tested.ok, tested.around(around), true))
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

func (r *reader) body(stmts []*syntax.Stmt, states, around []*state) []*state {
	r.looping++
	defer func() { r.looping-- }()
	return r.after(r.branch(stmts, states, around, true))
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
	body := func(states []*state) []*state { return r.body(clause.Do, states, []*state{e.s}) }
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
