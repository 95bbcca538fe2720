package shell

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// ErrLimit is wrapped by the error for text that is too long or too deep.
var ErrLimit = errors.New("it is beyond what guardrun reads")

// A source is parsed text.
type source struct {
	text   string
	masked bool
	stmts  []*syntax.Stmt
}

func parse(text, shell string) (*source, error) {
	if len(text) > MaxText {
		return nil, fmt.Errorf("%w: %d bytes, and the limit is 1 MiB", ErrLimit, len(text))
	}
	src := &source{text: strings.TrimPrefix(text, "\ufeff")}
	if !utf8.ValidString(text) || strings.Contains(text, "\r") {
		src.text, src.masked = mask(src.text), true
	}
	if shell == "zsh" { // the parser knows only a part of zsh, so bash has the last word
		if file, err := syntax.NewParser(syntax.Variant(syntax.LangZsh)).Parse(strings.NewReader(src.text), ""); err == nil {
			src.stmts = file.Stmts
			return src, nil
		}
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(src.text), "")
	if failure, ok := errors.AsType[syntax.ParseError](err); ok {
		if strings.HasPrefix(failure.Text, "nesting is deeper") {
			return nil, tooDeep()
		}
		return nil, syntaxError(failure.Pos, failure.Text)
	}
	if failure, ok := errors.AsType[syntax.LangError](err); ok {
		return nil, syntaxError(failure.Pos, "bash has no "+failure.Feature)
	}
	if err != nil {
		return nil, fmt.Errorf("it does not parse: %w", err)
	}
	src.stmts = file.Stmts
	return src, nil
}

func syntaxError(at syntax.Pos, cause string) error {
	return fmt.Errorf("it does not parse: line %d, column %d: %s", at.Line(), at.Col(), cause)
}

func tooDeep() error {
	return fmt.Errorf("%w: more than %d levels of nesting", ErrLimit, MaxDepth)
}

// maskBase is the first of 256 private-use characters that stand for bytes.
const maskBase = 0x10fe00

// mask hides the bytes that the parser takes otherwise than a shell does: it
// rejects invalid UTF-8, and reads a carriage return as a space. Only one that
// ends a line is left to it.
func mask(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); {
		c, size := utf8.DecodeRuneInString(text[i:])
		endsLine := strings.HasPrefix(text[i:], "\r\n") && !strings.HasSuffix(text[:i], `\`)
		if c == utf8.RuneError && size == 1 || c == '\r' && !endsLine {
			c = maskBase + rune(text[i])
		}
		out.WriteRune(c)
		i += size
	}
	return out.String()
}

func (src *source) unmask(text string) string {
	if !src.masked {
		return text
	}
	var out strings.Builder
	for _, c := range text {
		if c >= maskBase && c <= maskBase+0xff {
			out.WriteByte(byte(c & 0xff))
		} else {
			out.WriteRune(c)
		}
	}
	return out.String()
}

// between returns the text from the start of one node to the end of another.
func (src *source) between(first, last syntax.Node) string {
	end := min(int(last.End().Offset()), len(src.text))
	return src.unmask(src.text[min(int(first.Pos().Offset()), end):end])
}

func (src *source) of(node syntax.Node) string { return src.between(node, node) }
