package pipeline

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/quote"
	"github.com/guardrun/guardrun/internal/command/realshell"
	"github.com/guardrun/guardrun/internal/command/shellflag"
	"github.com/guardrun/guardrun/internal/policy/secret"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// RunShell stands in for a shell that was called as argv0 with args. helpFor
// gives the hint for a word that may have been meant for guardrun.
func RunShell(o setting.Given, argv0 string, args []string, helpFor func(word string) string, server Server) error {
	s, err := loadToRun(o)
	if err != nil {
		return err
	}
	link := realshell.Named(argv0)
	shell, err := realshell.Find(link, s.Settings.Shell, s.Roots)
	if err != nil {
		return s.noSandboxOr(err)
	}
	call, err := shellflag.Parse(shell.Kind, args)
	if err != nil {
		unknown, _ := errors.AsType[shellflag.UnknownOption](err)
		return usageHint(err, link, helpFor(string(unknown)))
	}

	judged, command := Call{Shell: shell.Kind, Name: shell.Name}, policy.Command{Path: shell.Path}
	switch call.Input {
	case shellflag.Line:
		judged.Line, judged.Args = withStartup(call, call.Text), call.Args
	case shellflag.Script:
		found, err := s.readScript(call.Text, shell.Kind)
		if exit.Of(err) == exit.NotFound {
			return s.noSandboxOr(usageHint(err, link, helpFor(call.Text)))
		} else if err != nil {
			return err
		}
		judged.Line, judged.Args = withStartup(call, found.text), slices.Concat([]string{call.Text}, call.Args)
		judged.Shown = "# script: " + quote.Words(judged.Args...) + "\n" + judged.Line
		// A sandboxed caller could as well start the real shell itself, so there
		// the script keeps all of its usual behaviour.
		if !s.nested || !found.regular {
			call, command.Env = call.WithScript(shell.Kind, found.text)
		}
	case shellflag.Stdin:
		judged.Argv, judged.Shown = []string{shell.Kind}, quote.Words(slices.Concat([]string{shell.Name}, call.Words())...)
	case shellflag.None:
		judged.Line = "true" // the shell reads no command
	}
	r := s.Judge(judged)
	if judged.Shown == "" {
		if served, rest, err := s.serveLine(server, r, call.Text); served && rest == "" {
			return err
		} else if served {
			call.Text, judged.Line = rest, rest
			command.Args = slices.Concat([]string{shell.Name}, call.Words())
			return s.runRest(s.Judge(judged).Verdict, command)
		}
	}

	name := shell.Name
	if strings.HasPrefix(filepath.Base(argv0), "-") {
		name = "-" + name // a login shell
	}
	command.Args = slices.Concat([]string{name}, call.Words())
	return s.run(r, command, shellStart{call, startupFiles(shell.Kind, name, call)})
}

// A shellStart is the call of a shell, and the start-up files that it may read before
// its line. A program has the zero value.
type shellStart struct {
	call    shellflag.Call
	startup []string
}

func startupFiles(kind, name string, call shellflag.Call) []string {
	switch {
	case call.Input == shellflag.Stdin || strings.HasPrefix(name, "-") || call.ReadsProfile() || kind == "bash" && seemsRemote():
		return secret.StartupFiles()
	}
	return secret.ScriptStartupFiles(kind)
}

// seemsRemote reports whether bash may take itself for the child of a remote shell's
// server, and so read ~/.bashrc.
func seemsRemote() bool {
	if level := os.Getenv("SHLVL"); level != "" && level != "0" {
		return false
	}
	input, err := os.Stdin.Stat()
	return os.Getenv("SSH_CLIENT") != "" || err == nil && input.Mode()&os.ModeSocket != 0
}

// usageHint adds help to err, unless a link has made guardrun only a shell.
func usageHint(err error, link, help string) error {
	if link != "" {
		return err
	}
	return hint.Wrap(err, help)
}

// withStartup returns text with the file that --rcfile would run before it.
func withStartup(call shellflag.Call, text string) string {
	if call.Startup == "" {
		return text
	}
	return "source " + quote.Words(call.Startup) + "; " + text
}
