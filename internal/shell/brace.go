package shell

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// braces returns the words that a word's braces stand for, or false if they
// are too many.
func (r *reader) braces(word *syntax.Word) ([][]syntax.WordPart, bool) {
	opened := 0
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			opened += strings.Count(lit.Value, "{")
		}
	}
	if opened > MaxDepth {
		return nil, false
	}
	split := syntax.Word{Parts: word.Parts}
	if opened == 0 || !syntax.SplitBraces(&split) {
		return [][]syntax.WordPart{word.Parts}, true
	}
	if !r.afford(variantCount(split.Parts) * (wordCost + len(r.src.of(word)) + 16*len(word.Parts))) {
		return nil, false
	}
	return variants(split.Parts), true
}

// variantCount returns maxProduced in place of a count above maxFields.
func variantCount(parts []syntax.WordPart) int {
	count := 1
	for _, part := range parts {
		brace, ok := part.(*syntax.BraceExp)
		if !ok {
			continue
		}
		choices := 0
		if brace.Sequence {
			choices = sequenceOf(brace).count
		} else {
			for _, elem := range brace.Elems {
				choices += variantCount(elem.Parts)
			}
		}
		if choices > maxFields || count*choices > maxFields {
			return maxProduced
		}
		count *= choices
	}
	return count
}

func variants(parts []syntax.WordPart) [][]syntax.WordPart {
	words := [][]syntax.WordPart{nil}
	for _, part := range parts {
		choices := [][]syntax.WordPart{{part}}
		if brace, ok := part.(*syntax.BraceExp); ok {
			choices = braceChoices(brace)
		}
		next := make([][]syntax.WordPart, 0, len(words)*len(choices))
		for _, word := range words {
			for _, choice := range choices {
				start := word
				if len(choices) > 1 {
					start = slices.Clone(word)
				}
				next = append(next, appendParts(start, choice))
			}
		}
		words = next
	}
	return words
}

// appendParts joins neighbouring text, so that ~{,/a} has its tildes expanded.
func appendParts(word, more []syntax.WordPart) []syntax.WordPart {
	if text, ok := firstLit(more); ok && len(word) > 0 {
		if before, ok := firstLit(word[len(word)-1:]); ok {
			word[len(word)-1], more = &syntax.Lit{Value: before + text}, more[1:]
		}
	}
	return append(word, more...)
}

func braceChoices(brace *syntax.BraceExp) [][]syntax.WordPart {
	var choices [][]syntax.WordPart
	if !brace.Sequence {
		for _, elem := range brace.Elems {
			choices = append(choices, variants(elem.Parts)...)
		}
		return choices
	}
	seq := sequenceOf(brace)
	for i := range seq.count {
		choices = append(choices, []syntax.WordPart{&syntax.Lit{Value: fmt.Sprintf(seq.format, seq.first+i*seq.step)}})
	}
	return choices
}

type sequence struct {
	first, step, count int
	format             string
}

func sequenceOf(brace *syntax.BraceExp) sequence {
	seq := sequence{step: 1, format: "%d"}
	var ends [2]int
	width, padded := 0, false
	for i := range ends {
		text := brace.Elems[i].Lit()
		value, err := strconv.ParseInt(text, 10, 32)
		if ends[i] = int(value); err != nil && len(text) != 1 {
			return sequence{count: maxProduced}
		} else if err != nil {
			ends[i], seq.format = int(text[0]), "%c"
		}
		digits := strings.TrimPrefix(text, "-")
		width, padded = max(width, len(text)), padded || len(digits) > 1 && digits[0] == '0'
	}
	if padded {
		seq.format = "%0" + strconv.Itoa(width) + "d"
	}
	if len(brace.Elems) > 2 {
		step, _ := strconv.ParseInt(brace.Elems[2].Lit(), 10, 32)
		seq.step = int(max(step, -step, 1))
	}
	seq.first, seq.count = ends[0], max(ends[1]-ends[0], ends[0]-ends[1])/seq.step+1
	if ends[1] < ends[0] {
		seq.step = -seq.step
	}
	return seq
}
