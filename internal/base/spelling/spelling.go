// Package spelling finds the word that was probably meant.
package spelling

import "strings"

// Nearest returns the choice that is the fewest edits away from word, and that
// number. Letter case is ignored, and swapping two neighbours is one edit.
func Nearest(word string, choices ...string) (nearest string, edits int) {
	const longest = 64
	word = strings.ToLower(word[:min(len(word), longest)])
	for i, choice := range choices {
		if n := distance(word, strings.ToLower(choice)); i == 0 || n < edits {
			nearest, edits = choice, n
		}
	}
	return nearest, edits
}

func distance(a, b string) int {
	width := len(b) + 1
	d := make([]int, (len(a)+1)*width)
	for i := range len(a) + 1 {
		for j := range width {
			at := i*width + j
			switch {
			case i == 0 || j == 0:
				d[at] = i + j
			case a[i-1] == b[j-1]:
				d[at] = d[at-width-1]
			default:
				d[at] = 1 + min(d[at-width], d[at-1], d[at-width-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d[at] = min(d[at], 1+d[at-2*width-2])
				}
			}
		}
	}
	return d[len(d)-1]
}
