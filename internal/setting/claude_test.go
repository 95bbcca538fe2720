//go:build unix

package setting

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/internal/base/paths"
)

func importOne(t *testing.T, file, list, text string) Imported {
	t.Helper()
	quoted, _ := json.Marshal(text)
	imported, err := Import(file, fmt.Appendf(nil, `{"permissions": {%q: [%s]}}`, list, quoted))
	if err != nil {
		t.Fatal(err)
	}
	return imported
}

func TestImportKeepsClaudesMeaning(t *testing.T) {
	const same, skipped = "=", ""
	for given, want := range map[string]string{
		"deny Read(secrets/**)":                  "Read(**/secrets/**) Edit(**/secrets/**)",
		"deny Read(./.env)":                      "Read(**/.env) Edit(**/.env)",
		"deny Read(*.pem)":                       "Read(*.pem) Edit(*.pem)",
		"deny Read(a/b/**)":                      "Read(a/b/**) Edit(a/b/**)",
		"ask Read(./secrets/**)":                 "Read(**/secrets/**)",
		"deny Edit(/lib/**)":                     "Edit(./lib/**)",
		"allow Edit(/etc/**)":                    "Edit(./etc/**)",
		"allow Edit(src/**)":                     same,
		"deny Edit(./**)":                        same,
		"deny Edit(../**)":                       same,
		"deny Write(*.pem)":                      same,
		"deny Read":                              same,
		"deny *":                                 same,
		"deny mcp__*":                            same,
		"allow mcp__db__get_*":                   same,
		"allow Bash(*)":                          same,
		"allow Bash(timeout:*)":                  same,
		"allow Bash(grep 'a|b' *)":               same,
		"deny Skill(deploy *)":                   same,
		"deny Agent(Explore)":                    same,
		"allow WebFetch(domain:*.example.com)":   same,
		"deny WebFetch(domain:example.*)":        same,
		"allow WebFetch(domain:example.*)":       skipped,
		"allow *":                                skipped,
		"allow B*(ls)":                           skipped,
		"allow mcp__*":                           skipped,
		"allow mcp__d*__get":                     skipped,
		"allow Write(src/**)":                    skipped,
		"deny NotebookEdit":                      skipped,
		"deny Grep(src/**)":                      skipped,
		"deny Read(!sample.env)":                 skipped,
		"deny Read(*.{pem,key})":                 skipped,
		"deny Bash(curl * | sh)":                 skipped,
		"deny Bash(run_in_background:true)":      skipped,
		"deny Agent(model:opus)":                 skipped,
		"deny mcp__db__query(drop *)":            skipped,
		"deny WebFetch(https://example.com/a/*)": skipped,
	} {
		list, text, _ := strings.Cut(given, " ")
		if want == same {
			want = text
		}
		imported := importOne(t, "/project/.claude/settings.json", list, text)
		if got := strings.Join(imported.Rules[list], " "); got != want {
			t.Errorf("%s became %q, want %q", given, got, want)
		}
		if reported := len(imported.Skipped) == 1 && strings.HasPrefix(imported.Skipped[0], given+": "); reported != (want == skipped) {
			t.Errorf("%s: the report is %q", given, imported.Skipped)
		}
	}
}

func TestImportFindsWhereAPathStarts(t *testing.T) {
	home := paths.Real(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	if err := os.Symlink("dotfiles/aws", home+"/.aws"); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ file, text, want string }{
		{home + "/.claude/settings.json", "Edit(/plans/**)", "Edit(/" + home + "/.claude/plans/**)"},
		{home + "/a [1]/rules.json", "Edit(/b)", "Edit(/" + home + `/a\ \[1]/b)`},
		{"f", "Edit(~/.aws/*)", "Edit(~/.aws/*) Edit(/" + home + "/dotfiles/aws/*)"},
		{"f", "Edit(~/notes)", "Edit(~/notes)"},
	} {
		if got := strings.Join(importOne(t, c.file, "deny", c.text).Rules["deny"], " "); got != c.want {
			t.Errorf("%s in %s became %s, want %s", c.text, c.file, got, c.want)
		}
	}
}

func TestImportTakesOwnRulesAsTheyAre(t *testing.T) {
	imported, err := Import("f", []byte(`{"allow": ["*", "Write(src/**)"], "deny": ["Read(secrets/**)"]}`))
	if got := fmt.Sprint(imported.Rules, len(imported.Skipped), err); got != "map[allow:[Write(src/**)] deny:[Read(secrets/**)]] 1 <nil>" {
		t.Error(got)
	}
}
