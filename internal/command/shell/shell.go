// Package shell reads shell text without running it. It follows the text the
// way bash would, expands what can be known beforehand, and tells an Observer
// of every simple command and redirection, also in branches that are not taken.
package shell

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// The limits on what is read at all.
const (
	MaxText  = 1 << 20
	MaxDepth = 100
)

// A Word is one argument after expansion.
type Word struct {
	// Value holds the source text in place of each part that is unknown.
	Value string
	// Unknown is set if the value is known only at run time.
	Unknown bool
	// Sample is set if an unknown word is sure to resemble Value: it differs in
	// digits, or names other files in the same folder.
	Sample bool
	// All is set if the word is one of everything in its folder, as from dir/*.
	All bool
}

// Vague reports whether nothing can be told from the word's value.
func (w Word) Vague() bool { return w.Unknown && !w.Sample }

// HidesCode reports whether a word is quoted text such as a[$(cmd)], which bash
// runs when it takes the text for a variable's name or a number.
func (w Word) HidesCode() bool {
	name, rest, _ := strings.Cut(w.Value, "[")
	subscript, _, _ := strings.Cut(rest, "]")
	return !w.Unknown && name != "" && strings.TrimRight(name, " \t\n=") == name &&
		(strings.Contains(subscript, "$(") || strings.Contains(subscript, "`"))
}

// With returns a word that is as certain as w and has another value.
func (w Word) With(value string) Word {
	return Word{Value: value, Unknown: w.Unknown, Sample: w.Sample}
}

// Words turns an argument list into known words.
func Words(values ...string) []Word {
	words := make([]Word, len(values))
	for i, value := range values {
		words[i].Value = value
	}
	return words
}

// Values returns the value of each word.
func Values(words []Word) []string {
	values := make([]string, len(words))
	for i, word := range words {
		values[i] = word.Value
	}
	return values
}

// Join returns the words as one, with spaces between them.
func Join(words []Word) Word {
	joined := Word{Value: strings.Join(Values(words), " ")}
	for _, word := range words {
		joined.Unknown = joined.Unknown || word.Unknown
	}
	return joined
}

// A Command is a simple command that is no function of the text's own.
type Command struct {
	Text  string // as in the source
	Words []Word // at least one
	// Assignments are the NAME=value words before it.
	Assignments []Word
	// Written is Words before patterns were replaced by file names, or nil if
	// none was.
	Written     []Word
	Input       *Word // the text on its standard input, if the line spells it out
	Substituted bool  // a word holds a command substitution
	Scope       Scope
}

// Direction says what a redirection does with its file.
type Direction int

// The directions.
const (
	Input    Direction = iota
	Output             // replaces the content
	Append             // keeps the content
	Update             // opens for both, as <> does
	Document           // a here-document or here-string, which names no file
)

// A Redirect is a redirection other than a copy of a descriptor.
type Redirect struct {
	Text      string
	Direction Direction
	Target    Word
	Dir       string // "" if unknown
}

// An Observer is told what the text would do. It hears of one piece of text
// once for each set of values that the piece may run with.
type Observer interface {
	// Command reports whether the command may have set any variable.
	Command(Command) (hidesLaterState bool)
	Redirect(Redirect)
	// ForkBomb is told of a function that starts copies of itself without end.
	ForkBomb(text string)
	// Finds reports whether a file may exist by the time a command asks for it.
	Finds(path string) bool
	// Getenv returns a variable of the environment that the shell starts with.
	Getenv(name string) (value string, set bool)
}

// Start returns the scope of a shell that starts in dir.
func Start(dir string, observer Observer) Scope {
	return Scope{&reader{observer: observer, allowance: baseSteps}, &state{dir: dir}}
}

// Abs joins dir and path without cleaning the result, since ".." after a
// symlink is not a matter of text. It returns "" for a relative path in an
// unknown folder. On Windows it reads the paths of Git Bash too.
func Abs(dir, path string) string {
	if runtime.GOOS == "windows" {
		path = fromGitBash(path, os.TempDir())
		if path != "" && os.IsPathSeparator(path[0]) && !filepath.IsAbs(path) {
			return filepath.VolumeName(dir) + path
		}
	}
	switch {
	case filepath.IsAbs(path):
		return path
	case dir == "":
		return ""
	}
	return strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator) + path
}

// fromGitBash turns /c/Users into C:/Users, and /tmp into the temporary folder.
func fromGitBash(path, temporary string) string {
	rest, rooted := strings.CutPrefix(strings.TrimPrefix(path, "/cygdrive"), "/")
	first, below, _ := strings.Cut(rest, "/")
	switch {
	case rooted && first == "tmp":
		return temporary + "/" + below
	case rooted && len(first) == 1 && isLetter(first[0]):
		return strings.ToUpper(first) + ":/" + below
	case len(path) >= 2 && isLetter(path[0]) && path[1] == ':':
		return strings.ToUpper(path[:1]) + ":/" + strings.TrimLeft(path[2:], `/\`)
	}
	return path
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

// Listed reports whether name is one of the names in list, which are separated
// by white space. A listed name that ends in * stands for all that begin so.
func Listed(list, name string) bool {
	for list != "" {
		end := 0
		for end < len(list) && list[end] > ' ' {
			end++
		}
		if item := list[:end]; end > 0 && (item == name || item[end-1] == '*' && strings.HasPrefix(name, item[:end-1])) {
			return true
		}
		list = list[min(end+1, len(list)):]
	}
	return false
}
