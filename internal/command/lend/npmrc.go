package lend

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/git/gitfile"
	"github.com/guardrun/guardrun/internal/policy/hostpattern"
	"github.com/guardrun/guardrun/internal/policy/registry"
	"github.com/guardrun/guardrun/internal/policy/secret"
	"github.com/guardrun/guardrun/roots"
)

const (
	maxSettingsSize = 256 << 10
	// inertSettings name no server, proxy, certificate, program or further file of settings.
	inertSettings = `access audit audit-level color fund loglevel progress update-notifier yes tag tag-version-prefix message depth force
		save save-* package-lock lockfile lockfile-version shrinkwrap engine-strict legacy-peer-deps strict-peer-* install-links install-strategy
		ignore-scripts foreground-scripts omit omit[] include include[] before min-release-age minimum-release-age offline prefer-* fetch-*
		maxsockets provenance always-auth email init-author-* init-license init-version git-tag-version sign-git-* workspaces-update
		auto-install-peers shamefully-hoist hoist hoist-* public-hoist-* node-linker link-workspace-packages shared-workspace-lockfile
		dedupe-* resolution-mode enable-pre-post-scripts shell-emulator ignore-workspace-root-check package-manager-strict
		nodeLinker nmMode nmHoistingLimits pnpMode compressionLevel defaultSemverRangePrefix checksumBehavior httpTimeout httpRetry
		enableGlobalCache enableTelemetry enableScripts enableColors enableProgressBars enableImmutableInstalls npmAlwaysAuth`
)

// Exposed returns those of the variables that a package manager, started in a folder, could
// give away because of an .npmrc or .yarnrc.yml that a command can write. Each comes with
// the reason. env is the user's own.
func Exposed(r roots.Roots, env []string, tool, dir string, variables []string) map[string]string {
	if !secret.ReadsNpmrc(tool) || dir == "" {
		return nil
	}
	names := []string{".npmrc"}
	if strings.HasPrefix(tool, "yarn") {
		names = append(names, ".yarnrc.yml")
	}
	check := settingsCheck{
		roots: r, variables: variables, exposed: map[string]string{},
		hosts: sync.OnceValue(func() []hostpattern.Host { return registry.Hosts(env) }),
	}
	for dir = paths.Real(dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if r.Zone(dir) != roots.Outside && !slices.Contains(r.Homes, dir) {
			for _, name := range names {
				check.file(filepath.Join(dir, name))
			}
		}
	}
	return check.exposed
}

// A settingsCheck gathers the variables that the settings around one folder expose.
type settingsCheck struct {
	roots     roots.Roots
	variables []string
	hosts     func() []hostpattern.Host // the user's own registries
	copies    gitfile.Copies
	exposed   map[string]string
}

func (c *settingsCheck) expose(variables []string, why string) {
	for _, name := range variables {
		if c.exposed[name] == "" {
			c.exposed[name] = why
		}
	}
}

func (c *settingsCheck) file(path string) {
	info, err := os.Lstat(path)
	if err != nil {
		return
	}
	text, err := smallfile.Read(path, maxSettingsSize)
	if err != nil || !info.Mode().IsRegular() && c.copies.Holder(path, info) == "" {
		c.expose(c.variables, path+" is no plain file of settings, and could give this variable away")
		return
	}
	tracked := sync.OnceValue(func() bool { return c.isTracked(paths.Real(path), text) })
	isYAML := filepath.Ext(path) == ".yml"
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(text), "\ufeff"))
	for i, line := range strings.Split(lines, "\n") {
		if line = strings.Trim(line, " \t"); line == "" || line[0] == '#' || line[0] == ';' && !isYAML {
			continue
		}
		s := parseSetting(line, isYAML)
		for _, name := range c.variables {
			if s.shows(name) {
				c.expose([]string{name}, fmt.Sprintf("line %d of %s puts this variable in a setting that is no login", i+1, path))
			}
		}
		if !c.isHarmless(s) && !tracked() {
			c.expose(c.variables, fmt.Sprintf("line %d of %s could send this variable elsewhere, and git does not have the file as it is", i+1, path))
			return
		}
	}
}

// isTracked reports whether git's index has a file with this text. A repository in a cache
// does not count, since npm clones a dependency there and installs in it.
func (c *settingsCheck) isTracked(path string, text []byte) bool {
	has := func(text []byte) bool { return c.copies.Blob(path, bytes.NewReader(text), int64(len(text))) != "" }
	return c.roots.Zone(path) != roots.Cache && (has(text) || has(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))))
}

// isHarmless reports whether a setting may come from any command.
func (c *settingsCheck) isHarmless(s setting) bool {
	plain := !strings.ContainsAny(s.key+s.value, `$\`)
	switch {
	case s.isLogin:
		address, hasHost := strings.CutPrefix(s.key, "//")
		return plain || hasHost && (c.isOwn(address, 443) || c.isOwn(address, 80))
	case s.key == "registry", s.key == "npmRegistryServer", strings.HasPrefix(s.key, "@") && strings.HasSuffix(s.key, ":registry"):
		scheme, address, _ := strings.Cut(strings.Trim(s.value, `"'`), "://")
		return plain && (scheme == "https" && c.isOwn(address, 443) || scheme == "http" && c.isOwn(address, 80))
	}
	return plain && shell.Listed(inertSettings, s.key)
}

// isOwn reports whether the user's own settings name the server of a URL without its scheme.
func (c *settingsCheck) isOwn(address string, defaultPort uint16) bool {
	authority, _, _ := strings.Cut(address, "/")
	host, err := hostpattern.ParseHost(authority)
	if host.Port == 0 {
		host.Port = defaultPort
	}
	return err == nil && slices.Contains(c.hosts(), host)
}

// A setting is one line of an .npmrc or a .yarnrc.yml.
type setting struct {
	key, value string
	isLogin    bool // the tool sends the value to a registry, and does not pass it to scripts
}

func parseSetting(line string, isYAML bool) setting {
	separator := "="
	if isYAML {
		separator = ": "
	}
	key, value, _ := strings.Cut(line, separator)
	s := setting{key: strings.Trim(key, " \t"), value: strings.Trim(value, " \t")}
	switch name := strings.Trim(s.key, `"'`); {
	case isYAML:
		s.isLogin = shell.Listed("npmAuthToken npmAuthIdent", name)
	case strings.HasPrefix(name, "//"), strings.HasPrefix(name, "@"):
		s.isLogin = shell.Listed("_authToken _auth _password username", name[strings.LastIndexByte(name, ':')+1:])
	default:
		s.isLogin = shell.Listed("_authToken _auth _password", name)
	}
	return s
}

// shows reports whether a setting has a variable elsewhere than as a login. An escape in a
// quoted text can spell any name.
func (s setting) shows(variable string) bool {
	text := s.key
	if !s.isLogin {
		text += "=" + s.value
	}
	return strings.Contains(text, "${") && secret.Mentions(text, variable) || strings.Contains(text, `\u00`)
}

// unexposed returns the loans without those whose variables a starting package manager could
// give away. An earlier command of the line may have written its settings since the gate read them.
func (l *Lender) unexposed(loans uint32, start vocab.Start) uint32 {
	if loans&l.kinds[vocab.LoanAlone] == 0 {
		return loans
	}
	forms := l.commandsBehind(start)
	at := slices.IndexFunc(forms, func(form []string) bool { return secret.ReadsNpmrc(form[0]) })
	if at < 0 {
		return loans
	}
	dirs := slices.Compact([]string{start.Dir, workFolder(start.Dir, program.Describe(shell.Words(forms[at]...), nil))})
	for i, loan := range l.loans {
		if loans&l.kinds[vocab.LoanAlone]&(1<<i) != 0 &&
			slices.ContainsFunc(dirs, func(dir string) bool { return len(Exposed(l.roots, l.command.Env, forms[at][0], dir, loan.Env)) > 0 }) {
			loans &^= 1 << i
		}
	}
	return loans
}
