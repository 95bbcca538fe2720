package shellflag_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/internal/command/shellflag"
	"github.com/guardrun/guardrun/internal/testkit/fuzztest"
)

// In a row, spaces part the arguments.
var spellings = []struct {
	shell, args string
	input       shellflag.Input
	text        string
	words       string
}{
	{"bash", "-c LINE", shellflag.Line, "LINE", "-c LINE"},
	{"bash", "-c -l LINE", shellflag.Line, "LINE", "-l -c LINE"},
	{"bash", "-lc LINE", shellflag.Line, "LINE", "-l -c LINE"},
	{"bash", "-i -c LINE", shellflag.Line, "LINE", "-i -c LINE"},
	{"bash", "-cu LINE", shellflag.Line, "LINE", "-u -c LINE"},
	{"bash", "-eu -o pipefail -c LINE", shellflag.Line, "LINE", "-e -u -o pipefail -c LINE"},
	{"bash", "-euoc pipefail LINE", shellflag.Line, "LINE", "-e -u -o pipefail -c LINE"},
	{"bash", "-coO pipefail extglob LINE", shellflag.Line, "LINE", "-o pipefail -O extglob -c LINE"},
	{"bash", "-O extglob -c LINE -- arg", shellflag.Line, "LINE", "-O extglob -c LINE -- arg"},
	{"bash", "+O extglob +ec LINE", shellflag.Line, "LINE", "+O extglob +e -c LINE"},
	{"bash", "-c -- -LINE", shellflag.Line, "-LINE", "-c -- -LINE"},
	{"bash", "-c - +LINE", shellflag.Line, "+LINE", "-c -- +LINE"},
	{"bash", "-c + LINE", shellflag.Line, "LINE", "-c LINE"},
	{"bash", "-c LINE -c other", shellflag.Line, "LINE", "-c LINE -c other"},
	{"bash", "--noprofile --norc -eo pipefail FILE", shellflag.Script, "FILE", "--noprofile --norc -e -o pipefail FILE"},
	{"bash", "-norc FILE other", shellflag.Script, "FILE", "--norc FILE other"},
	{"bash", "-rcfile -c FILE", shellflag.Script, "FILE", "--rcfile -c FILE"},
	{"bash", "-c --login LINE", shellflag.Line, "LINE", "--login -c LINE"},
	{"bash", "FILE -c arg", shellflag.Script, "FILE", "FILE -c arg"},
	{"bash", "-e -- -c arg", shellflag.Script, "-c", "-e -- -c arg"},
	{"bash", "", shellflag.Stdin, "", ""},
	{"bash", "-il", shellflag.Stdin, "", "-i -l"},
	{"bash", "-", shellflag.Stdin, "", ""},
	{"bash", "-s -- -c arg", shellflag.Stdin, "", "-s -- -c arg"},
	{"bash", "--norc --version -c LINE", shellflag.None, "", "--version"},
	{"sh", "-sc LINE", shellflag.Line, "LINE", "-c LINE"},
	{"sh", "-o stdin arg", shellflag.Stdin, "", "-s arg"},
	{"zsh", "-f -oerrexit -c LINE", shellflag.Line, "LINE", "-f -o errexit -c LINE"},
	{"zsh", "-Oc LINE other", shellflag.Line, "LINE", "-O -c LINE other"},
	{"zsh", "--no-rcs +-glob --login -c LINE", shellflag.Line, "LINE", "-o no_rcs +o glob -o login -c LINE"},
	{"zsh", "--emulate sh -c LINE", shellflag.Line, "LINE", "--emulate sh -c LINE"},
	{"zsh", "-cb -LINE", shellflag.Line, "-LINE", "-c -- -LINE"},
	{"zsh", "-e- -c arg", shellflag.Script, "-c", "-e -- -c arg"},
	{"zsh", "--SHIN-STDIN arg", shellflag.Stdin, "", "-s arg"},
	{"zsh", "--help", shellflag.None, "", "--help"},
}

func TestParse(t *testing.T) {
	for _, row := range spellings {
		call, err := shellflag.Parse(row.shell, strings.Fields(row.args))
		if words := strings.Join(call.Words(), " "); err != nil || call.Input != row.input || call.Text != row.text || words != row.words {
			t.Errorf("%s %s: got input %d, text %q, words %q, error %v", row.shell, row.args, call.Input, call.Text, words, err)
		}
	}
}

func TestParseErrors(t *testing.T) {
	for args, want := range map[string]string{
		"-c":             "-c needs a command line",
		"-c -l":          "-c needs a command line",
		"-o":             "-o needs a value",
		"-o -c LINE":     `-o needs the name of an option, not "-c"`,
		"--rcfile":       "--rcfile needs a value",
		"--mdoe -c LINE": "unknown option --mdoe",
		"-e=1":           `unknown flag "-=" in "-e=1"`,
	} {
		if _, err := shellflag.Parse("bash", strings.Fields(args)); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", args, err, want)
		}
	}
}

// Whatever is accepted is written in a form that reads back the same, and whose
// text and arguments are the last of the original words.
func FuzzParse(f *testing.F) {
	fuzztest.RequireLimits(f)
	for _, row := range spellings {
		f.Add(row.shell == "zsh", row.args)
	}
	f.Fuzz(func(t *testing.T, zsh bool, joined string) {
		shell, args := "bash", strings.Split(joined, " ")
		if zsh {
			shell = "zsh"
		}
		call, err := shellflag.Parse(shell, args)
		if err != nil {
			return
		}
		words := call.Words()
		again, err := shellflag.Parse(shell, words)
		if err != nil || again.Input != call.Input || again.Text != call.Text || again.Startup != call.Startup ||
			!slices.Equal(again.Args, call.Args) || !slices.Equal(again.Words(), words) {
			t.Fatalf("%q is written as %q, which reads as %+v, %v", args, words, again, err)
		}
		operands := call.Args
		if call.Input == shellflag.Line || call.Input == shellflag.Script {
			operands = slices.Concat([]string{call.Text}, operands)
		}
		if !slices.Equal(args[len(args)-len(operands):], operands) {
			t.Fatalf("%q does not end in %q", args, operands)
		}
	})
}
