package agent

import (
	"os"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/guardrun/guardrun/internal/base/home"
)

// Wrapped is a line that has the shape of an agent's wrapper. Anybody can write
// such a line, so the shape says nothing of what the rest of it does.
type Wrapped struct {
	Agent   Name
	Command string // as the model gave it
	Frame   string // the line with : in its place
}

// Unwrap finds the model's command in a line of Claude Code or Gemini CLI. The
// gate must have accepted the line, for its limits on size and depth.
func Unwrap(line string) (Wrapped, bool) {
	if !strings.Contains(line, "pwd -P") && !strings.Contains(line, "' EXIT\n") && !strings.HasSuffix(line, "} && env") {
		return Wrapped{}, false
	}
	statements := parse(line)
	for i, statement := range statements {
		if subshell, ok := statement.Cmd.(*syntax.Subshell); ok {
			return unwrapGemini(line, subshell)
		}
		if i == len(statements)-1 {
			return unwrapClaude(line, statement)
		}
	}
	return Wrapped{}, false
}

// unwrapClaude takes a list that ends in: && eval 'COMMAND' && pwd -P. Its own
// look at the environment ends in: && env.
func unwrapClaude(line string, statement *syntax.Stmt) (Wrapped, bool) {
	list, ok := statement.Cmd.(*syntax.BinaryCmd)
	if rest, looks := strings.CutSuffix(line, " && env"); ok && looks && int(list.Y.Pos().Offset()) == len(line)-len("env") {
		return Wrapped{Claude, "env", rest + " && :"}, true
	}
	if !ok || list.Op != syntax.AndStmt || strings.Join(words(line, list.Y), " ") != "pwd -P" {
		return Wrapped{}, false
	}
	eval := list.X
	if before, ok := eval.Cmd.(*syntax.BinaryCmd); ok && before.Op == syntax.AndStmt {
		eval = before.Y
	}
	args := words(line, eval)
	if len(args) != 2 || args[0] != "eval" {
		return Wrapped{}, false
	}
	word := eval.Cmd.(*syntax.CallExpr).Args[1]
	return Wrapped{Claude, args[1], line[:word.Pos().Offset()] + ":" + line[word.End().Offset():]}, true
}

// unwrapGemini takes a subshell whose first line sets a trap.
func unwrapGemini(line string, subshell *syntax.Subshell) (Wrapped, bool) {
	if len(subshell.Stmts) < 2 {
		return Wrapped{}, false
	}
	if trap := words(line, subshell.Stmts[0]); len(trap) != 3 || trap[0] != "trap" {
		return Wrapped{}, false
	}
	start, end := subshell.Stmts[0].End().Offset(), subshell.Rparen.Offset()
	if start > end || int(end) > len(line) {
		return Wrapped{}, false
	}
	return Wrapped{Gemini, strings.TrimSpace(line[start:end]), line[:start] + "\n:\n" + line[end:]}, true
}

// ClaudeSnapshot returns the file into which a line of Claude Code's would dump
// the aliases and functions of the user's shell, or "" for any other line.
func ClaudeSnapshot(line string) string {
	const variable = "SNAPSHOT_FILE="
	// The assignment stands on one of the first lines, which bounds the parsing.
	head := line[:min(len(line), 4096)]
	before, after, ok := strings.Cut(head, variable)
	if !ok {
		return ""
	}
	value, _, _ := strings.Cut(after, "\n")
	statements := parse(before + variable + value)
	if len(statements) == 0 {
		return ""
	}
	call, ok := statements[len(statements)-1].Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) > 0 || len(call.Assigns) != 1 || call.Assigns[0].Value == nil || int(call.Pos().Offset()) != len(before) {
		return ""
	}
	path, _ := literal(head, call.Assigns[0].Value)
	dir := claudeDir("shell-snapshots")
	if named, _ := filepath.Match("snapshot-*.sh", filepath.Base(path)); !named || !filepath.IsAbs(path) || path != filepath.Join(dir, filepath.Base(path)) {
		return ""
	}
	return path
}

func claudeDir(name string) string { return home.Path("CLAUDE_CONFIG_DIR", ".claude", name) }

// Sourced returns the folders from which the calling agent's wrapper runs code
// ahead of every command.
func Sourced() []string {
	if os.Getenv("CLAUDE_CODE_SHELL") == "" {
		return nil
	}
	return []string{claudeDir("shell-snapshots"), claudeDir("rm-guard"), claudeDir("session-env")}
}

// Prologue returns what the user's hooks have told Claude Code to run ahead of
// every command of the calling session.
func Prologue() string {
	session := os.Getenv("CLAUDE_CODE_SESSION_ID")
	if Sourced() == nil || !filepath.IsLocal(session) {
		return ""
	}
	dir := filepath.Join(claudeDir("session-env"), session)
	files, _ := os.ReadDir(dir)
	var all strings.Builder
	for _, file := range files {
		text, _ := os.ReadFile(filepath.Join(dir, file.Name()))
		all.WriteString(string(text) + "\n")
	}
	return all.String()
}

// StartSnapshot stands in for that line, none of which runs: it makes the file,
// empty, and Claude Code adds its own functions and PATH. Every later command
// sources the file, so no command may have a hand in it. Nor should an alias
// give a word another meaning than the gate saw.
func StartSnapshot(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err := file.WriteString("# guardrun leaves out the aliases and functions of the user's shell.\n"); err != nil {
		_ = file.Close()
		return err
	}
	return file.Close()
}

func parse(line string) []*syntax.Stmt {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	return file.Stmts
}

// words returns those of a simple command that has only constant ones, else nil.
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
