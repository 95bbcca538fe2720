package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/guardrun/guardrun/internal/command/portquery"
)

// What lsof and fuser print about a port is followed through filters, variables and
// substitutions, so that a kill can be judged by who has that port. Its value names
// the command, in a form that no source text has.
const (
	ownerPids  = "${pids from "
	ownerTable = "${table from "
)

// PortOwners returns the query if the word holds only pids that answer it.
func (w Word) PortOwners() (portquery.Query, bool) {
	text, found := strings.CutPrefix(w.Value, ownerPids)
	if text, ends := strings.CutSuffix(text, "}"); w.Unknown && found && ends {
		return portquery.Parse(strings.Split(text, " "))
	}
	return portquery.Query{}, false
}

func isOwners(w *Word) bool {
	return w != nil && w.Unknown && (strings.HasPrefix(w.Value, ownerPids) || strings.HasPrefix(w.Value, ownerTable))
}

// printedOwners is printed for a query, and for a filter of its output that adds nothing.
func printedOwners(words []Word, input *Word) *Word {
	tool := portquery.Tool(words[0].Value)
	if tool == "" && !isOwners(input) || slices.ContainsFunc(words, func(w Word) bool { return w.Unknown }) {
		return nil
	}
	argv := Values(words)
	if query, ok := portquery.Parse(argv); ok {
		form := ownerTable
		if query.PidsOnly {
			form = ownerPids
		}
		return &Word{Value: form + tool + " " + strings.Join(argv[1:], " ") + "}", Unknown: true}
	} else if tool != "" {
		return nil
	}
	if command, isTable := strings.CutPrefix(input.Value, ownerTable); isTable && printsSecondColumn(argv) {
		return &Word{Value: ownerPids + command, Unknown: true}
	} else if picksLines(argv) || !isTable && joinsLines(argv) {
		return input
	}
	return nil
}

func picksLines(argv []string) bool {
	var options string
	var operands []string
	for _, arg := range argv[1:] {
		if letters, isOption := strings.CutPrefix(arg, "-"); isOption {
			options += letters
		} else {
			operands = append(operands, arg)
		}
	}
	switch argv[0] {
	case "head", "tail":
		return strings.Trim(options, "n0123456789") == "" && strings.Trim(strings.Join(operands, ""), "+0123456789") == ""
	case "sort", "uniq":
		return strings.Trim(options, "unr") == "" && len(operands) == 0
	case "grep":
		return strings.Trim(options, "ivwEF") == "" && len(operands) == 1
	}
	return false
}

func joinsLines(argv []string) bool {
	return slices.Equal(argv, []string{"xargs"}) || slices.Equal(argv, []string{"tr", `\n`, " "})
}

func printsSecondColumn(argv []string) bool {
	if len(argv) != 2 || argv[0] != "awk" {
		return false
	}
	_, action, _ := strings.Cut(strings.ReplaceAll(argv[1], " ", ""), "{")
	return action == "print$2}"
}

// startsWithQuery reports whether the first command of a pipeline is lsof or fuser.
func startsWithQuery(stmt *syntax.Stmt) bool {
	for range MaxDepth {
		pipe, ok := stmt.Cmd.(*syntax.BinaryCmd)
		if !ok {
			break
		}
		stmt = pipe.X
	}
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && portquery.Tool(call.Args[0].Lit()) != ""
}

// withoutFallback returns the statement before "|| true", which prints nothing, or else stmt.
func (r *reader) withoutFallback(stmt *syntax.Stmt) *syntax.Stmt {
	if or, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && or.Op == syntax.OrStmt && slices.Contains([]string{"true", ":", "echo", `echo ""`, "echo ''"}, r.src.of(or.Y)) {
		return or.X
	}
	return stmt
}
