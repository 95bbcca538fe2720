package config

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/policy/hostpattern"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/testkit/fuzztest"
)

// FuzzFile loads a text as the user's file, as an editor on Windows would save it, and
// as the file of a project that is not trusted.
func FuzzFile(f *testing.F) {
	fuzztest.RequireLimits(f)
	for _, seed := range []string{
		regexp.MustCompile(`(?m)^#(\S)|^#.*\n`).ReplaceAllString(setting.Template, "$1"),
		"[undo]\nenabled = false\nmax_size = '1.5 GB'\nmax_copy = '10KiB'\nmax_days = 0x10\n",
		"undo = {max_size = '1e3MiB', max_days = 9_000_000_000}",
		"[sandbox]\nheld_hosts = ['[::1]:80', '*.example.com']\ncaches = ['~/a', 'b']\n",
		"sandbox.git_hooks = ['pre-push', 'modules/a/hooks/update']\nsandbox.git_config = ['url.a=b.insteadOf=c']\n",
		"[[program]]\nclass = 'edit'\nname = 'rm'\nsubcommands = ['a']\nchdir = ['-C']\nruns = ['--x']\ntree = ['-r']\n" +
			"[[program]]\nname = 'b'\nclass = 'read'\noperands = 'run'\nvalues = ['-v']\nrisky = ['-v']\nnetwork = true\n",
		"program = [{name = 'a', class = 'risky'}]\ngrant = [{hosts = ['a.test'], match = 'Bash(a *)', sockets = ['/a']}]\n",
	} {
		f.Add(seed)
	}
	base := newFixture(f)
	f.Fuzz(func(t *testing.T, text string) {
		w := base
		w.TB = t
		w.write(w.shared)
		w.write(w.user, text)
		s, err := Load(w.Sources)
		if err != nil {
			checkFault(t, err, w.user, text)
			return
		}
		checkUsable(t, s)

		if !strings.ContainsAny(text, "\r\ufeff") {
			w.write(w.user, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")+"\r")
			if saved := w.load(); !reflect.DeepEqual(saved, s) {
				t.Errorf("with CRLF and a byte order mark:\n%+v, want\n%+v", saved, s)
			}
		}

		w.must(os.Rename(w.user, w.shared))
		got, want := w.load(), defaultSettings()
		// These may tighten without trust.
		want.Workspace, want.Network, want.Rules, want.Protect, want.Hide = got.Workspace, got.Network, got.Rules, got.Protect, got.Hide
		if !reflect.DeepEqual(got, want) || got.Workspace == WorkspaceFull || slices.ContainsFunc(got.Rules, func(r Rule) bool { return r.Behavior == Allow }) {
			t.Errorf("a project that is not trusted has set %+v", got)
		}
	})
}

// checkFault checks that an error names a line of the file.
func checkFault(t *testing.T, err error, file, text string) {
	number, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), file+":"), ":")
	if line, _ := strconv.Atoi(number); line < 1 || line > strings.Count(text, "\n")+2 {
		t.Errorf("%q names no line of the file", err)
	}
}

// checkUsable checks that what was accepted means something to the code that uses it.
func checkUsable(t *testing.T, s Settings) {
	if s.UndoMaxSize < 1 || s.UndoMaxCopy < 1 || s.UndoMaxDays < 1 {
		t.Errorf("undo's limits are %d, %d and %d", s.UndoMaxSize, s.UndoMaxCopy, s.UndoMaxDays)
	}
	hosts := s.HeldHosts
	for _, grant := range s.Grants {
		hosts = append(hosts, grant.Hosts...)
	}
	for _, host := range hosts {
		if _, err := hostpattern.Parse(host); err != nil {
			t.Error(err)
		}
	}
	for _, p := range s.Programs {
		options := slices.Concat(p.Values, p.Reads, p.Writes, p.Chdir, p.Runs, p.Risky, p.Tree)
		var words []shell.Word
		for _, word := range slices.Concat([]string{p.Name}, p.Subcommands[:min(len(p.Subcommands), 1)], options, []string{"file"}) {
			words = append(words, shell.Word{Value: word})
			program.Table(s.Programs).Describe(words, nil)
		}
		if use := program.Table(s.Programs).Describe(words[:1+min(len(p.Subcommands), 1)], nil); !use.Known {
			t.Errorf("%+v is accepted, and describes no program", p)
		}
	}
}
