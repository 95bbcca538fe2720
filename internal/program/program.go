// Package program knows what programs do with their arguments: which files
// they read, write or delete, what else they run, and how much care that takes.
// It looks at words only, never at the disk.
//
// To add a program, add an entry to one of the tables, and a row to
// gate/testdata/classes.txt.
package program

import (
	"strings"

	"github.com/guardrun/guardrun/internal/shell"
)

// Class is the kind of thing that a program does, before its files are looked at.
type Class int

// The classes, from the most harmless. The zero value is for a program that
// does nothing but what its paths say.
const (
	ByPaths Class = iota
	Neutral
	Reader
	GitReader
	Git
	Routine
	Risky
	Unknown
)

// Access is what a program does with a path.
type Access int

// The accesses.
const (
	None    Access = iota
	Mention        // the word may be a file that is read, or no file at all
	List           // reads names and metadata
	Read
	Run     // runs the file as a script
	Module  // runs this Python module, which is the project's if the file exists
	Source  // reads the file into the shell
	Discard // throws away the changes to this file, if it is one
	Work    // writes in this folder as a part of its class
	Make    // creates a folder unless it exists
	Write   // creates a file or replaces its content
	Append
	Modify // edits in place, or changes metadata
	Delete
	Move // moves the path away
)

// A Path is one use of a file.
type Path struct {
	shell.Word
	Access Access
	Tree   bool // all below it too
	Entry  bool // a symlink itself is meant, not its target
	// Sources go into the path under their own names, if it is a folder and
	// Exact is not set.
	Exact   bool
	Sources []shell.Word
	// Link is set if the path becomes a symlink to its source.
	Link bool
}

// An Inner is a command that a program starts.
type Inner struct {
	Words []shell.Word
	Env   []shell.Word // NAME=value to set, NAME to unset
	Dir   []shell.Word // folders to change to, in turn
	// Same is set if the wrapper changes nothing about what the command does.
	Same bool
}

// A Script is text that a program hands to a new shell.
type Script struct {
	Shell string
	Text  shell.Word
	Args  []shell.Word
}

// A Use is what one argument list will do.
type Use struct {
	Name  string // without folder or .exe, in lower case
	Known bool
	Class Class
	Why   string // for the classes Risky and Unknown: "it ..."
	// Denial says why no policy allows it, and Hint what to do instead.
	Denial, Hint string

	Dir     []shell.Word // folders to change to before Paths are opened
	Paths   []Path
	Inner   []Inner
	Scripts []Script
	// Foreign returns the commands in text for cmd or PowerShell, if there is any.
	Foreign func(shell.Scope) []Inner
	// Plain is the command without the program's global options, if it has any.
	Plain []shell.Word

	Builtin bool // the shell runs it, so PATH plays no part
	Busy    bool // even as a reader it starts programs, or needs to write
	Spills  bool // it may write temporary files
	Steered bool // an option makes it run another program
	Reveals bool // it prints the environment
}

// An entry describes programs that take the same arguments. Lists are separated
// by white space.
type entry struct {
	names string
	class Class
	why   string

	values string // options that take a value, other than those below
	reads  string // options whose value is a file that is read
	writes string // options whose value is a file that is written
	chdir  string // options whose value is the folder to work in
	runs   string // options that make it run another program; list those with a value in values too
	risky  string // options that make it Risky

	operands Access
	skip     int    // leading operands that are no files, such as a pattern
	unskip   string // options that take the place of those operands
	tree     string // options that make it recursive; "*" if it always is
	here     bool   // without operands it works on the current folder

	ordered bool // options end at the first operand
	single  bool // long options have a single dash, and letters are not bundled
	builtin bool
	busy    bool
	spills  bool

	// subs describes subcommands, which the first operand names. For one that
	// is not listed, the entry's own class holds.
	subs []entry
	// read does what the fields above cannot say.
	read func(*call)
}

// tables returns all that is known. The first entry with a program's name counts.
func tables() [10][]entry {
	return [...][]entry{readers, builtins, files, git, wrappers, interpreters, toolchains, packagers, system, windowsShells}
}

func lookup(table []entry, name string) *entry {
	for i := range table {
		names := table[i].names
		for end := 0; name != "" && end < len(names); {
			start := strings.Index(names[end:], name)
			if start < 0 {
				break
			}
			start += end
			end = start + len(name)
			if (start == 0 || names[start-1] <= ' ') && (end == len(names) || names[end] <= ' ') && !strings.ContainsAny(name, " \t\n") {
				return &table[i]
			}
		}
	}
	return nil
}

// Name returns the name by which the table knows a program's path.
func Name(path string) string {
	return strings.TrimSuffix(strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:]), ".exe")
}

func find(name string) *entry {
	// python3.12, gcc-14 and mkfs.ext4 are python, gcc and mkfs.
	family := strings.TrimRight(name, "0123456789.-")
	if strings.HasPrefix(name, "mkfs.") || strings.HasPrefix(name, "newfs_") {
		family = "mkfs"
	} else if !shell.Listed("python pypy pip gcc g++ clang clang++ clang-format clang-tidy ruby perl php lua node pytest", family) {
		family = name
	}
	for _, table := range tables() {
		if e := lookup(table, family); e != nil {
			return e
		}
	}
	return nil
}

// Describe says what a command does. input is the text on its standard input,
// if that is known.
func Describe(words []shell.Word, input *shell.Word) Use {
	c := call{Use: Use{Name: Name(words[0].Value)}, input: input, words: words}
	if words[0].Unknown {
		c.raise(Unknown, "its program is known only at run time")
		return c.Use
	}
	e := find(c.Name)
	switch c.Known = e != nil; {
	case !c.Known:
		c.apply(&entry{class: Unknown, why: "guardrun does not know this program", operands: Mention}, words[1:])
	case !e.builtin && len(words) == 2 && (shell.Listed("--help --version", words[1].Value) || e.subs != nil && shell.Listed("-v -V", words[1].Value)):
		c.Class, c.Busy = Reader, true
	default:
		c.apply(e, words[1:])
	}
	if c.Class == ByPaths && len(c.Paths) == 0 {
		c.Class = Neutral
	}
	return c.Use
}
