package winshell

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/testkit/fuzztest"
)

type reader func(Start, []shell.Word) ([]Command, error)

// scratch makes a home folder, and starts in the project in it.
func scratch(t testing.TB) (start Start, home string) {
	t.Helper()
	home = filepath.ToSlash(t.TempDir())
	for _, file := range []string{"p/.git/HEAD", "p/A.txt", "p/a b/x.o"} {
		file = filepath.Join(home, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return Start{Dir: home + "/p", Getenv: func(name string) (shell.Word, bool) {
		if strings.EqualFold(name, "USERPROFILE") {
			return shell.Word{Value: strings.ReplaceAll(home, "/", `\`)}, true
		}
		return shell.Word{}, false
	}}, home
}

// check reads rows of "ARGUMENTS => COMMANDS". Arguments are separated by ¦. In
// the commands, ~ is the home folder, ? follows an unknown word, and ! one of all
// the entries of a folder.
func check(t *testing.T, read reader, table string) {
	t.Helper()
	start, home := scratch(t)
	for row := range strings.Lines(strings.TrimSpace(table)) {
		args, want, _ := strings.Cut(strings.TrimSpace(row), " =>")
		commands, err := read(start, shell.Words(strings.Split(strings.ReplaceAll(args, "´", "`"), "¦")...))
		var texts []string
		for _, command := range commands {
			text := ""
			for _, word := range command.Words {
				text += " " + strings.Replace(word.Value, home, "~", 1) + map[bool]string{true: "?"}[word.Unknown] + map[bool]string{true: "!"}[word.All]
			}
			texts = append(texts, text)
		}
		if got := strings.Join(texts, ";"); got != want || err != nil {
			t.Errorf("%s\n got%s (%v)\nwant%s", args, got, err, want)
		}
	}
}

func TestCmd(t *testing.T) {
	check(t, Cmd, `
		/c¦rd¦/s¦/q¦.git => rm -r -- ~/p/.git
		/d¦/s¦/C¦RMDIR /Q/S %UserProfile% => rm -r -- ~
		//c¦rd¦//s¦a b => rm -r -- ~/p/a b
		/c@rd/s/q %cd%\..\p\.git. => rm -r -- ~/p/.git
		/k¦r^d x,y;z => rm -- ~/p/x ~/p/y ~/p/z
		/c¦rd /s %MISSING%\x !late! => rm -r -- %MISSING%\x? !late!?
		/c¦del /f /a:h a.* => rm -- ~/p/A.txt
		/c¦del /q . => rm -- ~/p/A.txt!
		/c¦erase /s *.* => rm -r -- ~/p/.git! ~/p/A.txt! ~/p/a b!
		/c¦del /s *.o => rm -r -- ~/p/*.o?
		/c¦del¦a b => rm -- ~/p/a b/x.o!
		/c¦move /y .git ..\old => mv -- ~/p/.git ~/old
		/c¦move ..\x => mv -- ~/x ~/p
		/c¦ren ..\p q => mv -- ~/p ~/q
		/c¦cd.. && rd /s p => rm -r -- ~/p
		/c¦cd a b & del x.o => rm -- ~/p/a b/x.o
		/c¦cd missing & rd /s . => rm -r -- ~/p
		/c¦cd missing && rd /s . => rm -r -- ~/p/missing
		/c¦md new & cd new & rd /s . => rm -r -- ~/p/new
		/c¦cd %MISSING% & rd /s . => rm -r -- .?
		/c¦if not exist x (rd /s y) else (del z) => rm -r -- ~/p/y; rm -- ~/p/z
		/c¦if /i a==b call rd x || start /b del y => rm -- ~/p/x; rm -- ~/p/y
		/c¦for /d %d in (*) do rd /s %d => for /d %d? in; *; rm -r -- %d?
		/c¦echo rd /s .git ^& del x 2>nul >>.git\HEAD 2>&1 => tee -- ~/p/.git/HEAD
		/c¦C:\Git\Git.EXE push <in | more => git push; more
		/c¦rd¦a & b (c) => rm -- ~/p/a & b (c)
		/q =>`)
}

func TestCmdDoesNotUnescapeQuotes(t *testing.T) {
	if got, want := afterSwitch(commandLine(shell.Words("/c", `rd /s "a b\"`))), `rd /s \"a b\\\"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPowerShell(t *testing.T) {
	check(t, PowerShell, `
		-NoProfile¦-Command¦Remove-Item -Recurse -Force .git => rm -r -- ~/p/.git
		-ExecutionPolicy¦Bypass¦ri¦-r¦-fo¦$env:userprofile => rm -r -- ~
		-c¦RM -ea Stop -Path:~, "${env:USERPROFILE}\x" => rm -r -- ~ ~/x
		-c¦Microsoft.PowerShell.Management\Remove-Item -Lit 'a*''s' -Confirm:$false => rm -r -- ~/p/a*'s
		-enc¦cgBtACAAfgA= => rm -r -- ~
		-c¦del * => rm -r -- ~/p/.git! ~/p/A.txt! ~/p/a b!
		-c¦del * -Include *.o -Recurse => rm -r -- ~/p/*?
		-c¦rd $HOME -WhatIf =>
		-c¦rd $PWD.Path -WhatIf:$false => rm -r -- ~/p
		-c¦$n = '.git'; rmdir "$pwd\$N" => rm -r -- ~/p/.git
		-c¦rm "..\$unset\p" => rm -r -- ~/p
		-c¦$n = 'a'; $n += 'b'; rm $n => rm -r -- $n?
		-c¦foreach ($f in 'a','b') { rm $f } => rm -r -- $f?; foreach (...)? $input?
		-c¦gci -Force | rm => rm -r -- ~/p/.git! ~/p/A.txt! ~/p/a b!
		-c¦rm (ls 'a b') => rm -r -- ~/p/a b/x.o!
		-c¦ls . -r -Filter *.o | rm => rm -r -- ~/p/*?
		-c¦'.git' | Remove-Item => rm -r -- ~/p/.git
		-c¦gi .git | mv -Dest ~ => mv -- ~/p/.git ~
		-c¦Move-Item -Destination x .git => mv -- ~/p/.git ~/p/x
		-c¦Rename-Item ..\p q => mv -- ~/p ~/q
		-c¦sl ..; & 'rm' p => rm -r -- ~/p
		-c¦cd missing; rm . => rm -r -- ~/p
		-c¦iex 'r´m x' => rm -r -- ~/p/x
		-c¦rm Env:\X, HKCU:\y =>
		-c¦echo "$(rm x)" 'rm y' 2>$null > z # rm z => rm -r -- ~/p/x; tee -- ~/p/z; echo $input? rm y
		-c¦git.exe push --force -u => git push --force -u
		-File¦rm¦x =>`)
}

func TestLimits(t *testing.T) {
	start, _ := scratch(t)
	for _, text := range []string{
		strings.Repeat("(", 200_000),
		"$a='x';" + strings.Repeat(`$a="$a$a";`, 80),
		"$a='iex $a; iex $a'; iex $a",
		"rm " + strings.Repeat("*,", 400_000),
	} {
		if _, err := PowerShell(start, shell.Words("-c", text)); !errors.Is(err, errTooLarge) {
			t.Errorf("%.40s: got %v", text, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	fuzztest.RequireLimits(f)
	f.Add(`if exist a (cd .. & rd/s "%CD%\p" 2>&1) else del *.* >x`)
	f.Add("$a = @('x', \"$env:B`n$(gi .)\"); ls -Path:$a[0] | % { rm $_.FullName } <# c #> *>x")
	f.Add("\xff.") // grows when its case is changed
	start, _ := scratch(f)
	f.Fuzz(func(t *testing.T, text string) {
		for _, read := range []reader{Cmd, PowerShell} {
			commands, _ := read(start, shell.Words("/c", text))
			for _, command := range commands {
				if len(command.Words) == 0 {
					t.Error("a command has no words")
				}
			}
		}
	})
}
