//go:build unix

package realshell_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/command/realshell"
	"github.com/guardrun/guardrun/roots"
)

func TestFind(t *testing.T) {
	top := paths.Real(t.TempDir())
	t.Chdir(top)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(self)
	if err != nil {
		t.Fatal(err)
	}
	for path, text := range map[string]string{
		"good/bash": "shell", "good/sh": "shell", "good/zsh": "shell", "good/bash-5": "shell", "good/fish": "shell",
		"project/bash": "shell", "relative/bash": "shell", "script/bash": "#!/bin/sh\n", "copy/bash": string(content), "old/guardrun": "older",
	} {
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	for path, target := range map[string]string{
		"self/bash": self, "old/bash": "guardrun", "into/bash": "../project/bash", "project/out/bash": "../../good/sh",
	} {
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.Symlink(target, path)); err != nil {
			t.Fatal(err)
		}
	}
	search := "relative"
	for _, dir := range []string{"self", "copy", "old", "project", "into", "project/out", "script", "good"} {
		search += ":" + filepath.Join(top, dir)
	}
	t.Setenv("PATH", search)
	r := roots.Roots{Workspace: config.WorkspaceReadOnly, Places: []roots.Root{{Path: top + "/project", Zone: roots.InProject}}}

	for _, row := range []struct{ link, setting, want string }{
		{"", "", "/good/bash bash"},
		{"sh", "", "/good/sh sh"},
		{"", "zsh", "/good/zsh zsh"},
		{"", "good/bash-5", "/good/bash-5 bash"},
		{"bash", "good/bash-5", "/good/bash-5 bash"},
		{"zsh", "good/bash-5", "/good/zsh zsh"},
		{"", "self/bash", "guardrun itself"},
		{"", "copy/bash", "guardrun itself"},
		{"", "project/bash", "a command could have written it"},
		{"", "into/bash", "a command could have written it"},
		{"", "project/out/bash", "a command could have written it"},
		{"", "good/none", "no such program"},
		{"", "no-such-shell", "found no real no-such-shell"},
		{"", "fish", "only the syntax of bash"},
	} {
		shell, err := realshell.Find(row.link, row.setting, r)
		got := shell.Path + " " + shell.Kind
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, row.want) {
			t.Errorf("link %q, setting %q: got %q, want %q", row.link, row.setting, got, row.want)
		}
	}

	r.Workspace = config.WorkspaceFull
	if shell, err := realshell.Find("sh", "", r); err != nil || shell.Path != paths.Real("/bin/sh") {
		t.Errorf("with full access: got %q, %v", shell.Path, err)
	}
}

func TestNamed(t *testing.T) {
	for argv0, want := range map[string]string{"/a/bash": "bash", "-zsh": "zsh", "sh": "sh", "guardrun": "", "/bash/guardrun": "", "": ""} {
		if got := realshell.Named(argv0); got != want {
			t.Errorf("%q: got %q, want %q", argv0, got, want)
		}
	}
}
