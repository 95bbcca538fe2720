//go:build unix

package darwin

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox/policy"
)

const (
	realGit = "/Library/Developer/CommandLineTools/usr/bin/git"
	// hostile would end a string, a rule or a regular expression.
	hostile = `a b") (allow default) ; 'c' \ [d]+$=(é`
)

// sample returns the policy for a project in a home folder.
func sample(home string, workspace config.Workspace) policy.Policy {
	project := home + "/src/app"
	return policy.Policy{
		Network: config.NetworkOpen,
		Roots: roots.Roots{
			Workspace: workspace, Homes: []string{home},
			Project: roots.Project{Dir: project, GitDirs: []string{project + "/.git"}},
			Places: []roots.Root{
				{Path: project, Zone: roots.InProject}, {Path: project + "/.git", Zone: roots.Git},
				{Path: "/dev/null", Zone: roots.Device}, {Path: "/private/tmp", Zone: roots.Temporary},
				{Path: home + "/Library/Caches", Zone: roots.Cache},
			},
		},
		Protected: protected.Paths{
			Entries: []protected.Entry{
				{Path: home, Kind: protected.Home}, {Path: project, Kind: protected.Project},
				{Path: project + "/.git", Kind: protected.Git}, {Path: project + "/.guardrun", Kind: protected.Settings},
				{Path: home + "/.config/guardrun", Kind: protected.Own}, {Path: project + "/fixtures/golden", Kind: protected.Added},
			},
			Hidden:  []string{home + "/.ssh/id_ed25519", project + "/private/keys"},
			Sockets: []string{"/private/tmp/tmux-501"},
			Opened:  []string{"/private/tmp/tmux-501/granted"},
		},
		Deny: []config.Rule{{Text: "Write(.env*)"}, {Text: "Edit(*.lock)"}, {Text: "Write(deploy/*.yml)"}, {Text: "Bash(git push *)"}},
	}
}

func modelOf(t *testing.T, p policy.Policy) model {
	t.Helper()
	prof, err := newProfile(p, []string{realGit})
	if err != nil {
		t.Fatal(err)
	}
	return newModel(t, prof.arguments())
}

// expect checks rows of "allow|deny [git] OPERATION TARGET". In a target, ~ is
// the home folder and @ the project.
func expect(t *testing.T, p policy.Policy, table string) {
	t.Helper()
	m := modelOf(t, p)
	for row := range strings.Lines(strings.TrimSpace(table)) {
		words := strings.Fields(row)
		if len(words) == 0 {
			continue
		}
		want, process := words[0] == "allow", "/usr/bin/python3"
		if words = words[1:]; words[0] == "git" {
			words, process = words[1:], realGit
		}
		target := strings.NewReplacer("~", p.Roots.Homes[0], "@", p.Roots.Project.Dir).Replace(strings.Join(words[1:], " "))
		if m.allows(act{operation: words[0], target: target, process: process}) != want {
			t.Errorf("does not hold in %s, %s: %s", p.Roots.Homes[0], p.Roots.Workspace, strings.TrimSpace(row))
		}
	}
}

func sampleHomes() []string {
	return []string{"/Users/me", "/Users/" + hostile, "/private/tmp/t/home", "/private/var/folders/ab/cd/T/" + hostile}
}

func TestProfileAgreesWithRoots(t *testing.T) {
	for _, home := range sampleHomes() {
		for _, workspace := range []config.Workspace{config.WorkspaceReadOnly, config.WorkspaceWrite, config.WorkspaceFull} {
			p := sample(home, workspace)
			m := modelOf(t, p)
			for _, dir := range []string{
				"/etc", "/private/tmp", "/private/tmp2", home, home + "/src", home + "/src/app", home + "/src/app2",
				home + "/src/app/.git", home + "/Library", home + "/Library/Caches",
			} {
				for _, operation := range []string{"file-write-create", "file-write-data", "file-write-unlink", "file-write-mode"} {
					if got := m.allows(act{operation: operation, target: dir + "/file"}); got != p.Roots.Allows(dir+"/file") {
						t.Errorf("%s: %s in %s: got %v", workspace, operation, dir, got)
					}
				}
			}
		}
	}
}

func TestProtectedPaths(t *testing.T) {
	for _, home := range sampleHomes() {
		for _, workspace := range []config.Workspace{config.WorkspaceWrite, config.WorkspaceFull} {
			expect(t, sample(home, workspace), `
				deny file-write-unlink ~
				deny file-write-unlink ~/src
				deny file-write-unlink @
				deny git file-write-unlink @/.git
				deny file-write-create ~/.config
				deny git file-write-data ~/.config/guardrun/config.toml
				deny file-write-create @/.guardrun
				deny file-write-data @/.guardrun/config.toml
				allow git file-write-unlink @/.guardrun/config.toml
				deny file-write-unlink @/fixtures
				deny file-write-mode @/fixtures/golden
				deny git file-write-data @/fixtures/golden/a
				deny file-link @/fixtures/golden/a
				allow file-write-create @/fixtures/golden2

				deny file-write-unlink @/.git/objects
				deny file-write-unlink @/.git/objects/ab
				deny file-write-unlink @/.git/objects/ab/cdef01
				deny file-write-data @/.git/objects/ab/cdef01
				deny file-write-unlink @/.git/objects/pack
				deny file-write-unlink @/.git/objects/pack/pack-12.pack
				deny file-write-unlink @/.git/modules
				deny file-write-unlink @/.git/modules/lib/x/objects/pack/pack-12.idx
				allow git file-write-unlink @/.git/objects/ab/cdef01
				allow git file-write-unlink @/.git/objects/pack/pack-12.pack
				allow file-write-create @/.git/objects/ab/cdef01
				allow file-write-unlink @/.git/objects/ab/tmp_obj_x1
				allow file-write-unlink @/.git/objects/pack/tmp_pack_x1
				allow file-write-unlink @/.git/objects/pack/.tmp-7-pack-12.pack
				allow file-write-unlink @/.git/objects/info/commit-graph
				deny file-write-unlink @/.git/HEAD
				deny file-write-data @/.git/HEAD
				deny file-write-unlink @/.git/refs
				deny file-write-unlink @/.git/refs/heads/main
				deny file-link @/.git/refs/heads/main
				deny file-write-unlink @/.git/packed-refs
				deny file-write-unlink @/.git/lfs
				deny file-write-unlink @/.git/lfs/objects/ab/cd/abcd01
				deny file-write-unlink @/.git/logs/refs/stash
				deny file-write-unlink @/.git/worktrees/fix/HEAD
				allow git file-write-unlink @/.git/refs/heads/main
				allow file-write-create @/.git/refs/heads/main.lock
				allow file-write-data @/.git/refs/heads/main.lock
				allow file-link @/.git/refs/heads/main.lock
				allow file-write-unlink @/.git/refs/heads/main.lock
				allow file-write-create @/.git/refs/heads/main
				allow file-write-unlink @/.git/index
				allow file-write-data @/.git/logs/HEAD
				allow file-write-unlink @/.git/lfs/tmp/123
				allow file-write-create @/.git/lfs/objects/ab/cd/abcd01
				allow git file-write-create @/.git/index.lock
				allow file-write-unlink @/scratch/.git/objects/ab/cdef01

				deny git file-write-create @/.git/hooks/pre-commit
				deny file-write-unlink @/.git/hooks
				deny file-write-create @/.git/modules/lib/x/hooks/post-checkout
				allow git file-write-create @/.git/modules/lib/x/hooks/pre-commit.sample
				allow git file-write-create @/.git/modules/lib/refs/heads/hooks/fix
				allow git file-write-create @/.git/refs/heads/hooks/fix

				deny file-read-data ~/.ssh/id_ed25519
				deny file-link ~/.ssh/id_ed25519
				deny file-clone ~/.ssh/id_ed25519
				deny file-write-unlink ~/.ssh
				allow file-read-metadata ~/.ssh/id_ed25519
				allow file-read-data @/private/public
				deny file-read-data @/private/keys/a
				deny file-write-unlink @/private/keys/a
				deny file-write-unlink @/private
				deny network-outbound /private/tmp/tmux-501/default
				deny file-write-unlink /private/tmp/tmux-501/default
				allow network-outbound /private/tmp/own.sock
				allow network-outbound /private/tmp/tmux-501/granted

				deny file-write-create @/.env
				deny git file-write-data @/a/b/.ENV.local
				deny file-write-data @/Cargo.lock
				deny file-write-data @/deploy/a.yml
				deny file-write-unlink @/deploy
				allow file-write-create @/deploy/a.txt
				allow file-write-create /private/tmp/.env`)
		}
	}
}

func TestAllowGitHooks(t *testing.T) {
	p := sample("/Users/me", config.WorkspaceWrite)
	p.AllowGitHooks = true
	expect(t, p, `
		allow file-write-create @/.git/hooks/pre-commit
		allow file-write-create @/.git/modules/lib/hooks/pre-commit
		deny file-write-unlink @/.git/objects/ab/cdef01`)
}

func TestSystemPlaces(t *testing.T) {
	p := sample("/Users/me", config.WorkspaceWrite)
	expect(t, p, `
		allow file-write-create /private/var/folders/ab/cd/C/clang
		deny file-write-create /private/var/folders/ab/cd/0/x
		deny file-write-data /dev/disk0
		deny appleevent-send
		deny lsopen
		deny job-creation
		deny system-fcntl 80
		deny system-fcntl 110
		allow system-fcntl 50
		deny file-ioctl `+strconv.FormatUint(0x80017472, 10)+`
		deny sysctl-read kern.procargs2.1
		deny process-info-pidinfo others
		allow process-info-pidinfo same-sandbox
		allow signal others
		deny file-read-data `+marker+`
		allow file-read-metadata `+marker)
	p = sample("/Users/me", config.WorkspaceReadOnly)
	expect(t, p, `
		allow file-write-create /private/var/folders/ab/cd/T/xcrun_db
		deny file-write-create /private/var/folders/ab/cd/C/clang`)
	p.Deny = []config.Rule{{Text: "Write"}}
	expect(t, p, `
		deny file-write-create /private/tmp/file
		allow file-write-data /dev/null
		allow file-write-data /dev/ttys003
		allow file-write-data /dev/fd/2`)
}

func TestNetwork(t *testing.T) {
	for network, words := range map[config.Network][2]string{
		config.NetworkOpen: {"allow", "allow"}, config.NetworkLocal: {"allow", "deny"}, config.NetworkOff: {"deny", "deny"},
		"": {"deny", "deny"}, "unknown": {"deny", "deny"},
	} {
		p := sample("/Users/me", config.WorkspaceWrite)
		p.Network = network
		expect(t, p, strings.NewReplacer("NEAR", words[0], "FAR", words[1]).Replace(`
			NEAR network-outbound tcp localhost
			NEAR network-bind tcp localhost
			NEAR network-inbound tcp localhost
			FAR network-outbound udp localhost
			FAR network-bind udp localhost
			FAR network-outbound tcp example.com
			FAR network-outbound /private/var/run/mDNSResponder
			FAR mach-lookup com.apple.dnssd.service
			allow mach-lookup com.apple.trustd.agent
			allow network-bind /private/tmp/own.sock
			allow network-outbound /private/tmp/own.sock
			deny network-outbound /private/tmp/tmux-501/default`))
	}
}

func TestPathsNeverReachTheText(t *testing.T) {
	var texts []string
	for _, home := range []string{"/Users/me", "/Users/" + hostile + "\n\xff"} {
		p := sample(home, config.WorkspaceWrite)
		p.Deny = []config.Rule{{Text: "Write(" + filepath.Base(home)[:2] + `") x)`}}
		prof, err := newProfile(p, []string{home + "/git"})
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, prof.arguments()[1])
	}
	if texts[0] != texts[1] {
		t.Errorf("the text depends on the paths:\n%s\n%s", texts[0], texts[1])
	}
}

func TestRealGits(t *testing.T) {
	top := paths.Real(t.TempDir())
	for _, dir := range []string{"cellar", "bin", "project"} {
		if err := os.Mkdir(top+"/"+dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for _, err := range []error{
		os.WriteFile(top+"/cellar/git", nil, 0o700), os.WriteFile(top+"/project/git", nil, 0o700), os.Symlink("../cellar/git", top+"/bin/git"),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", top+"/project:.:"+top+"/bin")
	gits := realGits(roots.Roots{Places: []roots.Root{{Path: top + "/project", Zone: roots.InProject}}})
	if !slices.Contains(gits, top+"/cellar/git") || slices.Contains(gits, top+"/project/git") {
		t.Errorf("got %q", gits)
	}
}
