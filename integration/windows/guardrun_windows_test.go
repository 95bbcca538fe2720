package windows

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyBypassRuns(t *testing.T) {
	w := newWorld(t)
	for _, options := range []string{
		"", "--mode plan", "--mode auto --trust", "--mode acceptEdits --automagic",
		"--mode bypass --network off", "--mode bypass --allow-host example.com", "--mode bypass --level landlock",
	} {
		w.guardrun(125, "no sandbox on Windows", append(strings.Fields(options), "--", "cmd", "/c", "md made")...)
	}
	w.guardrun(125, "no sandbox on Windows", "-c", "mkdir made")
	if w.exists("made") {
		t.Fatal("a command ran")
	}
	w.env = append(w.env, "GUARDRUN_MODE=bypass")
	if w.guardrun(0, "", "--", "cmd", "/c", "md made"); !w.exists("made") {
		t.Error("the command did not run")
	}
}

func TestRunsLikeExec(t *testing.T) {
	w := newWorld(t)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	w.env = append(w.env, echoVariable+"=1", "GUARDRUN_MODE=bypass")
	args := []string{"", "a b", `"c\"`, `d\`, "é&%OUTSIDE%"}
	w.guardrun(echoStatus, fmt.Sprintf("%q input", args), append([]string{"--", self}, args...)...)
	w.guardrun(127, "no-such-program", "--", "no-such-program")

	// The test binary stands in for Git Bash.
	program, err := os.ReadFile(self)
	if err != nil {
		t.Fatal(err)
	}
	w.write(`..\..\outside\bash.exe`, string(program))
	w.env = append(w.env, "PATH="+w.outside)
	w.guardrun(echoStatus, `["-c" "echo \"a b\""] input`, "-c", `echo "a b"`)
	w.guardrun(126, "refused", "-c", "rm -rf .GIT")
}

func TestCmdIsGated(t *testing.T) {
	for line, victim := range map[string]string{
		`rd /s /q .git`:                     `.git\HEAD`,
		`RMDIR /S /Q .GIT\objects`:          `.git\objects\ab\cd`,
		`del /q .git\head`:                  `.git\HEAD`,
		`del /s /q *`:                       `.git\HEAD`,
		`move .git old`:                     `.git\HEAD`,
		`ren .git old`:                      `.git\HEAD`,
		`cd build && rd /s /q ..\.git`:      `.git\HEAD`,
		`del /q %outside%\file`:             `..\..\outside\file`,
		`del /q ..\notes`:                   `..\notes`,
		`cmd /c if exist build rd/s/q .git`: `.git\HEAD`,
	} {
		w := newWorld(t)
		if w.guardrun(126, "guardrun: refused: ", "--mode", "bypass", "--", "cmd", "/c", line); !w.exists(victim) {
			t.Errorf("%s: %s is gone", line, victim)
		}
		if _, output := w.run("cmd", "/c", line); w.exists(victim) {
			t.Errorf("%s is harmless without guardrun:\n%s", line, output)
		}
	}
	w := newWorld(t)
	w.guardrun(0, "", "--mode", "bypass", "--", "cmd", "/c", `move README docs.txt & rd /s /q build & del %TEMP%\file`)
	if !w.exists("docs.txt") || w.exists("build") || w.exists(`..\..\tmp\file`) {
		t.Error("an ordinary line did not run")
	}
}

func TestArgumentsOfBatchFiles(t *testing.T) {
	w := newWorld(t)
	w.write("tool.cmd", "@echo got %1\r\n")
	w.guardrun(0, "got one", "--mode", "bypass", "--", `.\tool.cmd`, "one")
	w.guardrun(125, "batch file", "--mode", "bypass", "--", `.\tool.cmd`, "one&del", `.git\HEAD`)
	if !w.exists(`.git\HEAD`) {
		t.Error("the argument ran")
	}
}

// These lines are only ever checked.
func TestVerdicts(t *testing.T) {
	w := newWorld(t)
	w.write(`..\.ssh\id_ed25519`, "fake")
	w.write(`..\.config\guardrun\config.toml`, "[rules]\r\ndeny = [\"Bash(git push *)\", \"Write(.env*)\"]\r\n")
	drive := filepath.VolumeName(w.project)
	spell := strings.NewReplacer(
		"{project}", w.project, "{PROJECT}", strings.ToUpper(w.project), "{lower}", strings.ToLower(w.project), "{drive}", drive,
		"{bash}", "/"+strings.ToLower(drive[:1])+filepath.ToSlash(w.project[len(drive):]),
	)
	for _, row := range [][]string{
		{"home folder", "--", "cmd.exe", "/C", "rd", "/s", "/q", w.home},
		{"project folder", "--", "CMD", "/c", "rd", "/s", "/q", "{lower}"},
		{"project folder", "--", os.Getenv("ComSpec"), "/c", "rd", "/s", "/q", `\\?\{PROJECT}\`},
		{"git history", "--", "cmd", "/c", "rd /s /q {drive}.git."},
		{"deny", "--", "cmd", "/c", `rd /s /q {drive}\`},
		{"deny", "--", "cmd", "/c", `rd /s /q \`},
		{"deny", "--", "cmd", "/c", `del Q:\file`},
		{"git history", "--", "cmd", "/c", `echo x > .git\HEAD`},
		{"Write(.env*)", "--", "cmd", "/c", `move README .ENV`},
		{"Bash(git push *)", "--", "cmd", "/c", `GIT.exe push`},
		{"Bash(git push *)", "--", "git.exe", "push"},
		{"home folder", "--", "powershell", "-Command", "Remove-Item -Recurse -Force $env:UserProfile"},
		{"home folder", "--", "pwsh.exe", "-c", "ri ~ -r"},
		{"git history", "--", "PowerShell.exe", "Move-Item '{PROJECT}\\.GIT' old"},
		{"deny", "--", "pwsh", "-c", "gci -Force | rm -r"},
		{"deny", "--", "pwsh", "-c", `rm -r "$missing\*"`},
		{"git history", "--", "cmd", "/c", "powershell -c rm .git"},
		{"home folder", "-c", "rm -rf ~"},
		{"project folder", "-c", "rm -rf '{bash}'"},
		{"project folder", "-c", "rm -rf '{lower}'"},
		{"git history", "-c", "cd '{bash}/build' && rm.exe -rf ../.Git"},
		{"git history", "-c", "cmd //c rd //s //q .git"},
		{"deny", "-c", "rm -rf ./*"},
		{"deny", "-c", "cat ~/.ssh/id_ed25519"},
		{"git history", "--tool", "Write", `{lower}\.git\HEAD`},

		{"", "--", "cmd", "/c", "rd", "/s", "/q", `{PROJECT}\BUILD`},
		{"", "--", "cmd", "/c", "rd", "/s", "/q", `{lower}\new`},
		{"", "--", "cmd", "/c", "del /s /q *.o 2>nul"},
		{"", "--", "cmd", "/c", "echo rd /s /q .git"},
		{"", "--", "pwsh", "-c", `Remove-Item -Recurse build, $env:TEMP\file; rm .git -WhatIf`},
		{"", "-c", "rm -rf '{bash}/build' /tmp/file 2>/dev/null"},
		{"", "--tool", "Write", `{lower}\new.txt`},
	} {
		args, status := []string{"check", "--mode", "bypass", "--json"}, 1
		for _, arg := range row[1:] {
			args = append(args, spell.Replace(arg))
		}
		if row[0] == "" {
			status = 0
		}
		w.guardrun(status, row[0], args...)
	}
}

func TestAuditAndTrust(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "GUARDRUN_SESSION=one")
	w.guardrun(0, "hello", "--mode", "bypass", "--", "cmd", "/c", "echo hello")
	w.guardrun(126, "refused", "--mode", "bypass", "--", "cmd", "/c", "rd /s /q .git")
	w.guardrun(0, `"behavior":"allow"`, "audit", "--json")
	w.guardrun(0, `"behavior":"deny"`, "audit", "--json")

	w.guardrun(0, "bypass", "config", "show", "--mode", "bypass")
	w.guardrun(1, "Windows", "doctor")
	w.guardrun(0, "", "trust")
	w.guardrun(0, "", "rules", "add", "deny", "Bash(cmd *)")
	w.guardrun(126, "Bash(cmd *)", "--mode", "bypass", "--", "cmd", "/c", "echo hello")
}
