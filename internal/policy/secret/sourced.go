package secret

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
)

// Start-up files are read at a launch, so the paths that loops add are bounded in number, and their files in size.
const (
	maxLooped     = 128
	maxLoopedSize = 64 << 10
	longestPath   = 4096
)

const wildcards = "*?["

// A sourceFinder tells which files a start-up file sources.
type sourceFinder struct {
	loops map[string][]string // the words that each variable of a loop in this file takes
	left  int                 // of maxLooped
}

// noteLoop takes what follows "for NAME": "in WORDS", or zsh's "(WORDS)".
func (s *sourceFinder) noteLoop(name string, words []string) {
	var values []string
	for _, word := range words {
		word, _, _ = strings.Cut(strings.TrimPrefix(word, "("), "(") // zsh's *.zsh(N)
		if word != "in" && word != "" && len(values) < maxLooped {
			expanded, _ := s.expand(strings.TrimSuffix(word, ")"))
			values = append(values, expanded...)
		}
	}
	s.loops[name] = values
}

// filesOf returns the files that the operand of a source command stands for.
func (s *sourceFinder) filesOf(word string) (files []string) {
	patterns, isLooped := s.expand(word)
	patterns = slices.DeleteFunc(patterns, func(path string) bool { return !filepath.IsAbs(path) })
	if !isLooped {
		return patterns
	}
	for _, pattern := range patterns {
		if s.left == 0 || strings.ContainsAny(filepath.Dir(pattern), wildcards) {
			continue
		}
		s.left--
		matches, _ := filepath.Glob(pattern)
		for _, path := range matches {
			if s.left == 0 || filepath.Base(path)[0] == '.' && filepath.Base(pattern)[0] != '.' {
				continue
			}
			if s.left--; isSmall(path) {
				files = append(files, path)
			}
		}
	}
	return files
}

func isSmall(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() <= maxLoopedSize
}

// expand returns what a word becomes before its wildcards are matched, and whether it uses a loop's variable.
func (s *sourceFinder) expand(word string) (list []string, isLooped bool) {
	var loop string
	os.Expand(word, func(name string) string {
		if _, found := s.loops[name]; found {
			loop, isLooped = name, true
		}
		return ""
	})
	values := []string{""}
	if isLooped {
		values = s.loops[loop]
	}
	for _, value := range values {
		text, isKnown := substitute(word, loop, value)
		// Without its variable, a pattern would match the files of another folder.
		if !isKnown && strings.ContainsAny(text, wildcards) || len(text) > longestPath {
			continue
		}
		if below, ok := strings.CutPrefix(text, "~/"); ok {
			text = filepath.Join(home.Dir(), below)
		}
		list = append(list, expandBraces(text)...)
	}
	return list[:min(len(list), maxLooped)], isLooped
}

// substitute puts a value in the place of one variable, and takes the others from the environment.
// It reports whether all of them are set.
func substitute(word, variable, value string) (text string, isKnown bool) {
	isKnown = true
	text = os.Expand(word, func(reference string) string {
		name, fallback, hasFallback := strings.Cut(reference, ":-")
		found := os.Getenv(name)
		if name == variable {
			found = value
		}
		if found == "" && hasFallback {
			if text, isSet := substitute(fallback, variable, value); isSet {
				found = text
			}
		}
		isKnown = isKnown && found != ""
		return found
	})
	return text, isKnown
}

// expandBraces expands the first {a,b} of a word.
func expandBraces(word string) (list []string) {
	before, rest, _ := strings.Cut(word, "{")
	choices, after, closes := strings.Cut(rest, "}")
	if !closes || !strings.Contains(choices, ",") {
		return []string{word}
	}
	for choice := range strings.SplitSeq(choices, ",") {
		list = append(list, before+choice+after)
	}
	return list
}
