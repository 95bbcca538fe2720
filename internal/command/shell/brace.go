package shell

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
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
	var variants [][]syntax.WordPart
	cost := wordCost + len(r.src.of(word)) + 16*len(word.Parts)
	for variant, err := range expand.BracesSeq(nil, &split) {
		// Words that are given up count too, so that many such braces end soon.
		if err != nil || len(variants) == maxFields || !r.afford(cost) {
			return nil, false
		}
		variants = append(variants, joinText(variant.Parts))
	}
	return variants, true
}

// joinText joins neighbouring text, so that ~{,/a} has its tildes expanded.
func joinText(parts []syntax.WordPart) []syntax.WordPart {
	joined := parts[:0]
	for i, part := range parts {
		text, isText := firstLit(parts[i:])
		if before, follows := firstLit(joined[max(len(joined)-1, 0):]); isText && follows {
			joined[len(joined)-1] = &syntax.Lit{Value: before + text}
		} else {
			joined = append(joined, part)
		}
	}
	return joined
}
