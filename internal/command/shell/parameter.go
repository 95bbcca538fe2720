package shell

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

func (e *expander) positional() []Word {
	if e.s.args == nil {
		return unknown("@")
	}
	return e.s.args[1:]
}

// values returns what a parameter holds, and "@" or "*" if it is a whole list.
func (e *expander) values(p *syntax.ParamExp) (values []Word, list string) {
	name := p.Param.Value
	position, notPositional := strconv.Atoi(name)
	switch {
	case name == "@" || name == "*":
		return e.positional(), name
	case name == "#":
		return countOf(e.positional()), ""
	case notPositional == nil && e.s.args == nil:
		return unknown(name), ""
	case notPositional == nil:
		return element(e.s.args, position, 1), ""
	}
	values = e.r.lookup(e.s, name)
	if p.Index == nil {
		return element(values, 0, 0), ""
	}
	if word, ok := p.Index.(*syntax.Word); ok {
		if word.Lit() == "@" || word.Lit() == "*" {
			return values, word.Lit()
		}
		if index, err := strconv.Atoi(word.Lit()); err == nil && e.r.shell != "zsh" {
			return element(values, index, 0), ""
		}
	}
	e.scan(p.Index)
	return unknown(name), ""
}

// element returns one of a list. An unknown word from position first on may be
// several words or none, which moves those after it.
func element(list []Word, index, first int) []Word {
	for i := first; i < min(index, len(list)); i++ {
		if list[i].Vague() {
			return list[i : i+1]
		}
	}
	if index < 0 || index >= len(list) {
		return nil
	}
	return list[index : index+1]
}

func countOf(list []Word) []Word {
	for _, word := range list {
		if word.Unknown {
			return number()
		}
	}
	return Words(strconv.Itoa(len(list)))
}

func (e *expander) parameter(p *syntax.ParamExp, quoted bool) {
	if !e.r.enter() {
		return
	}
	defer e.r.leave()
	e.noteUse(p)
	if p.Param == nil || p.Excl || p.Width || p.IsSet || p.Flags != nil || p.Slice != nil || len(p.Modifiers)+len(p.Subscripts) > 0 {
		e.scan(p)
		e.opaque(p)
		return
	}
	values, list := e.values(p)
	switch {
	case p.Length && list != "":
		values, list = countOf(values), ""
	case p.Length:
		if text := Join(values); text.Unknown {
			values = number()
		} else {
			values = Words(strconv.Itoa(utf8.RuneCountInString(text.Value)))
		}
	case p.Repl != nil:
		values = e.replace(p, values)
	case p.Exp != nil && p.Exp.Op <= syntax.AssignUnsetOrNull:
		if e.choose(p, values, quoted) {
			return
		}
	case p.Exp != nil:
		values = e.trim(p, values)
	}
	if len(values) > 1 && !e.r.afford(len(values)*wordCost) {
		values = unknown(p.Param.Value)
	}
	if len(values) == 0 && list != "@" {
		values = Words("")
	}
	for i, value := range values {
		switch {
		case i == 0:
		case e.splitting && (list == "@" || !quoted):
			e.flush()
		default:
			separator := Join(e.r.lookup(e.s, "IFS"))
			e.current.add(separator.With(separator.Value[:min(len(separator.Value), 1)]), true)
		}
		e.expansion(e.r.bounded(value, p.Param.Value), quoted)
	}
}

// noteUse tells the observer of an inherited variable that is expanded.
func (e *expander) noteUse(p *syntax.ParamExp) {
	if p.Param == nil || p.Flags != nil || p.Excl && p.Index == nil {
		e.r.observer.Expands("")
	} else if _, own := e.s.own(p.Param.Value); !own {
		e.r.observer.Expands(p.Param.Value)
	}
}

// choose handles ${a-b}, ${a+b}, ${a=b} and ${a?b}, with or without a colon. It
// returns false if the result is the parameter's own value.
func (e *expander) choose(p *syntax.ParamExp, values []Word, quoted bool) bool {
	op, text := p.Exp.Op.String(), Join(values)
	present := len(values) > 0 && (op[0] != ':' || text.Value != "")
	switch op = op[len(op)-1:]; {
	case text.Vague() && (len(values) > 1 || values[0].Vague()), op == "?" && !present:
		e.scan(p)
		e.opaque(p)
	case present != (op == "+"):
		before := e.s
		e.single(p.Exp.Word) // not used, but its commands are reported
		e.s = before
		return false
	case op == "=":
		value := e.single(p.Exp.Word)
		e.s = e.r.set(e.s, p.Param.Value, []Word{value}, false)
		e.expansion(value, quoted)
	case p.Exp.Word == nil:
		e.expansion(Word{}, quoted)
	default:
		for i, part := range p.Exp.Word.Parts {
			if lit, ok := part.(*syntax.Lit); ok && !quoted && !strings.ContainsAny(lit.Value, `\~`) {
				e.expansion(Word{Value: e.r.src.unmask(lit.Value)}, false)
			} else {
				e.parts(p.Exp.Word.Parts[i:i+1], quoted)
			}
		}
	}
	return true
}

// edit applies change to each value, if all is known and short.
func (e *expander) edit(p *syntax.ParamExp, values []Word, known bool, change func(string) (string, bool)) []Word {
	edited := make([]Word, len(values))
	for i, value := range values {
		ok := known && !value.Unknown && len(value.Value) <= maxPath && e.r.afford(len(value.Value)*(1+len(value.Value)/16))
		if ok {
			edited[i].Value, ok = change(value.Value)
		}
		if !ok {
			edited[i] = Word{Value: e.r.src.of(p), Unknown: true}
		}
	}
	return edited
}

// trim handles ${a#b}, ${a%b} and the changes of letter case.
func (e *expander) trim(p *syntax.ParamExp, values []Word) []Word {
	pattern, known := e.pattern(p.Exp.Word)
	op := p.Exp.Op.String()
	if op == "@" && pattern == "P" {
		e.r.unread(e.r.src.of(p), e.s)
	}
	return e.edit(p, values, known, func(text string) (string, bool) {
		switch {
		case op == "^^" && pattern == "":
			return strings.ToUpper(text), true
		case op == ",," && pattern == "":
			return strings.ToLower(text), true
		case !Listed("# ## % %%", op):
			return "", false
		}
		for i := range len(text) + 1 {
			if op == "##" || op == "%" {
				i = len(text) - i
			}
			cut, kept := text[:i], text[i:]
			if op[0] == '%' {
				cut, kept = kept, cut
			}
			if matched := e.r.match(pattern, cut); matched != no {
				return kept, matched == yes
			}
		}
		return text, true
	})
}

// replace handles ${a/b/c} where b is plain text.
func (e *expander) replace(p *syntax.ParamExp, values []Word) []Word {
	old, with := e.whole(p.Repl.Orig, false), e.single(p.Repl.With)
	from := old.word().Value
	known := !old.unknown && !old.isPattern() && !with.Unknown && len(with.Value) < wordCost &&
		from != "" && from[0] != '#' && from[0] != '%' && !strings.Contains(with.Value, "&")
	return e.edit(p, values, known, func(text string) (string, bool) {
		if p.Repl.All {
			return strings.ReplaceAll(text, from, with.Value), true
		}
		return strings.Replace(text, from, with.Value, 1), true
	})
}
