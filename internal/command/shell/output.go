package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/guardrun/guardrun/internal/base/paths"
)

// freshName stands for the name that mktemp chooses.
const freshName = "/tmp.XXXXXXXXXX"

// foreseen returns the value of a command substitution that has just been
// read, for the few commands whose output can be told.
func (e *expander) foreseen(stmts []*syntax.Stmt) (Word, bool) {
	if len(stmts) == 1 && isOwners(e.r.output) && printsOnce(e.r.withoutFallback(stmts[0])) {
		return *e.r.output, true
	}
	if len(stmts) != 1 || !printsOnce(stmts[0]) {
		return Word{}, false
	}
	call, ok := stmts[0].Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 || len(call.Assigns) > 0 {
		return Word{}, false
	}
	name := call.Args[0].Lit()
	if v, _ := e.s.own(name + "()"); v.function != nil || v.values != nil {
		return Word{}, false
	}
	switch text := e.r.src.of(call); {
	case text == "cat" && len(stmts[0].Redirs) == 1 && stmts[0].Redirs[0].Hdoc != nil && e.r.output != nil && !e.r.output.Unknown:
		return Word{Value: strings.TrimRight(e.r.output.Value, "\n")}, true
	case setsUpTools(strings.Fields(text)):
		return Word{Value: ":"}, true
	case text == "pwd":
		return Word{Value: e.s.dir}, e.s.dir != ""
	case text == "git rev-parse --show-toplevel":
		return e.topLevel()
	case text == "go env GOPATH":
		if dir := Join(e.r.lookup(e.s, "GOPATH")); dir.Value != "" {
			return dir, true
		}
		dir := Join(e.tilde(""))
		return dir.With(dir.Value + "/go"), true
	case name == "mktemp" && mktempPlace(text) != "":
		dir := Join(e.r.lookup(e.s, "TMPDIR"))
		if dir.Value == "" || mktempPlace(text) == "/tmp" {
			dir.Value = "/tmp"
		}
		return Word{Value: strings.TrimSuffix(dir.Value, "/") + freshName, Unknown: true, Sample: true}, !dir.Unknown
	case strings.HasPrefix(text, "date +%") && strings.Trim(text[len("date +"):], "%sYmdHMSNF_-") == "":
		return number()[0], true
	}
	return Word{}, false
}

// mktempPlace returns "$TMPDIR" or "/tmp" if a call of mktemp plainly makes its file there.
func mktempPlace(text string) string {
	words := slices.DeleteFunc(strings.Fields(text)[1:], func(word string) bool { return word == "-d" })
	isName := func(word string) bool { return word != "" && !strings.ContainsAny(word, "/$`\\;{*?[") }
	switch {
	case len(words) == 0, len(words) == 2 && Listed("-t -dt", words[0]) && isName(words[1]):
		return "$TMPDIR"
	case len(words) == 1:
		if name, ok := strings.CutPrefix(strings.Trim(words[0], `"'`), "/tmp/"); ok && isName(name) {
			return "/tmp"
		}
	}
	return ""
}

// setsUpTools reports whether a command prints text for eval that only puts a
// version manager's tools on PATH.
func setsUpTools(words []string) bool {
	return len(words) > 1 && !strings.ContainsAny(strings.Join(words, ""), "$`") && slices.Contains([]string{
		"mise activate", "mise env", "mise hook-env", "fnm env", "brew shellenv", "direnv export", "direnv hook",
		"pyenv init", "rbenv init", "nodenv init", "goenv init", "conda shell.bash",
	}, filepath.Base(words[0])+" "+words[1])
}

func (e *expander) topLevel() (Word, bool) {
	if e.s.dir == "" || !e.r.afford(MaxText/64) || slices.ContainsFunc([]string{"GIT_DIR", "GIT_WORK_TREE"}, func(name string) bool { return len(e.r.lookup(e.s, name)) > 0 && !e.s.hazy }) {
		return Word{}, false
	}
	// A folder that the line is yet to make may become a repository.
	if _, err := os.Stat(e.s.dir); err != nil {
		return Word{}, false
	}
	for dir := paths.Real(e.s.dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return Word{Value: dir}, true
		}
	}
	return Word{}, false
}
