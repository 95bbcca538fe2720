package setting

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/spelling"
	"github.com/guardrun/guardrun/internal/setting/tomlfile"
)

// Value is a single setting, or one item of a list. The values of a grant
// follow its grant.match.
type Value struct {
	Key *Key
	// Text is empty for an empty auto_allow, which switches off its default.
	Text   string
	Scope  Scope
	Origin string // a file, an option or a variable
	Line   int
	// Pinned marks a value from pinned content that the file no longer has.
	Pinned bool
	// Waits is the trust that is lacking, if the value is not in force.
	Waits Need

	grant string // the match of its grant
}

// parse returns the values of a settings file, with paths as they are written.
func parse(scope Scope, path, content string) ([]Value, error) {
	if content == "" {
		return nil, nil
	}
	entries, err := tomlfile.Parse(content)
	p := parser{like: Value{Scope: scope, Origin: path}}
	for i := 0; err == nil && i < len(entries); i++ {
		err = p.entry(entries[i])
	}
	if err == nil {
		err = p.endGroup()
	}
	if cause, ok := errors.AsType[*tomlfile.Error](err); ok {
		err = hint.Wrap(fmt.Errorf("%s:%d: %s", path, cause.Line, cause.Message), "nothing runs until that line is corrected")
	}
	return p.values, err
}

type parser struct {
	like   Value
	values []Value
	seen   []Value // a Key and Line for each key so far
	// group is the open [[table]], and groupAt where its values start.
	group              string
	groupAt, groupLine int
}

func fault(line int, message string) error {
	return &tomlfile.Error{Line: line, Message: message}
}

func (p *parser) entry(e tomlfile.Entry) error {
	name := strings.ToLower(e.Key)
	if !strings.HasPrefix(name, p.group+".") {
		if err := p.endGroup(); err != nil {
			return err
		}
	}
	table, _, _ := strings.Cut(name, ".")
	repeats := name == "grant" || name == "program"
	switch key := Lookup(name); {
	case repeats && e.Kind == tomlfile.ListTable:
		p.group, p.groupAt, p.groupLine = name, len(p.values), e.Line
	case repeats && (e.Kind != list || len(e.Items) > 0), key != nil && key.Grouped && p.group == "":
		return fault(e.Line, "a "+table+" starts with the line [["+table+"]]")
	case repeats:
	case name == "rules" || name == "sandbox" || name == "undo" || name == "limits":
		if e.Kind != tomlfile.Table {
			return fault(e.Line, name+" is a table, which starts with the line ["+name+"]")
		}
	case name == "version":
		if e.Kind != text || e.Items[0].Text != formatVersion {
			return fault(e.Line, `this guardrun reads only version = "`+formatVersion+`"`)
		}
	case key == nil || key.noFile:
		return fault(e.Line, unknown(e))
	default:
		return p.assign(key, e)
	}
	return nil
}

func (p *parser) assign(key *Key, e tomlfile.Entry) error {
	if i := slices.IndexFunc(p.seen, func(v Value) bool { return v.Key == key }); i >= 0 {
		return fault(e.Line, fmt.Sprintf("%s is already set on line %d", key.Name, p.seen[i].Line))
	}
	p.seen = append(p.seen, Value{Key: key, Line: e.Line})
	if e.Kind != key.Kind {
		return fault(e.Line, wrongKind(key, e))
	}
	if key.Name == "auto_allow" && len(e.Items) == 0 {
		p.add(key, "", e.Line)
	}
	p.values = slices.Grow(p.values, len(e.Items))
	for _, item := range e.Items {
		value, err := key.Normalize(item.Text)
		if err == nil && key.IsPath {
			err = checkPath(key, value)
		}
		if err == nil && p.like.Scope == User && key.IsPath && !key.IsList() && isRelative(key, value) {
			err = fmt.Errorf("%q would lie in each project, where commands can write; start it with / or ~/", value)
		}
		if err != nil {
			return fault(item.Line, key.Name+": "+err.Error())
		}
		p.add(key, value, item.Line)
	}
	return nil
}

func (p *parser) add(key *Key, text string, line int) {
	value := p.like
	value.Key, value.Text, value.Line = key, text, line
	p.values = append(p.values, value)
}

// endGroup moves the open grant's match, or program's name, to its front.
func (p *parser) endGroup() error {
	if p.group == "" {
		return nil
	}
	grant := p.values[p.groupAt:]
	find := func(name string) int {
		return slices.IndexFunc(grant, func(v Value) bool { return v.Key.Name == name })
	}
	i := max(find("grant.match"), find("program.name"))
	switch {
	case p.group == "program" && (i < 0 || find("program.class") < 0):
		return fault(p.groupLine, `this program lacks a name or a class, such as name = "mdlint" and class = "read"`)
	case i < 0:
		return fault(p.groupLine, `this grant lacks a match, such as match = "Bash(gh *)"`)
	}
	match := grant[i]
	copy(grant[1:], grant[:i])
	grant[0] = match
	// Tables for one program differ in their subcommands.
	owner := match.Text
	for _, v := range grant {
		if v.Key.Name == "program.subcommands" {
			owner += " " + v.Text
		}
	}
	for j := range grant {
		if j > 0 || owner != match.Text {
			grant[j].grant = owner
		}
	}
	p.group = ""
	p.seen = slices.DeleteFunc(p.seen, func(v Value) bool { return v.Key.Grouped })
	return nil
}

func wrongKind(key *Key, e tomlfile.Entry) string {
	wanted := map[tomlfile.Kind]string{
		text: "a string in quotes", toggle: "true or false, without quotes", number: "a whole number, without quotes",
		list: `a list of strings, as in ["...", "..."]`,
	}[key.Kind]
	message := key.Name + " must be " + wanted
	_, leaf := split(key.Name)
	for _, other := range keys {
		if _, otherLeaf := split(other.Name); otherLeaf == leaf && other.Kind == e.Kind {
			return message + "; or did you mean " + placed(other.Name) + "?"
		}
	}
	return message
}

func split(name string) (table, leaf string) {
	i := strings.LastIndexByte(name, '.')
	return name[:max(i, 0)], name[i+1:]
}

// placed names a key along with where it belongs.
func placed(name string) string {
	switch table, leaf := split(name); table {
	case "":
		return leaf + " at the top, before any [table]"
	case "grant", "program":
		return leaf + " under [[" + table + "]]"
	default:
		return leaf + " under [" + table + "]"
	}
}

// unknown names the nearest key, in the same table unless another has one that is
// nearer by two edits.
func unknown(e tomlfile.Entry) string {
	table, leaf := split(strings.ToLower(e.Key))
	if e.Kind == tomlfile.Table || e.Kind == tomlfile.ListTable {
		nearest, _ := spelling.Nearest(e.Key, "[rules]", "[sandbox]", "[undo]", "[limits]", "[[grant]]", "[[program]]")
		return fmt.Sprintf("unknown table %.80q; did you mean %s?", e.Key, nearest)
	}
	best, bestScore := "", 0
	for _, key := range keys {
		keyTable, keyLeaf := split(key.Name)
		_, edits := spelling.Nearest(leaf, keyLeaf)
		score := 2 * edits
		if keyTable != table {
			score += 3
		}
		if !key.noFile && (best == "" || score < bestScore) {
			best, bestScore = key.Name, score
		}
	}
	if bestTable, bestLeaf := split(best); bestTable == table {
		return fmt.Sprintf("unknown key %.80q; did you mean %s?", e.Key, bestLeaf)
	}
	return fmt.Sprintf("unknown key %.80q; did you mean %s?", e.Key, placed(best))
}
