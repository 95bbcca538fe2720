//go:build unix

package screen

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/guardrun/guardrun/internal/review"
)

// A style is a colour and attributes, as the parameters of SGR.
type style struct{ colour, attributes string }

type colour = string

const (
	red     colour = "31"
	green   colour = "32"
	yellow  colour = "33"
	magenta colour = "35"
	cyan    colour = "36"
)

func plain() style      { return style{} }
func bold() style       { return style{attributes: ";1"} }
func faint() style      { return style{attributes: ";2"} }
func in(c colour) style { return style{colour: ";" + c} }

func toned(tone review.Tone) style {
	return [...]style{review.Quiet: faint(), review.Good: in(green), review.Warning: in(yellow), review.Bad: in(red), review.Reverted: in(magenta)}[tone]
}

// A span is text that is safe to send, in one style.
type span struct {
	text  string
	style style
}

func say(s style, text string) span { return span{review.Printable(text), s} }

// A line is a row of the screen, or of a pane.
type line []span

func (l line) width() (columns int) {
	for _, s := range l {
		columns += uniseg.StringWidth(s.text)
	}
	return columns
}

// cut splits a line after the last character that fits in width.
func (l line) cut(width int) (head, rest line) {
	for i, s := range l {
		for text, state := s.text, -1; text != ""; {
			_, after, columns, next := uniseg.FirstGraphemeClusterInString(text, state)
			if width -= columns; width < 0 {
				return append(l[:i:i], span{s.text[:len(s.text)-len(text)], s.style}), append(line{{text, s.style}}, l[i+1:]...)
			}
			text, state = after, next
		}
	}
	return l, nil
}

// fit returns the line at exactly that width, with … in place of what is too much.
func (l line) fit(width int) line {
	head, rest := l.cut(max(width, 0))
	if rest != nil && width > 0 {
		head, _ = l.cut(width - 1)
		head = append(head, span{"…", rest[0].style})
	}
	return append(slices.Clip(head), span{strings.Repeat(" ", max(width-head.width(), 0)), plain()})
}

// wrap returns the line in rows, of which all but the first start with indent. With
// atSpaces it keeps words whole where it can.
func (l line) wrap(width int, indent span, atSpaces bool) (rows []line) {
	width = max(width, line{indent}.width()+2) // so that a wide character fits
	for {
		head, rest := l.cut(width)
		if rest == nil {
			return append(rows, head)
		}
		last := &head[len(head)-1]
		if strings.HasPrefix(rest[0].text, " ") && atSpaces {
			rest[0].text = rest[0].text[1:]
		} else if space := strings.LastIndexByte(last.text, ' ') + 1; atSpaces && space > 0 && len(last.text)-space < width/2 {
			last.text, rest[0].text = last.text[:space], last.text[space:]+rest[0].text
		}
		rows, l = append(rows, head), append(line{indent}, rest...)
	}
}

// reversed returns the line as the selected one. Colours would turn into backgrounds.
func (l line) reversed() line {
	marked := make(line, len(l))
	for i, s := range l {
		marked[i] = span{s.text, style{attributes: ";7"}}
	}
	return marked
}

// rule returns a horizontal line with a title in it.
func rule(width int, title ...span) line {
	l := slices.Concat(line{{"─ ", faint()}}, title, line{{" ", plain()}})
	if l.width() > width {
		return l.fit(width)
	}
	return append(l, span{strings.Repeat("─", width-l.width()), faint()})
}

func (l line) write(out *strings.Builder, coloured bool) {
	for _, s := range l {
		if !coloured {
			s.style.colour = ""
		}
		out.WriteString("\x1b[0" + s.style.colour + s.style.attributes + "m" + s.text)
	}
}
