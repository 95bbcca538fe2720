// Package closed lists the places that guardrun never offers to open: credentials,
// start-up files, and whatever else later runs outside the sandbox.
package closed

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/policy/secret"
	"github.com/guardrun/guardrun/protected"
)

// What must stay closed, as a message puts it.
const (
	credentials = "credentials"
	startUp     = "start-up files"
	runsLater   = "things that later run outside the sandbox"
	toolSetup   = "settings of git or of an agent"
	system      = "the system's own files"
)

// table lists what no step opens, neither as a whole nor in part. A place lies
// below each home folder, unless it starts with / or with a variable.
var table = []struct{ what, places string }{
	{credentials, `.ssh .gnupg .aws .azure .kube .docker .password-store .pki .mozilla .npmrc .yarnrc.yml .local/share/keyrings
		.local/share/kwalletd .config/gh .config/containers .config/google-chrome .config/chromium .config/sops .config/op
		.config/rclone .config/mozilla .config/BraveSoftware .config/microsoft-edge .thunderbird snap/firefox snap/chromium
		Library/Keychains $GNUPGHOME $DOCKER_CONFIG ` + PrivateCaches},
	{startUp, `.config/fish .config/zsh .config/bash .config/nushell .config/powershell .config/environment.d .config/tmux
		.config/direnv .config/nvim .config/vim .config/emacs .config/Code .local/share/fish .local/share/bash-completion
		.local/share/nvim .oh-my-zsh .vim .emacs .emacs.d .tmux .ipython .pam_environment $ZDOTDIR $BASH_ENV $ENV $PYTHONSTARTUP`},
	{toolSetup, `.gitconfig .gitconfig.lock .config/git .git-templates .githooks .hgrc .config/jj .config/husky .claude .claude.json
		.codex .gemini .cursor .copilot .continue .pi .agents .aider.conf.yml .config/opencode .config/goose .config/amp
		$GIT_CONFIG_GLOBAL $GIT_TEMPLATE_DIR $CLAUDE_CONFIG_DIR $CODEX_HOME`},
	{runsLater, `bin go/bin .local/bin .local/lib .config/autostart .config/systemd .config/plasma-workspace .config/i3 .config/sway
		.config/hypr .config/mise .config/go .config/pip .config/uv .pip .local/share/systemd .local/share/applications
		.local/share/dbus-1 .local/share/gnome-shell .local/share/direnv .local/share/mise .local/share/pipx .local/share/uv
		.local/share/gem .local/share/gh .local/share/pnpm .local/state/mise .cargo/bin .cargo/env .cargo/config .cargo/config.toml
		.rustup .nvm .pyenv .rbenv .asdf .sdkman .volta .gem .bundle .gradle/init.d .gradle/init.gradle .gradle/gradle.properties
		.gradle/wrapper .m2/wrapper .fnm .local/share/fnm .nodenv .goenv .jenv $COREPACK_HOME $VOLTA_HOME $RUSTUP_HOME $PNPM_HOME
		.m2/settings.xml .vscode .vscode-server Applications Library/LaunchAgents Library/Python $GOBIN`},
	{system, `/bin /sbin /lib /lib32 /lib64 /boot /dev /etc /proc /sys /run /usr /nix /snap /var/spool /var/lib/dpkg /var/lib/systemd
		/var/lib/docker /var/lib/gems /System /Library /Applications /opt/homebrew /home/linuxbrew`},
}

// PrivateCaches lists the caches that are known to hold pages, mail, messages or logins. A ?
// stands for a space.
const PrivateCaches = `.cache/mozilla .cache/google-chrome .cache/chromium .cache/BraveSoftware .cache/microsoft-edge .cache/vivaldi .cache/opera
	.cache/epiphany .cache/thunderbird .cache/evolution .cache/geary .cache/mutt .cache/neomutt .cache/thumbnails .cache/tracker3
	.cache/keepassxc .cache/rbw .cache/op .cache/rclone .cache/claude-cli-nodejs
	Library/Caches/Firefox Library/Caches/Google/Chrome Library/Caches/Chromium Library/Caches/BraveSoftware Library/Caches/Microsoft?Edge
	Library/Caches/com.apple.Safari Library/Caches/com.apple.mail Library/Caches/Thunderbird Library/Caches/claude-cli-nodejs`

// IsPrivateCache reports whether an entry of the XDG cache is among them.
func IsPrivateCache(name string) bool {
	return slices.Contains(strings.Fields(PrivateCaches), ".cache/"+name)
}

// startUpNames are patterns for what programs read from the top of a home folder
// when they start. They also cover the drafts and backups of such files.
const startUpNames = `.*rc .*rc.* .*rc_* .*rc-* .*profile* .*login* .*logout* .*init .*env .*.conf .bash* .zsh* .xsession*`

// closedNames are closed in any folder.
const closedNames = `bin sbin .bin shims site-packages autostart .git .githooks .guardrun .claude .codex .gemini .envrc .ssh`

// shared lists the folders that many programs keep their things in. A step opens
// one entry of such a folder, never all of it.
const shared = ". " + SharedInHome + " /opt /srv /mnt /media /Volumes /var/lib /var/log /var/cache /var/opt"

// SharedInHome lists those of them that lie below a home folder. A ? stands for a space.
const SharedInHome = `.cache .config .local .local/share .local/state .var .var/app snap Desktop Documents Downloads Library Library/Preferences
	Library/Application?Support Library/Logs Library/Containers Library/Developer`

// xdg names the variables that move folders of the tables.
var xdg = [...][2]string{
	{".cache", "XDG_CACHE_HOME"}, {".config", "XDG_CONFIG_HOME"}, {".local/share", "XDG_DATA_HOME"}, {".local/state", "XDG_STATE_HOME"},
}

// Places say what may be opened to the commands of one project. They are for the
// time after a block: making them looks at a few hundred paths.
type Places struct {
	homes   []string
	closed  []place
	shared  []string
	gitDirs []string // the protected ones
}

type place struct{ path, what string }

// New works out the tables for this user. Each place counts under its own
// name and under the one that its links lead to, as in a folder of dotfiles.
func New(guarded protected.Paths) *Places {
	l := &Places{}
	var resolver paths.Resolver
	others, _ := filepath.Glob("/home/*")
	for _, dir := range slices.Concat(home.All(), others, []string{"/root"}) {
		if dir = resolver.Resolve(dir).Path; !slices.Contains(l.homes, dir) {
			l.homes = append(l.homes, dir)
		}
	}
	shut := func(what string, list ...string) {
		for _, path := range list {
			l.closed = append(l.closed, place{resolver.Entry(path), what}, place{resolver.Resolve(path).Path, what})
		}
	}
	shut(credentials, slices.Concat(secret.Files(), guarded.Hidden)...)
	for _, row := range table {
		shut(row.what, l.expand(row.places)...)
	}
	for _, dir := range l.homes {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if Matches(startUpNames, entry.Name()) {
				shut(startUp, filepath.Join(dir, entry.Name()))
			}
		}
	}
	shut(runsLater, slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })...)
	for _, entry := range guarded.Entries {
		if entry.Kind == protected.Git {
			l.gitDirs = append(l.gitDirs, entry.Path)
		}
		if entry.Kind >= protected.Git {
			shut(entry.Kind.String(), entry.Path)
		} else {
			l.shared = append(l.shared, entry.Path)
		}
	}
	for _, path := range l.expand(shared) {
		l.shared = append(l.shared, resolver.Resolve(path).Path)
	}
	return l
}

func (l *Places) expand(places string) []string {
	var list []string
	for name := range strings.FieldsSeq(places) {
		switch name = strings.ReplaceAll(name, "?", " "); name[0] {
		case '/':
			list = append(list, name)
		case '$':
			list = append(list, os.Getenv(name[1:]))
		default:
			for _, dir := range l.homes {
				list = append(list, filepath.Join(dir, name))
			}
			if base, below, moved := Moved(name); moved {
				list = append(list, filepath.Join(base, below))
			}
		}
	}
	return slices.DeleteFunc(list, func(path string) bool { return !filepath.IsAbs(path) })
}

// Moved returns where a variable of the XDG specification puts a place below home, if one does.
func Moved(place string) (base, below string, moved bool) {
	for _, folder := range xdg {
		if below, ok := strings.CutPrefix(place+"/", folder[0]+"/"); ok {
			base = os.Getenv(folder[1])
			return base, below, base != ""
		}
	}
	return "", "", false
}

// Matches reports whether one of the space-separated patterns fits a name in any letter case.
func Matches(patterns, name string) bool {
	name = strings.ToLower(name)
	for pattern := range strings.FieldsSeq(patterns) {
		if ok, _ := filepath.Match(pattern, name); ok {
			return true
		}
	}
	return false
}

// IsShared reports whether dir is a shared folder, or lies above one.
func (l *Places) IsShared(dir string) bool {
	return slices.ContainsFunc(l.shared, func(path string) bool { return paths.WithinFold(path, dir) })
}

// homeOf returns the home folder that holds a path, or "".
func (l *Places) homeOf(path string) (top string) {
	for _, dir := range l.homes {
		if len(dir) > max(len(top), 1) && paths.WithinFold(path, dir) {
			top = dir
		}
	}
	return top
}

// BelowHome returns the part of a path below the home folder that holds it.
func (l *Places) BelowHome(path string) string { return paths.Below(path, l.homeOf(path)) }

// IsCredential reports whether a path lies where credentials are known to be.
func (l *Places) IsCredential(path string) bool {
	return slices.ContainsFunc(l.closed, func(p place) bool { return p.what == credentials && paths.WithinFold(path, p.path) })
}

// HoldsCredential reports whether such a place lies in a folder.
func (l *Places) HoldsCredential(dir string) bool {
	return slices.ContainsFunc(l.closed, func(p place) bool { return p.what == credentials && paths.WithinFold(p.path, dir) })
}

// Around returns what a path is a part of, if that is closed.
func (l *Places) Around(path string) string {
	top := l.homeOf(path)
	for _, p := range l.closed {
		// A home folder may itself lie in a closed place, such as /usr.
		if paths.WithinFold(path, p.path) && len(p.path) > len(top) {
			return p.what
		}
	}
	names := strings.Split(filepath.ToSlash(paths.Below(path, top)), "/")
	switch {
	case top != "" && Matches(startUpNames, names[0]):
		return startUp
	case slices.ContainsFunc(names, func(name string) bool { return Matches(closedNames, name) }):
		return runsLater
	}
	return ""
}

// maxLooked bounds the entries of a folder that are looked at.
const maxLooked = 2000

// Opens returns what is wrong with making a resolved path writable, or "".
func (l *Places) Opens(path string) string {
	if what := l.Around(path); what != "" {
		return what
	}
	if l.IsShared(path) {
		return "all of the shared folder " + path
	}
	if i := slices.IndexFunc(l.closed, func(p place) bool { return paths.WithinFold(p.path, path) }); i >= 0 {
		return l.closed[i].what
	}
	if info, err := os.Lstat(path); err == nil && !info.IsDir() {
		if !info.Mode().IsRegular() || info.Mode()&0o111 != 0 {
			return runsLater
		}
		return ""
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries[:min(len(entries), maxLooked)] {
		if Matches(closedNames, entry.Name()) {
			return runsLater + " (" + filepath.Join(path, entry.Name()) + ")"
		}
		if entry.IsDir() && paths.Exists(filepath.Join(path, entry.Name(), ".git")) {
			return "all of a folder of repositories"
		}
	}
	return ""
}

// NewFolder returns why no command may fill a folder that is not there yet, or nil.
func (l *Places) NewFolder(path string) error {
	if what := l.Opens(path); what != "" {
		return Opening(what)
	}
	if Matches("node_modules", filepath.Base(path)) {
		return errors.New("the projects beside it would load code from there")
	}
	return nil
}

// Opening returns the error for a step that would open what must stay closed.
func Opening(what string) error { return errors.New("that would open " + what) }
