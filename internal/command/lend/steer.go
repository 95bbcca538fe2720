package lend

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
	"github.com/guardrun/guardrun/roots"
)

// divertingVariables can make a tool load other code, or send its credentials
// elsewhere. plainVariables are the exceptions among them.
const (
	languageVariables  = `PYTHON* NODE_* PERL* RUBY* JAVA_TOOL_OPTIONS RUSTC_WRAPPER`
	divertingVariables = `PYTHON* NODE_* PERL* RUBY* GIT_* SSH_* GH_CONFIG_DIR GH_HOST GH_PATH GLAB_CONFIG_DIR GITLAB_HOST
		AWS_CONFIG_FILE AWS_ENDPOINT* AWS_DATA_PATH AWS_CA_BUNDLE KUBECONFIG KUBECTL_* HELM_* CLOUDSDK_PYTHON* CLOUDSDK_CONFIG
		AZURE_CONFIG_DIR AZURE_EXTENSION_DIR XDG_* SHELL SSL_* OPENSSL_* CURL_* KRB5* GNUPGHOME
		DOCKER_CONFIG CARGO_HOME CARGO_REGISTRIES_* TWINE_REPOSITORY* VAULT_ADDR TF_CLI_CONFIG_FILE PSQLRC HF_ENDPOINT
		ANTHROPIC_BASE_URL OPENAI_BASE_URL GOOGLE_GEMINI_BASE_URL CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME
		http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY`
	plainVariables = `GIT_AUTHOR_* GIT_COMMITTER_* GIT_TERMINAL_PROMPT GIT_PAGER GIT_EDITOR GIT_LFS_SKIP_SMUDGE GIT_MERGE_AUTOEDIT
		PYTHONUNBUFFERED NODE_ENV`
	// loaderVariables name files whose code or settings go into any program.
	loaderVariables = `LD_* GCONV_PATH OPENSSL_* SSH_SK_* BASH_ENV ZDOTDIR HOME GNUPGHOME`
	// moduleVariables name folders from which an interpreter takes code before its own.
	moduleVariables = `PYTHONPATH PYTHONHOME PYTHONUSERBASE NODE_PATH PERL5LIB PERLLIB RUBYLIB`
)

// Diverts reports whether a tool loses its grant if the line sets the variable.
func Diverts(variable string) bool {
	return shell.Listed(divertingVariables, variable) && !shell.Listed(plainVariables, variable)
}

// changed reports whether a variable that the command did not start with is one for
// which matters holds.
func (l *Lender) changed(env []string, matters func(name, value string) bool) bool {
	return slices.ContainsFunc(env, func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return value != l.env[name] && matters(name, value)
	})
}

// loads reports whether one of the variables would bring a command's own files into a program.
func (l *Lender) loads(env []string, variables string) bool {
	return l.changed(env, func(name, value string) bool {
		return shell.Listed(variables, name) && slices.ContainsFunc(strings.Split(strings.ReplaceAll(value, " ", ":"), ":"), func(path string) bool {
			return value != "" && !l.roots.IsFixed(path) && !slices.Contains(filepath.SplitList(l.env[name]), path)
		})
	})
}

// diverted is the gate's test of a line's variables, for those that a program really
// gets. PATH does not count, since each program that it leads to is judged. Nor do an
// interpreter's variables for git and ssh, until those start a script.
func (l *Lender) diverted(program string, env []string) bool {
	native := shell.Listed("git ssh scp sftp gh glab", program)
	return l.changed(env, func(name, value string) bool {
		return (Diverts(name) || name != "PATH" && shell.Steers(name, value)) && (!native || !shell.Listed(languageVariables, name))
	})
}

// divertsScript reports whether the variables would make an interpreter load other code.
func (l *Lender) divertsScript(env []string) bool {
	return l.changed(env, func(name, _ string) bool { return shell.Listed(languageVariables, name) && Diverts(name) })
}

// Rigged reports whether git may run a command's own code in a folder: it is in a
// repository that nothing protects, which has a harmful setting, or a hook if those count.
func Rigged(r roots.Roots, dir string, hooksCount bool) bool {
	if dir == "" {
		return true
	}
	found := roots.Find(dir)
	if found.Pointer != "" && len(found.GitDirs) == 0 {
		return true
	}
	if _, err := os.Lstat(filepath.Join(dir, "HEAD")); err == nil { // a bare repository
		found.GitDirs = append(found.GitDirs, paths.Real(dir))
	}
	return slices.ContainsFunc(found.GitDirs, func(gitDir string) bool {
		zone := r.Zone(gitDir)
		return zone != roots.Git && zone != roots.Outside && (hasHarmfulSetting(gitDir) || hooksCount && hasHook(gitDir))
	})
}

func hasHarmfulSetting(gitDir string) bool {
	file := filepath.Join(gitDir, "config")
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return true
	}
	text, unread := smallfile.Read(file, gitconfig.MaxSize)
	settings, err := gitconfig.Parse(string(text))
	_, missing := os.Lstat(filepath.Join(gitDir, "config.worktree"))
	return unread != nil || err != nil || missing == nil || slices.ContainsFunc(settings, func(setting gitconfig.Entry) bool {
		return !setting.Inert() && setting.Key() != "core.worktree" // which every submodule has
	})
}

func hasHook(gitDir string) bool {
	hooks, _ := os.ReadDir(filepath.Join(gitDir, "hooks"))
	return slices.ContainsFunc(hooks, func(hook os.DirEntry) bool {
		return filepath.Ext(hook.Name()) != ".sample" &&
			(!hook.Type().IsRegular() || !gitconfig.IsLFSHook(hook.Name(), head(filepath.Join(gitDir, "hooks", hook.Name()), 4096)))
	})
}
