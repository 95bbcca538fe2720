package display

import (
	"strings"
	"unicode/utf8"
)

// columns errs on the wide side: a row that is shorter than counted hides
// nothing.
func columns(r rune) int {
	punctuationOrArrow := 0x1e00 <= r && r < 0x2300
	boxDrawing := 0x2500 <= r && r < 0x25a0
	if r < 0x1100 || punctuationOrArrow || boxDrawing {
		return 1
	}
	return 2
}

// Width returns the most columns that visible text can take.
func Width(text string) int {
	width := 0
	for _, r := range text {
		width += columns(r)
	}
	return width
}

// head returns the longest start of text that fits in width.
func head(text string, width int) string {
	for i, r := range text {
		if width -= columns(r); width < 0 {
			return text[:i]
		}
	}
	return text
}

// tail returns the longest end of text that fits in width.
func tail(text string, width int) string {
	for end := len(text); end > 0; {
		r, size := utf8.DecodeLastRuneInString(text[:end])
		if width -= columns(r); width < 0 {
			return text[end:]
		}
		end -= size
	}
	return text
}

// Clip fits visible text in width columns, by putting … in place of its middle.
func Clip(text string, width int) string {
	if head(text, width) == text {
		return text
	}
	if width < 1 {
		return ""
	}
	return head(text, width/2) + "…" + tail(text, (width-1)/2)
}

// Wrap cuts visible text into rows of at most width columns, after a space
// where one is near. The rows add up to the text, and there is at least one.
func Wrap(text string, width int) []string {
	var rows []string
	for {
		row := head(text, max(width, 2))
		if len(row) == len(text) {
			return append(rows, row)
		}
		if space := strings.LastIndexByte(row, ' '); space > len(row)/2 {
			row = row[:space+1]
		}
		rows = append(rows, row)
		text = text[len(row):]
	}
}

// Fold is Wrap with a limit on the rows. The last one is clipped to hold the end.
func Fold(text string, width, limit int) []string {
	rows := Wrap(text, width)
	if len(rows) > limit {
		rows = append(rows[:limit-1], Clip(strings.Join(rows[limit-1:], ""), width))
	}
	return rows
}
