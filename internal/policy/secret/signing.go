package secret

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
	"github.com/guardrun/guardrun/internal/policy/rule"
)

// gnupg is a keeper without users: Signing says who gets it.
var gnupg = keeper{
	files:  []string{".gnupg/private-keys-v1.d", ".gnupg/secring.gpg", "$GNUPGHOME/private-keys-v1.d", "$GNUPGHOME/secring.gpg"},
	writes: []string{".gnupg", "$GNUPGHOME"},
}

// The git commands that may sign, those that may verify, and what gpg may be told to
// do with the user's keys.
var (
	gitSigns    = []string{"commit", "tag", "merge", "cherry-pick", "revert", "rebase", "pull", "am", "commit-tree", "push"}
	gitVerifies = []string{"verify-commit", "verify-tag", "log", "show"}
	gpgUses     = []string{
		"-k", "-K", "--list-keys", "--list-secret-keys", "--verify", "-s", "--sign", "-b", "--detach-sign", "--clearsign", "--clear-sign",
		"-d", "--decrypt", "--export", "--fingerprint",
	}
)

// Signing returns the grants with which a command signs or verifies. command is without
// git's own options, gitDirs returns the git directories that it may work on, and given
// holds the settings that its line makes. A command that will not sign gets none, or
// each commit hook could read the keys where there is no supervisor.
func Signing(command []string, gitDirs func() []string, given []gitconfig.Entry) (grants []vocab.Grant) {
	if len(command) < 2 {
		return nil
	}
	has := func(options ...string) bool {
		return slices.ContainsFunc(command[1:], func(word string) bool { return slices.Contains(options, word) })
	}
	if command[0] == "gpg" && has(gpgUses...) {
		return withGPG(rule.ForCommand(command))
	}
	verb, match := command[1], "Bash(git "+command[1]+" *)"
	verifies := strings.HasPrefix(verb, "verify-") || verb == "tag" && has("-v", "--verify") || has("--show-signature", "--verify-signatures") ||
		slices.ContainsFunc(command, func(word string) bool { return strings.Contains(word, "%G") })
	if command[0] != "git" || !slices.Contains(gitSigns, verb) && (!verifies || !slices.Contains(gitVerifies, verb)) {
		return nil
	}
	var s signing
	dirs := gitDirs()
	for _, file := range configFiles(dirs) {
		s.read(file, false, 0)
	}
	for _, entry := range given {
		s.take(entry, "", true, 0)
	}
	signs := slices.Contains(gitSigns, verb) && (slices.Contains(s.always, sectionOf(verb)) || verb == "rebase" && beganSigned(dirs) ||
		slices.ContainsFunc(command[2:], func(word string) bool { return asksToSign(verb, word) }))
	if signs && s.ssh {
		grants = append(grants, vocab.Grant{Match: match, Read: expand([]string{sshKeys})})
	}
	if (signs || verifies) && !s.onlySSH {
		grants = append(grants, withGPG(match)...)
	}
	return grants
}

func withGPG(match string) []vocab.Grant {
	missing := func(path string) bool { _, err := os.Stat(path); return err != nil }
	write := slices.DeleteFunc(expand(gnupg.writes), missing)
	if len(write) == 0 {
		return nil
	}
	// The sockets lie there if the folder exists.
	if run := "/run/user/" + strconv.Itoa(os.Getuid()) + "/gnupg"; !missing(filepath.Dir(run)) {
		write = append(write, run)
	}
	return []vocab.Grant{{Match: match, Read: expand(gnupg.files), Write: write}}
}

// beganSigned reports whether a rebase is under way that was told to sign.
func beganSigned(gitDirs []string) bool {
	return slices.ContainsFunc(gitDirs, func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "rebase-merge", "gpg_sign_opt"))
		return err == nil
	})
}

// sectionOf returns the section whose gpgSign a git command follows.
func sectionOf(verb string) string {
	if verb == "tag" || verb == "push" {
		return verb
	}
	return "commit"
}

func asksToSign(verb, word string) bool {
	letters := "S"
	if verb == "tag" {
		letters = "su"
	}
	short := strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--")
	return short && strings.ContainsAny(word, letters) || slices.Contains([]string{"--sign", "--signed", "--gpg-sign", "--local-user"}, strings.Split(word, "=")[0])
}

// signing is what git's settings say of signatures. The condition of an include is taken
// to go either way.
type signing struct {
	always       []string // the sections that sign by default
	ssh, onlySSH bool
}

func configFiles(gitDirs []string) []string {
	files := []string{
		"/etc/gitconfig", os.Getenv("GIT_CONFIG_SYSTEM"), home.Path("XDG_CONFIG_HOME", ".config", "git/config"),
		filepath.Join(home.Dir(), ".gitconfig"), os.Getenv("GIT_CONFIG_GLOBAL"),
	}
	for _, dir := range slices.Backward(gitDirs) {
		files = append(files, filepath.Join(dir, "config"), filepath.Join(dir, "config.worktree"))
	}
	return files
}

func (s *signing) read(file string, conditional bool, depth int) {
	const maxDepth = 4
	if depth > maxDepth {
		return
	}
	entries, _ := gitconfig.Parse(smallfile.Text(file))
	for _, entry := range entries {
		s.take(entry, filepath.Dir(file), conditional, depth)
	}
}

func (s *signing) take(e gitconfig.Entry, dir string, conditional bool, depth int) {
	switch e.Section + "." + e.Name {
	case "include.path", "includeif.path":
		file := e.Value
		if rest, ok := strings.CutPrefix(file, "~/"); ok {
			file = filepath.Join(home.Dir(), rest)
		} else if !filepath.IsAbs(file) {
			file = filepath.Join(dir, file)
		}
		s.read(file, conditional || e.Section != "include", depth+1)
	case "gpg.format":
		s.ssh, s.onlySSH = s.ssh || e.Value == "ssh", e.Value == "ssh" && (s.onlySSH || !conditional)
	case "commit.gpgsign", "tag.gpgsign", "push.gpgsign", "tag.forcesignannotated":
		if !slices.Contains([]string{"false", "no", "off", "0", ""}, strings.ToLower(e.Value)) {
			s.always = append(s.always, e.Section)
		}
	}
}

// IsKey reports whether a credential is a private key, which only ssh and gpg-agent
// have to read.
func IsKey(path string) bool {
	return filepath.Base(filepath.Dir(path)) == ".ssh" || filepath.Base(path) == "private-keys-v1.d"
}

// IsStore reports whether a credential is the file of git's store helper, which
// rewrites it after each use.
func IsStore(path string) bool {
	return filepath.Base(path) == ".git-credentials" || strings.HasSuffix(filepath.ToSlash(path), "/git/credentials")
}
