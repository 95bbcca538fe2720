package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/internal/hint"
	"github.com/guardrun/guardrun/internal/paths"
	"github.com/guardrun/guardrun/internal/realshell"
	"github.com/guardrun/guardrun/internal/shellflag"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// maxScript is the most text that the gate reads.
const maxScript = 1 << 20

// runShell stands in for a shell that was called as argv0 with args.
func runShell(o options, argv0 string, args []string) error {
	if handled, err := housekeeping(args); handled {
		return err
	}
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
		return usageHint(err, link, string(unknown))
	}

	ctx := s.context()
	ctx.Shell = shell.Kind
	r, command := request{Tool: "bash"}, policy.Command{Path: shell.Path}
	switch call.Input {
	case shellflag.Line:
		r.Text = withStartup(call, call.Text)
		words := call.Args
		if len(words) == 0 {
			words = []string{shell.Name}
		}
		r.Verdict = s.Gate.Line(ctx, r.Text, words)
		if len(call.Args) > 0 {
			r.Text += "\n# with $0, $1...: " + quote(call.Args...)
		} else {
			r = s.unwrap(ctx, r)
		}
	case shellflag.Script:
		found, err := s.readScript(call.Text, shell.Kind)
		if failed, _ := errors.AsType[failure](err); failed.status == statusNotFound {
			return s.noSandboxOr(usageHint(err, link, call.Text))
		} else if err != nil {
			return err
		}
		words, text := slices.Concat([]string{call.Text}, call.Args), withStartup(call, found.text)
		r.Verdict, r.Text = s.Gate.Line(ctx, text, words), "# script: "+quote(words...)+"\n"+text
		// A sandboxed caller could as well start the real shell itself, so there
		// the script keeps all of its usual behaviour.
		if !s.nested || !found.regular {
			call, command.Env = call.WithScript(shell.Kind, found.text)
		}
	case shellflag.Stdin:
		r.Verdict, r.Text = s.Gate.Program(ctx, []string{shell.Kind}), quote(slices.Concat([]string{shell.Name}, call.Words())...)
	case shellflag.None:
		r.Text = "true" // the shell reads no command
		r.Verdict = s.Gate.Line(ctx, r.Text, nil)
	}

	name := shell.Name
	if strings.HasPrefix(filepath.Base(argv0), "-") {
		name = "-" + name // a login shell
	}
	command.Args = slices.Concat([]string{name}, call.Words())
	return s.run(r, command)
}

// usageHint adds the hint for a word that may have been meant for guardrun,
// unless a link has made guardrun only a shell.
func usageHint(err error, link, word string) error {
	if link != "" {
		return err
	}
	return hint.Wrap(err, helpFor(word))
}

// withStartup returns text with the file that --rcfile would run before it.
func withStartup(call shellflag.Call, text string) string {
	if call.Startup == "" {
		return text
	}
	return "source " + quote(call.Startup) + "; " + text
}

type script struct {
	text    string
	regular bool // a file that can be read again
}

// readScript reads a script once, with the rights that its shell would have.
func (s *setup) readScript(name, shell string) (script, error) {
	file, err := openScript(name, shell)
	if err != nil {
		return script{}, cannotRun(name, err)
	}
	defer file.Close()
	// On Linux the descriptor names what was opened, whatever name is by now.
	path, _ := filepath.Abs(file.Name())
	if s.Protected.Hides(paths.Real(path)) || s.Protected.Hides(paths.Real("/dev/fd/"+strconv.Itoa(int(file.Fd())))) {
		return script{}, refusal(name + ": it is hidden from commands")
	}
	info, statErr := file.Stat()
	// The gate refuses the one byte too many.
	text, err := io.ReadAll(io.LimitReader(file, maxScript+1))
	switch {
	case err != nil:
		return script{}, cannotRun(name, err)
	case slices.Contains(text, 0):
		return script{}, refusal(name+": it is not a text file", fmt.Sprintf("to run a program, write guardrun -- %s", quote(name)))
	}
	return script{string(text), statErr == nil && info.Mode().IsRegular()}, nil
}

// openScript goes on to PATH where bash would.
func openScript(name, shell string) (*os.File, error) {
	file, err := os.Open(name)
	if !errors.Is(err, fs.ErrNotExist) || shell != "bash" || filepath.Base(name) != name {
		return file, err
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
			return os.Open(filepath.Join(dir, name))
		}
	}
	return nil, err
}
