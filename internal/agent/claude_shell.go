package agent

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Unwrap takes a list that ends in: && eval 'COMMAND' && pwd -P. The line by which
// Claude Code reads the environment ends in: && env.
func (claude) Unwrap(line string) (command, frame string, ok bool) {
	if !strings.Contains(line, "pwd -P") && !strings.HasSuffix(line, "} && env") {
		return "", "", false
	}
	statements := parse(line)
	if len(statements) == 0 || slices.ContainsFunc(statements, isSubshell) {
		return "", "", false
	}
	list, ok := statements[len(statements)-1].Cmd.(*syntax.BinaryCmd)
	if rest, looks := strings.CutSuffix(line, " && env"); ok && looks && int(list.Y.Pos().Offset()) == len(line)-len("env") {
		return "env", rest + " && :", true
	}
	if !ok || list.Op != syntax.AndStmt || strings.Join(words(line, list.Y), " ") != "pwd -P" {
		return "", "", false
	}
	eval := list.X
	if before, ok := eval.Cmd.(*syntax.BinaryCmd); ok && before.Op == syntax.AndStmt {
		eval = before.Y
	}
	args := words(line, eval)
	if len(args) != 2 || args[0] != "eval" {
		return "", "", false
	}
	word := eval.Cmd.(*syntax.CallExpr).Args[1]
	return args[1], line[:word.Pos().Offset()] + ":" + line[word.End().Offset():], true
}

// Intercept takes the line that would dump the user's aliases and functions into a
// snapshot, and makes that file empty; Claude Code then adds its own functions and PATH.
// Every later command sources the snapshot, so no command may write it, and an alias
// would give a word another meaning than the gate saw.
func (claude) Intercept(line string) (Interception, error) {
	path := claudeSnapshot(line)
	if path == "" {
		return NotIntercepted, nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		_, err = file.WriteString("# guardrun leaves out the aliases and functions of the user's shell.\n")
		err = cmp.Or(err, file.Close())
	}
	if err != nil {
		return Handled, fmt.Errorf("the snapshot of Claude Code's shell: %w", err)
	}
	return Handled, nil
}

// claudeSnapshot returns the file that such a line would write, or "" for any other line.
func claudeSnapshot(line string) string {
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

func (claude) Sourced() []string {
	if os.Getenv("CLAUDE_CODE_SHELL") == "" {
		return nil
	}
	return []string{claudeDir("shell-snapshots"), claudeDir("rm-guard"), claudeDir("session-env")}
}

func (c claude) Prologue() string {
	session := os.Getenv("CLAUDE_CODE_SESSION_ID")
	if c.Sourced() == nil || !filepath.IsLocal(session) {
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
