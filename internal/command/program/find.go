package program

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

const (
	// findNarrowing are the tests that pick some files among many. Type and depth
	// do not: what they leave is no project any more.
	findNarrowing = `-path -ipath -wholename -iwholename -regex -iregex -lname -ilname -newer* -anewer -cnewer -mtime -mmin
		-atime -amin -ctime -cmin -size -perm -user -group -uid -gid -inum -samefile -links -used -fstype -Bmin -Btime -Bnewer -flags`
	findValues = "-type -xtype -maxdepth -mindepth -printf -regextype -context"
	findFlags  = `-print -print0 -ls -quit -depth -d -xdev -mount -follow -daystart -noleaf -true -false -a -and
		-readable -writable -nowarn -warn -ignore_readdir_race -H -L -P -E -x -s`
	maxFindUses = 256
)

// A selection is the names that may reach a point of find's expression. "*"
// is every file, and "?" some files of whatever name.
type selection []string

type findExpression struct {
	*call
	roots, rest []shell.Word
	names       shell.Matcher
	depth, uses int
	skipsTop    bool // a test rules out the folders directly below a root
	excludes    bool // something is pruned or negated
}

func readFind(c *call) {
	f := findExpression{call: c, rest: c.args}
	for len(f.rest) > 0 && shell.Listed("-H -L -P -E -x -s -O* --", f.rest[0].Value) {
		f.rest = f.rest[1:]
	}
	for len(f.rest) > 0 && !shell.Listed("-* ( !", f.rest[0].Value) {
		f.roots, f.rest = append(f.roots, f.rest[0]), f.rest[1:]
	}
	if len(f.roots) == 0 {
		f.roots = shell.Words(".")
	}
	if c.raise(Reader, ""); slices.ContainsFunc(f.roots[1:], shell.Word.Vague) {
		c.raise(Unknown, "guardrun cannot read its expression")
	}
	c.add(List, f.roots...)
	for len(f.rest) > 0 {
		f.alternatives(selection{"*"})
	}
}

func (f *findExpression) next() shell.Word {
	if len(f.rest) == 0 {
		return shell.Word{}
	}
	word := f.rest[0]
	f.rest = f.rest[1:]
	return word
}

// alternatives reads up to a closing parenthesis, and returns what passes.
func (f *findExpression) alternatives(given selection) selection {
	var passed selection
	current := given
	for len(f.rest) > 0 && f.rest[0].Value != ")" {
		if shell.Listed("-o -or ,", f.rest[0].Value) {
			f.next()
			passed, current = append(passed, current...), given
		} else {
			current = f.term(current)
		}
	}
	f.next()
	passed = append(passed, current...)
	slices.Sort(passed)
	if passed = slices.Compact(passed); len(passed) > maxFindUses {
		return selection{"?"}
	}
	return passed
}

func (f *findExpression) term(given selection) selection {
	f.depth++
	defer func() { f.depth-- }()
	some := given
	if slices.Contains(given, "*") {
		some = selection{"?"}
	}
	switch word := f.next(); {
	case f.depth > shell.MaxDepth:
		f.raise(Unknown, "its expression is nested too deeply")
		f.rest = nil
	case word.Value == "(":
		return f.alternatives(given)
	case shell.Listed("! -not", word.Value):
		f.excludes = true
		f.term(given)
	case word.Value == "-prune":
		f.excludes = true
	case shell.Listed("-name -iname", word.Value):
		if name := f.next(); name.Unknown {
			return some
		} else if strings.Trim(name.Value, "*") != "" {
			return selection{name.Value}
		}
	case shell.Listed("-path -ipath -wholename", word.Value):
		switch path := strings.TrimPrefix(f.next().Value, "./"); {
		case strings.Trim(path, "*") == "":
		case shell.Listed(".git .git/* */.git", path), strings.HasPrefix(path, "*/.git/"):
			return selection{strings.TrimPrefix(path, "*/")}
		default:
			return some
		}
	case shell.Listed(findNarrowing, word.Value):
		f.next()
		return some
	case shell.Listed("-empty -nouser -nogroup -executable", word.Value):
		return some
	case shell.Listed(findValues, word.Value):
		value := f.next().Value
		f.skipsTop = f.skipsTop || word.Value == "-mindepth" && value > "1" || word.Value == "-type" && value != "d"
		if strings.HasSuffix(word.Value, "type") && shell.Listed("l p s", value) {
			return some
		}
	case word.Value == "-delete":
		f.addTrees(Delete, f.found(given)...)
	case shell.Listed("-exec -execdir -ok -okdir", word.Value):
		f.exec(given, strings.HasSuffix(word.Value, "dir"))
		return some
	case shell.Listed("-fprint -fprint0 -fls -fprintf", word.Value):
		if f.add(Write, f.next()); word.Value == "-fprintf" {
			f.next()
		}
	case !shell.Listed(findFlags, word.Value):
		f.raise(Unknown, "guardrun cannot read its expression")
	}
	return given
}

// found returns words that stand for the files of a selection.
func (f *findExpression) found(names selection) []shell.Word {
	var words []shell.Word
	if f.uses += len(f.roots) * len(names); f.uses > 100*maxFindUses {
		return []shell.Word{{Value: "{}", Unknown: true}}
	}
	for _, root := range f.roots {
		for _, name := range names {
			switch {
			case name == "*":
				words = append(words, everything(root))
				continue
			case name != "?" && f.names.Match(name, ".git") && !f.skipsTop && (name == ".git" || !f.excludes):
				name = ".git"
			case name == ".git":
				name = "?"
			}
			words = append(words, under(root, shell.Word{Value: name, Unknown: true, Sample: true}))
		}
	}
	return words
}

func (f *findExpression) exec(names selection, elsewhere bool) {
	var template []shell.Word
	for len(f.rest) > 0 {
		word := f.next()
		if word.Value == ";" || word.Value == "+" && len(template) > 0 && template[len(template)-1].Value == "{}" {
			break
		}
		template = append(template, word)
	}
	f.Busy = true
	files := f.found(names)
	if len(files)*len(template) > 100*maxFindUses {
		files = []shell.Word{{Value: "{}", Unknown: true}}
	}
	if elsewhere && slices.ContainsFunc(f.roots, func(root shell.Word) bool { return root.Value != "." }) {
		f.raise(Unknown, "it runs a command in folders that are known only at run time")
	}
	for _, file := range files {
		f.start(Inner{Words: fill(template, "{}", file), Fed: !elsewhere})
	}
}

// fill puts an item in place of each mark.
func fill(template []shell.Word, mark string, item shell.Word) []shell.Word {
	words := slices.Clone(template)
	for i, word := range words {
		switch {
		case word.Value == mark:
			words[i] = item
		case strings.Count(word.Value, mark) > shell.MaxDepth:
			words[i] = shell.Word{Value: word.Value, Unknown: true}
		case strings.HasPrefix(word.Value, mark) && !word.Unknown:
			words[i] = item.With(strings.ReplaceAll(word.Value, mark, item.Value))
		case strings.Contains(word.Value, mark):
			words[i] = shell.Word{Value: strings.ReplaceAll(word.Value, mark, "${item}"), Unknown: true}
		}
	}
	return words
}
