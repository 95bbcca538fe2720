package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// scan reads the commands inside a node whose value is not worked out, and
// forgets the variables that it assigns.
func (e *expander) scan(node syntax.Node) {
	var nests []bool
	syntax.Walk(node, func(node syntax.Node) bool {
		nest := false
		switch node := node.(type) {
		case nil:
			if nest, nests = nests[len(nests)-1], nests[:len(nests)-1]; nest {
				e.r.leave()
			}
			return true
		case *syntax.Stmt:
			e.substitute([]*syntax.Stmt{node})
			return false
		case *syntax.SglQuoted:
			if (Word{Value: node.Value}).HidesCode() {
				e.r.unread(node.Value, e.s)
			}
		case *syntax.BinaryArithm:
			if op := node.Op.String(); strings.HasSuffix(op, "=") && !Listed("== != <= >=", op) {
				e.count(node.X)
			}
		case *syntax.UnaryArithm:
			if node.Op == syntax.Inc || node.Op == syntax.Dec {
				e.count(node.X)
			}
		case *syntax.ParamExp:
			e.noteUse(node)
			if node.Exp != nil && node.Param != nil && (node.Exp.Op == syntax.AssignUnset || node.Exp.Op == syntax.AssignUnsetOrNull) {
				e.s = e.r.forget(Words(node.Param.Value), e.s)
			}
			nest = true
		case *syntax.ParenArithm, *syntax.ArithmExp, *syntax.ParenTest:
			nest = true
		}
		if nest && !e.r.enter() {
			return false
		}
		nests = append(nests, nest)
		return true
	})
}

// count notes that arithmetic assigns to a variable.
func (e *expander) count(target syntax.ArithmExpr) {
	if word, ok := target.(*syntax.Word); ok && syntax.ValidName(word.Lit()) {
		e.s = e.r.set(e.s, word.Lit(), number(), false)
	}
}
