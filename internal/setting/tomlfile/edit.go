package tomlfile

import (
	"slices"
	"strings"
)

// Append returns text with values added to the list table.name, which is made
// if need be. Comments, line ends and a byte-order mark stay as they are.
func Append(text, table, name string, values ...string) (string, error) {
	entries, err := Parse(text)
	if err != nil || len(values) == 0 {
		return text, err
	}
	e := editor{text: text, newline: "\n"}
	if strings.Contains(text, "\r\n") {
		e.newline = "\r\n"
	}
	for _, value := range values {
		e.values = append(e.values, Quote(value))
	}
	find := func(match func(key string) bool) int {
		return slices.IndexFunc(entries, func(entry Entry) bool { return match(strings.ToLower(entry.Key)) })
	}
	list := find(func(key string) bool { return key == table+"."+name })
	sibling := find(func(key string) bool { return key == table || strings.HasPrefix(key, table+".") })
	assignment := name + " = [" + e.newline + e.rows("  ") + "]" + e.newline
	switch {
	case list >= 0 && entries[list].Kind != Strings:
		return "", &Error{entries[list].Line, name + " is not a list of strings"}
	case list >= 0:
		e.extend(entries[list])
	case sibling < 0:
		e.endLine(len(text))
		if strings.Trim(text, byteOrderMark+"\r\n") != "" {
			e.text += e.newline
		}
		e.text += "[" + table + "]" + e.newline + assignment
	case entries[sibling].Kind != Table: // the table is made by dotted keys
		spelled, _, _ := strings.Cut(entries[sibling].Key, ".")
		e.insert(entries[sibling].keyStart, spelled+"."+assignment)
	case text[entries[sibling].start] == '{':
		assignment = " " + name + " = [" + strings.Join(e.values, ", ") + "]"
		if find(func(key string) bool { return strings.HasPrefix(key, table+".") }) >= 0 {
			assignment += ","
		}
		e.insert(entries[sibling].start+1, assignment)
	default:
		e.insert(e.endLine(entries[sibling].end), assignment)
	}
	_, err = Parse(e.text)
	return e.text, err
}

type editor struct {
	text    string
	newline string
	values  []string // quoted
}

func (e *editor) insert(at int, text string) {
	e.text = e.text[:at] + text + e.text[at:]
}

func (e *editor) rows(indent string) string {
	return indent + strings.Join(e.values, ","+e.newline+indent) + "," + e.newline
}

// endLine returns where the line after that of at starts, ending it if need be.
func (e *editor) endLine(at int) int {
	if n := strings.IndexByte(e.text[at:], '\n'); n >= 0 {
		return at + n + 1
	}
	if strings.TrimPrefix(e.text, byteOrderMark) != "" && !strings.HasSuffix(e.text, "\n") {
		e.text += e.newline
	}
	return len(e.text)
}

// indentation returns what precedes at on its line, if that is only blanks.
func indentation(text string, at int) (string, bool) {
	before := text[strings.LastIndexByte(text[:at], '\n')+1 : at]
	return before, strings.Trim(before, " \t") == ""
}

// extend follows the list's layout: one row for each value, or all on one.
func (e *editor) extend(list Entry) {
	closer := list.end - 1
	before, ownRow := indentation(e.text, closer)
	if len(list.Items) == 0 {
		if ownRow {
			e.insert(closer-len(before), e.rows(before+"  "))
		} else {
			e.insert(closer, e.newline+e.rows("  "))
		}
		return
	}
	last := list.Items[len(list.Items)-1]
	if ownRow {
		indent, ok := indentation(e.text, last.start)
		if !ok {
			indent = before + "  "
		}
		e.insert(closer-len(before), e.rows(indent))
	} else {
		e.insert(max(last.end, last.comma+1), " "+strings.Join(e.values, ", "))
	}
	if last.comma == 0 {
		e.insert(last.end, ",")
	}
}

// Remove returns text without the items that drop picks from the lists of a
// table. Comments stay, also those beside a removed item.
func Remove(text, table string, drop func(value string) bool) (string, error) {
	entries, err := Parse(text)
	if err != nil {
		return "", err
	}
	for _, entry := range slices.Backward(entries) {
		if entry.Kind != Strings || !strings.HasPrefix(strings.ToLower(entry.Key), table+".") {
			continue
		}
		for _, item := range slices.Backward(entry.Items) {
			if drop(item.Text) {
				text = cut(text, item)
			}
		}
	}
	_, err = Parse(text)
	return text, err
}

func cut(text string, item Item) string {
	before, after := text[:item.start], text[item.end:]
	if item.comma > 0 {
		after = text[item.end:item.comma] + text[item.comma+1:]
	}
	after = strings.TrimLeft(after, " \t")
	indent, startsRow := indentation(text, item.start)
	if rest, endsRow := strings.CutPrefix(strings.TrimPrefix(after, "\r"), "\n"); startsRow && endsRow {
		return strings.TrimSuffix(before, indent) + rest
	}
	return before + after
}
