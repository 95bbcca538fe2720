package agent

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Wrapped is a line that has the shape of an agent's wrapper. Anybody can write
// such a line, so the shape says nothing of what the rest of it does.
type Wrapped struct {
	Agent   Adapter
	Command string // as the model gave it
	Frame   string // the line with : in its place
	IsSetup bool   // the command is the agent's own, and no call of the model's
}

// Unwrap finds the model's command in any agent's wrapper. The gate must have
// accepted the line, for its limits on size and depth.
func Unwrap(line string) (Wrapped, bool) {
	for _, a := range All() {
		if wrapped, ok := a.Unwrap(line); ok {
			wrapped.Agent = a
			return wrapped, true
		}
	}
	return Wrapped{}, false
}

// An Interception says what becomes of a line that an agent gives its shell.
type Interception int

// The interceptions. Nothing of an intercepted line is run.
const (
	NotIntercepted Interception = iota
	Handled                     // the adapter has done what the line stands for
	HookCall                    // the line is the agent's call of guardrun's hook
)

// Sourced returns the folders from which the calling agent's wrapper runs code
// before every command.
func Sourced() (dirs []string) {
	for _, a := range All() {
		dirs = append(dirs, a.Sourced()...)
	}
	return dirs
}

// SimpleCommand returns the words of a line that is one simple command with constant
// words, else nil. joined tells that it ends in 2>&1, the one redirection that it
// may have. The gate must have accepted the line, as for Unwrap.
func SimpleCommand(line string) (list []string, joined bool) {
	statements := parse(line)
	if len(statements) != 1 || statements[0].Background || statements[0].Negated {
		return nil, false
	}
	for _, r := range statements[0].Redirs {
		if joined = r.Op == syntax.DplOut && r.N != nil && r.N.Value == "2" && r.Word.Lit() == "1"; !joined {
			return nil, false
		}
	}
	return words(line, statements[0]), joined
}
func parse(line string) []*syntax.Stmt {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	return file.Stmts
}

// words returns the words of a simple command if all are constant, else nil.
func words(line string, statement *syntax.Stmt) []string {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Assigns) > 0 {
		return nil
	}
	var list []string
	for _, word := range call.Args {
		text, ok := literal(line, word)
		if !ok {
			return nil
		}
		list = append(list, text)
	}
	return list
}

// literal returns the value of a word that is only quoted text and plain
// characters.
func literal(line string, word *syntax.Word) (string, bool) {
	var text strings.Builder
	for _, part := range word.Parts {
		if double, ok := part.(*syntax.DblQuoted); ok && !double.Dollar && len(double.Parts) == 1 {
			part = double.Parts[0]
		}
		switch part := part.(type) {
		case *syntax.SglQuoted:
			if part.Dollar {
				return "", false
			}
			// The parser's Value has lost the CR of each CRLF.
			text.WriteString(line[part.Left.Offset()+1 : part.Right.Offset()])
		case *syntax.Lit:
			if strings.ContainsAny(part.Value, `\*?[{~`) {
				return "", false
			}
			text.WriteString(part.Value)
		default:
			return "", false
		}
	}
	return text.String(), true
}

func isSubshell(statement *syntax.Stmt) bool {
	_, ok := statement.Cmd.(*syntax.Subshell)
	return ok
}
