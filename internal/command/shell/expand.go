package shell

import (
	"os/user"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/guardrun/guardrun/internal/base/home"
)

// Past these bounds an expansion is unknown.
const (
	maxFields   = 20_000   // from one word
	maxProduced = 16 << 20 // bytes from all the expansions of a line
	wordCost    = 128      // what a word counts for, besides its bytes
)

func (r *reader) afford(bytes int) bool {
	if r.produced+bytes > maxProduced {
		return false
	}
	r.produced += bytes
	return true
}

// bounded returns a variable's value if the line can still afford a copy.
func (r *reader) bounded(value Word, name string) Word {
	if len(value.Value) > MaxText/2 || len(value.Value) > wordCost && !r.afford(len(value.Value)) {
		return unknown(name)[0]
	}
	return value
}

// A field is a word in the making.
type field struct {
	pieces         []piece
	unknown, vague bool
	all            bool
}

type piece struct {
	text   string
	quoted bool
}

func (f *field) add(w Word, quoted bool) {
	f.all = w.All && len(f.pieces) == 0
	f.pieces = append(f.pieces, piece{w.Value, quoted || w.Unknown})
	f.unknown, f.vague = f.unknown || w.Unknown, f.vague || w.Vague()
}

func (f *field) word() Word {
	w := Word{Unknown: f.unknown, Sample: f.unknown && !f.vague, All: f.all}
	if len(f.pieces) == 1 {
		w.Value = f.pieces[0].text
		return w
	}
	var text strings.Builder
	for _, p := range f.pieces {
		text.WriteString(p.text)
	}
	w.Value = text.String()
	return w
}

func (f *field) isPattern() bool {
	return slices.ContainsFunc(f.pieces, func(p piece) bool { return !p.quoted && strings.ContainsAny(p.text, "*?[") })
}

// pattern returns the field with its quoted characters escaped.
func (f *field) pattern() string {
	var text strings.Builder
	for _, p := range f.pieces {
		for i := range len(p.text) {
			if p.quoted && strings.IndexByte(`*?[]\!^-`, p.text[i]) >= 0 {
				text.WriteByte('\\')
			}
			text.WriteByte(p.text[i])
		}
	}
	return text.String()
}

// An expander expands the words of one command, and reads the commands that
// they hold.
type expander struct {
	r           *reader
	s           *state
	substituted bool

	splitting bool // unquoted values are split into fields
	assigning bool // a tilde also counts after a colon
	current   field
	done      []field
}

// fields expands the words of a command. written is the same without file
// names in place of patterns, or nil if that makes no difference.
func (e *expander) fields(words []*syntax.Word) (expanded, written []Word) {
	expanded = make([]Word, 0, len(words))
	for _, word := range words {
		if text, ok := e.plain(word); ok {
			if expanded = append(expanded, Word{Value: text}); written != nil {
				written = append(written, Word{Value: text})
			}
			continue
		}
		for _, f := range e.split(word) {
			names := []Word{f.word()}
			if f.isPattern() && !f.unknown && e.s.options&noglob == 0 {
				if names = e.r.glob(e.s, f.pattern(), names[0].Value); written == nil {
					written = append([]Word{}, expanded...)
				}
			}
			if expanded = append(expanded, names...); written != nil {
				written = append(written, f.word())
			}
		}
	}
	return expanded, written
}

// plain returns the text of a word that needs no expansion, as most do not.
func (e *expander) plain(word *syntax.Word) (string, bool) {
	if word != nil && len(word.Parts) == 1 && !e.r.src.masked {
		switch part := word.Parts[0].(type) {
		case *syntax.Lit:
			return part.Value, !strings.ContainsAny(part.Value, `\*?[{~`)
		case *syntax.SglQuoted:
			return part.Value, !part.Dollar
		}
	}
	return "", false
}

func (e *expander) split(word *syntax.Word) []field {
	if word == nil {
		return nil
	}
	variants, ok := e.r.braces(word)
	if !ok {
		e.scan(word)
		var f field
		f.add(Word{Value: e.r.src.of(word), Unknown: true}, true)
		return []field{f}
	}
	inner := expander{r: e.r, s: e.s, splitting: true}
	for _, parts := range variants {
		// Bash also expands a tilde in an argument that looks like an assignment.
		if first, ok := firstLit(parts); ok {
			name, _, assigns := strings.Cut(first, "=")
			inner.assigning = assigns && syntax.ValidName(name)
		}
		inner.parts(parts, false)
		inner.flush()
	}
	e.s, e.substituted = inner.s, e.substituted || inner.substituted
	return inner.done
}

func firstLit(parts []syntax.WordPart) (string, bool) {
	if len(parts) > 0 {
		if lit, ok := parts[0].(*syntax.Lit); ok {
			return lit.Value, true
		}
	}
	return "", false
}

func (e *expander) flush() {
	if len(e.current.pieces) > 0 {
		e.done = append(e.done, e.current)
	}
	e.current = field{}
}

// whole expands a word into one field.
func (e *expander) whole(word *syntax.Word, assigning bool) field {
	inner := expander{r: e.r, s: e.s, assigning: assigning}
	if word != nil {
		inner.parts(word.Parts, false)
	}
	e.s, e.substituted = inner.s, e.substituted || inner.substituted
	return inner.current
}

func (e *expander) single(word *syntax.Word) Word {
	f := e.whole(word, false)
	return f.word()
}

// value expands the right side of an assignment.
func (e *expander) value(word *syntax.Word) Word {
	f := e.whole(word, true)
	return f.word()
}

func (e *expander) pattern(word *syntax.Word) (pattern string, known bool) {
	f := e.whole(word, false)
	return f.pattern(), !f.unknown
}

func (e *expander) document(redirect *syntax.Redirect) Word {
	if redirect.Op == syntax.WordHdoc {
		return e.single(redirect.Word)
	}
	if redirect.Hdoc == nil {
		return Word{}
	}
	quoted := strings.ContainsAny(e.r.src.of(redirect.Word), `'"\`)
	for _, part := range redirect.Hdoc.Parts {
		lit, isLit := part.(*syntax.Lit)
		switch {
		case !isLit:
			e.part(part, true)
		case quoted:
			e.literal(lit.Value, true)
		default:
			e.literal(unescape(lit.Value, "$`\\"), true)
		}
	}
	return e.current.word()
}

func (e *expander) literal(text string, quoted bool) {
	e.current.add(Word{Value: e.r.src.unmask(text)}, quoted)
}

func (e *expander) parts(parts []syntax.WordPart, quoted bool) {
	for i, part := range parts {
		lit, isLit := part.(*syntax.Lit)
		switch {
		case !isLit:
			e.part(part, quoted)
		case quoted:
			e.literal(unescape(lit.Value, "$`\"\\"), true)
		default:
			e.unquoted(lit.Value, i == 0, i == len(parts)-1)
		}
	}
}

// unquoted adds bare text, in which backslashes and tildes count.
func (e *expander) unquoted(text string, first, last bool) {
	start := 0
	flush := func(end int) {
		if end > start {
			e.literal(text[start:end], false)
		}
	}
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\' && i+1 < len(text):
			flush(i)
			e.current.add(Word{Value: text[i+1 : i+2]}, true)
			if text[i+1] >= 0x80 { // the first byte of a longer character
				e.current.pieces, start = e.current.pieces[:len(e.current.pieces)-1], i+1
				continue
			}
			i++
			start = i + 1
		case text[i] == '~' && (i == 0 && first || i > 0 && e.assigning && (text[i-1] == ':' || e.splitting && first && strings.IndexByte(text, '=') == i-1)):
			length := strings.IndexAny(text[i:], "/:")
			if length < 0 && last {
				length = len(text) - i
			}
			if length < 0 {
				continue
			}
			if dir := e.tilde(text[i+1 : i+length]); len(dir) > 0 {
				flush(i)
				e.current.add(dir[0], true)
				start, i = i+length, i+length-1
			}
		}
	}
	flush(len(text))
}

func (e *expander) tilde(name string) []Word {
	switch name {
	case "":
		if dir := e.r.lookup(e.s, "HOME"); len(dir) > 0 {
			return dir
		}
		if dirs := home.All(); len(dirs) > 0 {
			return Words(dirs[len(dirs)-1])
		}
		return unknown("HOME")
	case "+":
		return e.r.lookup(e.s, "PWD")
	case "-":
		return e.r.lookup(e.s, "OLDPWD")
	}
	if !e.r.afford(MaxText / 64) { // each look-up reads a file
		return unknown(name)
	}
	if entry, err := user.Lookup(name); err == nil {
		return Words(entry.HomeDir)
	}
	return nil
}

func (e *expander) part(part syntax.WordPart, quoted bool) {
	switch part := part.(type) {
	case *syntax.SglQuoted:
		text := e.r.src.unmask(part.Value)
		if part.Dollar {
			text = unescapeC(text)
		} else if quoted {
			text = "'" + text + "'"
		}
		e.current.add(Word{Value: text}, true)
	case *syntax.DblQuoted:
		if len(part.Parts) == 0 {
			e.literal("", true)
		}
		e.parts(part.Parts, true)
	case *syntax.ParamExp:
		e.parameter(part, quoted)
	case *syntax.CmdSubst:
		before := e.substituted
		e.substitute(part.Stmts)
		if value, ok := e.foreseen(part.Stmts); ok {
			// A here-document is plain text, however it is spelled.
			e.substituted = before || len(part.Stmts[0].Redirs) == 0 || value.Unknown
			e.expansion(value, quoted)
		} else {
			e.opaque(part)
		}
	case *syntax.ProcSubst:
		e.substitute(part.Stmts)
		e.current.add(number()[0].With("/dev/fd/63"), true)
	case *syntax.ArithmExp:
		e.scan(part)
		e.current.add(number()[0], true)
	default:
		e.scan(part)
		e.opaque(part)
	}
}

func (e *expander) opaque(part syntax.Node) {
	e.current.add(Word{Value: e.r.src.of(part), Unknown: true}, true)
}

func (e *expander) substitute(stmts []*syntax.Stmt) {
	e.substituted = true
	e.r.subshell(func() outcome { return e.r.list(stmts, []*state{e.s}) })
}

// expansion adds the value of a variable, split at $IFS if it is unquoted.
func (e *expander) expansion(value Word, quoted bool) {
	if quoted || value.Unknown || !e.splitting {
		e.current.add(value, quoted)
		return
	}
	separators := Word{Value: " \t\n"}
	if ifs := e.r.lookup(e.s, "IFS"); len(ifs) > 0 {
		separators = ifs[0]
	}
	if separators.Unknown || strings.ContainsAny(value.Value, separators.Value) && !e.r.afford(len(value.Value)*wordCost/8) {
		e.current.add(Word{Value: value.Value, Unknown: true}, true)
		return
	}
	ended := false // white space has just ended a field
	for text := value.Value; text != ""; {
		end := strings.IndexAny(text, separators.Value)
		if end < 0 {
			e.current.add(Word{Value: text, All: value.All}, false)
			return
		}
		blank := strings.IndexByte(" \t\n", text[end]) >= 0
		if end > 0 || !blank && !ended {
			e.current.add(Word{Value: text[:end]}, false)
		}
		ended = blank && (ended || len(e.current.pieces) > 0)
		e.flush()
		text = text[end+1:]
	}
}
