//go:build unix

package daemon

import (
	"os"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox/policy"
)

func TestOtherTermsGetAnotherKey(t *testing.T) {
	seen := map[string]string{
		keyOf(policy.Policy{}, "landlock", nil):                      "level",
		keyOf(policy.Policy{}, "supervised", []string{"GH_TOKEN=x"}): "token",
	}
	for name, p := range map[string]policy.Policy{
		"plain":     {},
		"project":   {Roots: roots.Roots{Project: roots.Project{Dir: "/a"}}},
		"read-only": {Roots: roots.Roots{Workspace: vocab.WorkspaceReadOnly}},
		"write":     {Roots: roots.Roots{Places: []roots.Root{{Path: "/a", Zone: roots.Added}}}},
		"network":   {Network: vocab.NetworkOpen},
		"hosts":     {AllowHosts: []string{"example.com"}},
		"held":      {Held: true},
		"hooks":     {AllowGitHooks: true},
		"deny":      {Deny: []vocab.Rule{{Text: "Bash(make)"}}},
		"hide":      {Protected: protected.Paths{Hidden: []string{"/a"}}},
		"socket":    {Protected: protected.Paths{Opened: []string{"/a"}}},
		"protect":   {Protected: protected.Paths{Entries: []protected.Entry{{Path: "/a", Kind: protected.Added}}}},
	} {
		key := keyOf(p, "supervised", nil)
		if other, taken := seen[key]; taken {
			t.Errorf("%s shares its daemons with %s", name, other)
		}
		seen[key] = name
	}
	if key := keyOf(policy.Policy{Audit: policy.Audit{Session: "s", Decision: "d"}}, "supervised", []string{"A=b"}); seen[key] != "plain" {
		t.Error("the next command has other daemons")
	}
}

func TestOptionsAreKept(t *testing.T) {
	e := variables(site{key: "01", dir: "/d"}.environ([]string{"GRADLE_OPTS=-Xmx1g -Dkotlin.daemon.options=verbose", "TMUX=/s,1,0"}))
	const want = "-Xmx1g -Dkotlin.daemon.options=verbose -Dorg.gradle.daemon.registry.base=/d/gradle -Dkotlin.daemon.options=verbose,runFilesPath=/d/kotlin"
	if got := e.get("GRADLE_OPTS"); got != want || strings.Contains(strings.Join(e, " "), "TMUX=") {
		t.Errorf("%q", e)
	}
}

func TestPlantedFolderIsNotUsed(t *testing.T) {
	top, uid := t.TempDir(), os.Getuid()
	if !ownFolder(top+"/new", uid) || os.Symlink(top+"/new", top+"/link") != nil || os.Chmod(top, 0o755) != nil {
		t.Fatal("no folder was made")
	}
	if ownFolder(top+"/link", uid) || ownFolder(top, uid) || ownFolder(top+"/new", uid+1) {
		t.Error("a link, an open folder or another user's was taken")
	}
}
