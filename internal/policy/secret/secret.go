// Package secret lists what a command gets no access to by default:
// credentials, variables that look like secrets, and the sockets of daemons that run things for
// whoever connects. It also lists the grants that give a tool its own back.
package secret

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/vocab"
)

// A keeper is a tool with credentials.
type keeper struct {
	files     []string // below home; "$VAR/name" is below that variable's value, if it is set
	variables []string // a name may hold * as a wildcard
	users     []string // the commands that get the files and variables back
	writes    []string // what those commands also update, such as a token cache
}

var gitNetwork = []string{
	"git push *", "git pull *", "git fetch *", "git clone *", "git ls-remote *", "git lfs *",
	"git submodule -q update *", "git submodule --quiet update *",
	"git submodule update *", "git submodule add *", "git remote update *", "git remote show *", "git remote prune *",
	"jj git fetch *", "jj git push *", "jj git clone *",
}

var kubeClients = []string{"kubectl *", "helm *"}

var keepers = append([]keeper{
	{
		files:  []string{sshKeys},
		users:  slices.Concat(gitNetwork, []string{"ssh *", "scp *", "sftp *", "ssh-add *", "gh *", "glab *"}),
		writes: []string{".ssh/known_hosts"},
	},
	gnupg,
	{
		files:     []string{".git-credentials", ".config/git/credentials", "$XDG_CONFIG_HOME/git/credentials", ".netrc", "$NETRC"},
		variables: []string{"GIT_*"},
		users:     gitNetwork,
	},
	{
		files:     []string{".config/gh/hosts.yml", "$XDG_CONFIG_HOME/gh/hosts.yml", "$GH_CONFIG_DIR/hosts.yml"},
		variables: []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"},
		users:     slices.Concat(gitNetwork, []string{"gh *"}),
	},
	{
		files:     []string{".config/glab-cli", "$XDG_CONFIG_HOME/glab-cli", "$GLAB_CONFIG_DIR", "Library/Application Support/glab-cli"},
		variables: []string{"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "CI_JOB_TOKEN"},
		users:     slices.Concat(gitNetwork, []string{"glab *"}),
	},
	{
		files:     []string{".aws/credentials", ".aws/sso", ".aws/cli", ".aws/login", "$AWS_SHARED_CREDENTIALS_FILE", "$AWS_WEB_IDENTITY_TOKEN_FILE"},
		variables: []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "AWS_*"},
		users:     slices.Concat(kubeClients, []string{"aws *"}),
		writes:    []string{".aws/sso", ".aws/cli", ".aws/login"},
	},
	{
		files:     []string{".config/gcloud", "$CLOUDSDK_CONFIG", "$GOOGLE_APPLICATION_CREDENTIALS"},
		variables: []string{"CLOUDSDK_AUTH_ACCESS_TOKEN"},
		users:     slices.Concat(kubeClients, []string{"gcloud *", "gsutil *"}),
		writes:    []string{".config/gcloud", "$CLOUDSDK_CONFIG"},
	},
	{
		files:     []string{".azure", "$AZURE_CONFIG_DIR"},
		variables: []string{"AZURE_CLIENT_SECRET"},
		users:     slices.Concat(kubeClients, []string{"az *"}),
		writes:    []string{".azure", "$AZURE_CONFIG_DIR"},
	},
	{
		files:  []string{".kube/config", "$KUBECONFIG"},
		users:  kubeClients,
		writes: []string{".kube/cache"},
	},
}, logins...)

// sshKeys stands for everything in ~/.ssh that is not known to be public.
const sshKeys = ".ssh/*"

// Files returns the credential files and folders. They need not exist.
func Files() []string {
	var list []string
	for _, k := range keepers {
		list = append(list, expand(k.files)...)
	}
	return list
}

// Grants returns the built-in grants for the commands that start with program.
func Grants(program string) []vocab.Grant {
	var grants []vocab.Grant
	for _, k := range keepers {
		users := slices.DeleteFunc(slices.Clone(k.users), func(user string) bool { return !strings.HasPrefix(user, program+" ") })
		if len(users) == 0 {
			continue
		}
		read, write := expand(k.files), expand(k.writes)
		for _, user := range users {
			grants = append(grants, vocab.Grant{Match: "Bash(" + user + ")", Read: read, Write: write, Env: k.variables})
		}
	}
	return grants
}

// Matches reports whether a name matches one of the patterns, which may hold * as a wildcard.
func Matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := filepath.Match(pattern, name)
		return ok
	})
}

func expand(patterns []string) []string {
	var list []string
	homes := home.All()
	for _, pattern := range patterns {
		if rest, ok := strings.CutPrefix(pattern, "$"); ok {
			variable, name, _ := strings.Cut(rest, "/")
			for _, base := range filepath.SplitList(os.Getenv(variable)) {
				if filepath.IsAbs(base) && !strings.HasPrefix(base, "/dev/") {
					list = append(list, below(base, name)...)
				}
			}
			continue
		}
		for _, dir := range homes {
			if pattern == sshKeys {
				list = append(list, privateSSHFiles(filepath.Join(dir, ".ssh"))...)
			} else {
				list = append(list, below(dir, pattern)...)
			}
		}
	}
	return list
}

// below returns the path of name in dir. If its last part has a wildcard, it returns
// the files that match.
func below(dir, name string) (list []string) {
	path := filepath.Join(dir, name)
	if !strings.Contains(name, "*") {
		return []string{path}
	}
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		if Matches([]string{filepath.Base(path)}, entry.Name()) {
			list = append(list, filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
	return list
}

// privateSSHFiles goes by what is public, because a key can have any name.
func privateSSHFiles(dir string) []string {
	public := []string{"*.pub", "config*", "*.conf", "conf.d", "known_hosts*", "authorized_keys*", "allowed_signers"}
	entries, _ := os.ReadDir(dir)
	var list []string
	for _, entry := range entries {
		if !Matches(public, entry.Name()) && entry.Type()&os.ModeSocket == 0 {
			list = append(list, filepath.Join(dir, entry.Name()))
		}
	}
	return list
}
