// Package winshell reads what cmd and PowerShell are told to run, without
// running it. It puts their delete and move commands as rm and mv, and their
// redirections as tee, so that the gate judges them like any other.
//
// It knows the common spellings and not the whole of either language: what it
// returns may be refused, but proves nothing harmless.
package winshell

import (
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

// Start is where a shell starts.
type Start struct {
	Dir string // "" if unknown
	// Getenv returns a variable of the environment.
	Getenv func(name string) (value shell.Word, set bool)
}

// A Command is one thing that the shell would do.
type Command struct {
	Dir   string // "" if unknown
	Words []shell.Word
}

// A reading may spend maxWork: one for each byte that it reads or produces, and
// itemWork for each command and each file.
const (
	maxWork  = 4 * shell.MaxText
	itemWork = 50
)

var errTooLarge = errors.New("it nests too deeply or expands to too much")

// A session is the state that both shells share.
type session struct {
	Start
	made     map[string]bool // folders that earlier commands create
	commands []Command
	depth    int
	work     int
	err      error
}

func newSession(start Start) session { return session{Start: start, made: map[string]bool{}} }

func (s *session) emit(words ...shell.Word) {
	if s.spend(itemWork * len(words)) {
		s.commands = append(s.commands, Command{s.Dir, words})
	}
}

// spend reports whether the reading may go on.
func (s *session) spend(work int) bool {
	if s.work += work; s.work > maxWork {
		s.err = errTooLarge
	}
	return s.err == nil
}

// nested reads text that stands inside other text.
func (s *session) nested(read func()) {
	if s.depth++; s.depth > shell.MaxDepth {
		s.err = errTooLarge
	}
	if s.err == nil {
		read()
	}
	s.depth--
}

func (s *session) remove(recursive bool, operands []shell.Word) {
	command := shell.Words("rm", "--")
	if recursive {
		command = shell.Words("rm", "-r", "--")
	}
	if len(operands) > 0 {
		s.emit(append(command, operands...)...)
	}
}

func (s *session) move(sources []shell.Word, destination shell.Word) {
	if len(sources) > 0 {
		s.emit(slices.Concat(shell.Words("mv", "--"), sources, []shell.Word{s.path(destination)})...)
	}
}

// rename gives each source another name in its own folder.
func (s *session) rename(sources []shell.Word, name shell.Word) {
	for _, source := range sources {
		dir, _ := path.Split(source.Value)
		_, base := path.Split(strings.ReplaceAll(name.Value, `\`, "/"))
		s.move([]shell.Word{source}, shell.Word{Value: dir + base, Unknown: source.Unknown || name.Unknown})
	}
}

func (s *session) redirect(target shell.Word) {
	if !shell.Listed("nul nul: con $null", strings.ToLower(target.Value)) && target.Value != "" {
		s.emit(append(shell.Words("tee", "--"), s.path(target))...)
	}
}

func (s *session) makeDirs(operands []shell.Word) {
	for _, operand := range operands {
		s.made[s.path(operand).Value] = true
	}
}

// changeDir stays put if the folder is missing and the next command runs all the
// same, as the shells do.
func (s *session) changeDir(target shell.Word, nextNeedsSuccess bool) {
	dir := s.path(target)
	switch {
	case dir.Unknown:
		s.Dir = ""
	case nextNeedsSuccess || isDir(dir.Value) || s.made[dir.Value]:
		s.Dir = dir.Value
	}
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// programName returns a command's name as both shells compare it.
func programName(word shell.Word) string {
	_, name := path.Split(strings.ReplaceAll(word.Value, `\`, "/"))
	return strings.TrimSuffix(strings.ToLower(name), ".exe")
}

// run reports a command that is no delete or move of the shell's own.
func (s *session) run(words []shell.Word) {
	s.emit(append([]shell.Word{words[0].With(programName(words[0]))}, words[1:]...)...)
}
