//go:build unix

package shell_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/command/shell"
)

// A recorder collects the arguments of printf, the only command that these
// tests give to the real bash.
type recorder struct {
	env   []string
	words []shell.Word
}

func (r *recorder) Command(cmd shell.Command) bool {
	if cmd.Words[0].Value == "printf" {
		r.words = append(r.words, cmd.Words[2:]...)
	}
	return false
}

func (*recorder) Redirect(shell.Redirect) {}
func (*recorder) ForkBomb(string)         {}
func (*recorder) Finds(string) bool       { return true }

func (*recorder) Expands(string) {}

func (r *recorder) Getenv(name string) (string, bool) {
	for _, entry := range r.env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value, true
		}
	}
	return "", false
}

func folder(t *testing.T) string {
	t.Helper()
	dir := paths.Real(t.TempDir())
	for _, name := range []string{"a.c", "b.c", "b.h", ".hidden", "with space", "sub/x.c", "sub/deep/y.c", "[x]", "-"} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// compare returns what the reader and bash make of the words.
func compare(dir, setup, words string) (got []shell.Word, want []string, err error) {
	line := setup + "\nprintf '%s\\0' first " + words
	args := []string{"name", "one two", "", "*.h"}
	r := &recorder{env: []string{"HOME=/home/some one", "LC_ALL=C", "spaced= a  b ", "empty=", "glob=*.c", "file=dir/name.tar.gz"}}
	scope := shell.Start(dir, r)
	if scope.Read("bash", shell.Word{Value: line}, shell.Words(args...)); scope.Err() != nil {
		return nil, nil, scope.Err()
	}
	bash := exec.Command("bash", append([]string{"--norc", "-c", line}, args...)...)
	bash.Dir, bash.Env = dir, r.env
	out, err := bash.Output()
	return r.words, strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"), err
}

var fragments = []string{
	`a`, `/`, `.`, `\ `, `\*`, `\\`, `""`, `''`, `'$x *'`, `"a\b\$\""`, `$'a\tb\x41\101\''`, `*`, `?`, `*.c`, `[ab]`, `[!a]`, `sub/`,
	`{a,b}`, `{,x}`, `{1..3}`, `{a}`, `${spaced}`, `"$spaced"`, `${empty}`, `"$empty"`, `${unset}`, `${glob}`, `"$glob"`,
	`$1`, `"$2"`, `$@`, `"$@"`, `"$*"`, `$#`, `${unset:-x y}`, `"${unset-x y}"`, `${empty:+x}`, `${empty+"x y"}`, `${#file}`,
	`${file%.*}`, `${file%%.*}`, `${file##*/}`, `${file/name/x}`,
}

func TestExpansionMatchesBash(t *testing.T) {
	dir := folder(t)
	cases := [][2]string{
		{"", strings.Join(fragments, " ")},
		{"", `~ ~/x "~" \~ ~"/x" x~ ~+/x a=~/x --a=~/x ~{,/a} ~no-such-user`},
		{"", `{a,b}{1,{2,3}} {01..10..4} {c..a} {-1..1} "{a,b}" \{a,b} {a,"b c"}`},
		{"", `.h* */ */*.c s*/deep/* */x.c none* [[]x] \[x] [x [[:alpha:]].[ch] []a].c [a-].c ./sub/../*.h`},
		{"", `$0 ${9} "${1#* }" é\é $"x"`},
		{"a=~/x:~/y b=$spaced c=*.c; b+=z", `"$a" "$b" "$c" $c`},
		{`a=(x "y z" *.h); a+=(w)`, `"${a[@]}" ${a[1]} "${a[*]}" ${#a[@]} $a`},
		{"IFS=:; a=x::y:", `$a "$*"`},
		{"IFS=': '; a=' x : y  z'", `$a`},
		{"set -- x y z; shift", `"$@" $#`},
		{"set --", `"$@" "a$@" "$*"`},
		{"set -f", `*.c`},
		{"shopt -s dotglob nullglob", `* none*`},
		{"cd sub/deep; cd ..", `* "$PWD" $OLDPWD`},
		{": ${a:=x}; export b=$a; unset empty; f() { local a=y; c=$a$1; }; f z", `$a $b $c ${empty-gone}`},
		{"for a in x y; do b=$b$a; done; case $b in x?) c=1;; *) c=2;; esac; [ $c = 1 ] && d=yes", `$b $c $d`},
	}
	for _, c := range cases {
		got, want, err := compare(dir, c[0], c[1])
		if err != nil || shell.Join(got).Unknown || !slices.Equal(shell.Values(got), want) {
			t.Errorf("%s; %s\n got %q\nwant %q (%v)", c[0], c[1], shell.Values(got), want, err)
		}
	}
}

func TestJoinedFragmentsMatchBash(t *testing.T) {
	dir := folder(t)
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == seed.DefValue {
		if err := seed.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	// A word that starts with a letter or a dot and a slash stays inside the folder.
	word := rapid.Custom(func(r *rapid.T) string {
		return rapid.SampledFrom([]string{"./", "a"}).Draw(r, "start") + strings.Join(rapid.SliceOfN(rapid.SampledFrom(fragments), 1, 3).Draw(r, "parts"), "")
	})
	rapid.Check(t, func(r *rapid.T) {
		words := strings.Join(rapid.SliceOfN(word, 1, 6).Draw(r, "words"), " ")
		if got, want, err := compare(dir, "shopt -s globskipdots 2>/dev/null", words); err != nil || !slices.Equal(shell.Values(got), want) {
			r.Fatalf("%s\n got %q\nwant %q (%v)", words, shell.Values(got), want, err)
		}
	})
}
