// Package program knows what programs do with their arguments: which files
// they read, write or delete, what else they run, and how much care that takes.
// It looks at words only, never at the disk.
//
// To add a program, add an entry to one of the tables, and a row to
// gate/testdata/classes.txt.
package program

import (
	"strings"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/portquery"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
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
	Discards     // it loses work in the repository
	Download     // a plain GET
	Risky        // it may do lasting harm, going by a name or an option
	Irreversible // it acts where no journal reaches
	Unknown
	Request // any other request to a server
)

// A Note is one reason for care, and the class that it gives.
type Note struct {
	Class Class
	Why   string // "it ..."; empty if the class says it all
}

// A Target is a process to be signalled, by its number, by a file that holds
// that, by its port, or else by a regular expression for its name.
type Target struct {
	Pid     int
	File    string
	Ports   *portquery.Query
	Pattern string
	Full    bool // the pattern is for the whole command line
}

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
	// Fed is set if the wrapper only supplies arguments.
	Fed bool
	// Own is set if the name is looked for among the project's tools, and Local
	// if it is one of them only where node_modules has it.
	Own, Local bool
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
	Class Class  // the gravest of Notes
	Notes []Note // one for each class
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

	// Prefix is how many words make a rule that is safe with any further arguments.
	Prefix int

	Worktree  Worktree
	Needs     []Need
	Sets      []gitconfig.Entry // in the config of the repository that it works in
	Privilege Privilege
	Signals   []Target
	Sweeps    []vocab.Sweep
	// Repositories are those that git names, and Remote is set if one is on another machine.
	Repositories []shell.Word
	Remote       bool
	// Elsewhere is text for the shell of another machine.
	Elsewhere []shell.Word
	// Aim is set if a scope can cover what makes it irreversible.
	Aim *Aim
	// UsesStore is set if its name says that it changes a database.
	UsesStore bool
	// Retargets is set if it may change the current branch or the remotes.
	Retargets bool

	Online bool // it is sure to need the network, or a server on this machine
	// Local is set if all that it does is to talk to a server on this machine, and
	// Submits if its request may change something there.
	Local, Submits bool
	// Internet is set if it is of no use at all without TCP.
	Internet bool
	Builtin  bool // the shell runs it, so PATH plays no part
	Busy     bool // even as a reader it starts programs, or needs to write
	Spills   bool // it may write temporary files
	Steered  bool // an option makes it run another program
	Reveals  bool // it prints the environment
	// RunsInput is set if it runs code from a standard input that is not known.
	RunsInput bool
}

// Irreversible says why the command cannot be undone, or is empty.
func (u Use) Irreversible() string {
	for _, note := range u.Notes {
		if note.Class == Irreversible || note.Class == Request {
			return note.Why
		}
	}
	return ""
}

// An entry describes programs that take the same arguments. Lists are separated
// by white space.
type entry struct {
	names string
	class Class
	why   string // what is true of every use: "it ..."

	values string // options that take a value, other than those below
	reads  string // options whose value is a file that is read
	writes string // options whose value is a file that is written
	chdir  string // options whose value is the folder to work in
	runs   string // options that make it run another program; list those with a value in values too

	risky   string // options that make it graver
	then    Class  // the class that they give; Risky if it is not set
	because string // what is true with them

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
	online  bool
	exact   bool // further arguments can make it do anything, so it gets no prefix rule

	// subs describes subcommands, which the first operand names. For one that
	// is not listed, the entry's own class holds.
	subs []entry
	// read does what the fields above cannot say.
	read func(*call)
}

// tables returns all that is known. The first entry with a program's name counts.
func tables() [21][]entry {
	return [...][]entry{
		readers, builtins, files, git, wrappers, launchers, interpreters, toolchains, node, packagers, runners, migrators, forges, requests,
		services, containers, databases, apple, system, utilities, windowsShells,
	}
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

// UnknownProgram is the note on a program that is in no table.
const UnknownProgram = "guardrun does not know this program"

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
		c.apply(&entry{class: Unknown, why: UnknownProgram, operands: Mention}, words[1:])
		c.looksInside()
	case !e.builtin && len(words) == 2 && (shell.Listed("--help --version", words[1].Value) || e.subs != nil && shell.Listed("-v -V", words[1].Value)):
		c.raise(Reader, "it prints its version or its help")
		c.Busy = true
	default:
		c.apply(e, words[1:])
	}
	if c.Class == ByPaths && len(c.Paths) == 0 {
		c.Class = Neutral
	}
	c.Prefix, c.Retargets = c.prefix(), c.retargets()
	c.UsesStore = c.UsesStore && (!c.onlyLooks || c.Class > Routine)
	c.sweeps()
	return c.Use
}

// prefix counts the program and the words that say what it is to do.
func (c *call) prefix() int {
	switch {
	case c.exact || c.Steered || len(c.Inner)+len(c.Scripts)+len(c.Needs)+len(c.Signals) > 0:
	case c.Class == Routine:
		return 1 + c.depth
	case c.Known:
	case len(c.operands) == 0 && !c.has("-c -e --eval"):
		return 1
	case strings.Trim(c.args[0].Value, "abcdefghijklmnopqrstuvwxyz-") == "" && !shell.Listed("run exec eval x shell", c.args[0].Value):
		return 2
	}
	return 0
}
