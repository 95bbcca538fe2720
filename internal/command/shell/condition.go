package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// A truth is the result of a test, as far as it is known.
type truth int

const (
	no truth = iota
	maybe
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

func (t truth) not() truth { return yes - t }

func (t truth) outcome(s *state) outcome {
	result := either(s)
	switch t {
	case yes:
		result.failed = nil
	case no:
		result.ok = nil
	case maybe:
	}
	return result
}

// test decides the arguments of the test command: those about text, and those
// about a file that cannot be there.
func (r *reader) test(args []Word, s *state) truth {
	if len(args) > 4 || slices.ContainsFunc(args, func(w Word) bool { return w.Unknown }) {
		return maybe
	}
	switch words := Values(args); {
	case len(words) < 2:
		return truthOf(len(words) == 1 && words[0] != "")
	case len(words) == 3 && Listed("= == !=", words[1]):
		return truthOf(words[0] == words[2] != (words[1] == "!="))
	case words[0] == "!":
		return r.test(args[1:], s).not()
	case len(words) == 2 && Listed("-n -z", words[0]):
		return truthOf(words[1] == "" == (words[0] == "-z"))
	case len(words) == 2 && Listed("-e -f -d -x -r -s", words[0]):
		if path := Abs(s.dir, words[1]); path != "" && !r.observer.Finds(path) {
			return no
		}
	}
	return maybe
}

// test decides the inside of [[ ]].
func (e *expander) test(expr syntax.TestExpr) truth {
	switch expr := expr.(type) {
	case *syntax.Word:
		return e.r.test([]Word{e.single(expr)}, e.s)
	case *syntax.ParenTest:
		return e.test(expr.X)
	case *syntax.UnaryTest:
		if expr.Op == syntax.TsNot || expr.Op == syntax.TsEmpStr {
			return e.test(expr.X).not()
		}
		if expr.Op == syntax.TsNempStr {
			return e.test(expr.X)
		}
	case *syntax.BinaryTest:
		subject, isWord := expr.X.(*syntax.Word)
		pattern, isPattern := expr.Y.(*syntax.Word)
		switch {
		case expr.Op == syntax.AndTest:
			return min(e.test(expr.X), e.test(expr.Y))
		case expr.Op == syntax.OrTest:
			return max(e.test(expr.X), e.test(expr.Y))
		case !isWord || !isPattern:
		case expr.Op == syntax.TsMatch || expr.Op == syntax.TsMatchShort:
			return e.matches(e.single(subject), pattern)
		case expr.Op == syntax.TsNoMatch:
			return e.matches(e.single(subject), pattern).not()
		}
	}
	e.scan(expr)
	return maybe
}

func (e *expander) matches(subject Word, word *syntax.Word) truth {
	pattern, known := e.pattern(word)
	if known && pattern == "*" {
		return yes
	}
	if !known || subject.Unknown {
		return maybe
	}
	return e.r.match(pattern, subject.Value)
}
