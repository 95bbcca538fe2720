package registry

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/closed"
	"github.com/guardrun/guardrun/internal/policy/hostpattern"
	"github.com/guardrun/guardrun/roots"
)

const (
	maxFileSize = 1 << 20
	// maxRedirects is as many as one guardrun allow takes.
	maxRedirects = 6
	npmTools     = "npm npx pnpm pnpx yarn yarnpkg bun"
	// redirectingNames fit the options and variables that name a server or more settings.
	redirectingNames = "*proxy *registry *registry?server *userconfig *globalconfig *pnpmfile *rc?filename"
	exemptNames      = "*no?proxy *noproxy"
)

// A source is a file of a project from which some package managers take settings. Its reader
// returns those that could lead a login away.
type source struct {
	tools, name string
	read        func(text string, isOwn func(url string) bool) []string
}

var sources = []source{
	{npmTools, ".npmrc", inNpmrc("=")},
	{"yarn yarnpkg", ".yarnrc", inNpmrc(" ")},
	{"yarn yarnpkg", ".yarnrc.yml", inYAML},
	{"pnpm pnpx", "pnpm-workspace.yaml", inYAML},
	{"pnpm pnpx", ".pnpmfile.cjs", asWhole},
	{"pnpm pnpx", ".pnpmfile.mjs", asWhole},
	{"pnpm pnpx yarn yarnpkg", ".corepack.env", asWhole},
	{"bun", "bunfig.toml", inTOML("install")},
	{"uv uvx", "uv.toml", inTOML("")},
	{"uv uvx", "pyproject.toml", inTOML("tool.uv")},
	{"poetry", "pyproject.toml", inTOML("tool.poetry.source")},
	{"poetry", "poetry.toml", inTOML("repositories")},
	{"cargo", ".cargo/config.toml", inTOML("registries source http")},
	{"cargo", ".cargo/config", inTOML("registries source http")},
}

// A Check finds the settings by which a package manager could give the user's login away.
// git's index does not vouch for a file, since the project's code can run git.
type Check struct {
	Roots   roots.Roots
	Env     []string // the user's own
	Allowed []string // the registry_settings setting
}

// Redirects returns a block for each such setting that the user has not allowed: among the
// words of a command, its variables, and the files in or above its folders that a command can write.
func (c Check) Redirects(words, env []string, dirs ...string) (blocked []vocab.Blocked) {
	hosts := sync.OnceValue(func() []hostpattern.Host { return Hosts(c.Env) })
	isOwn := func(url string) bool { return isAmong(url, hosts()) }
	tool := words[0]
	add := func(place string, settings ...string) {
		for _, setting := range settings {
			isListed := slices.ContainsFunc(blocked, func(b vocab.Blocked) bool { return b.Want.Target == setting })
			if !isListed && len(blocked) < maxRedirects && !slices.Contains(c.Allowed, setting) {
				blocked = append(blocked, vocab.Blocked{
					Act: "give " + tool + " your login with", Target: setting, Reason: "that comes from " + place + ", and could send the login elsewhere",
					Want: vocab.Want{Kind: vocab.WantRegistrySetting, Target: setting},
				})
			}
		}
	}
	if closed.Matches(npmTools, tool) {
		add("the command's options", c.onLine(optionsOf(words), isOwn)...)
		add("the command's variables", c.onLine(slices.Clone(env), isOwn)...)
	}
	for _, start := range dirs {
		for dir := range paths.Upward(paths.Real(start)) {
			if c.Roots.Zone(dir) == roots.Outside || slices.Contains(c.Roots.Homes, dir) {
				continue
			}
			for _, s := range sources {
				if path := filepath.Join(dir, s.name); closed.Matches(s.tools, tool) {
					add(path, s.settingsIn(path, isOwn)...)
				}
			}
		}
	}
	return blocked
}

func (s source) settingsIn(path string, isOwn func(string) bool) []string {
	if _, err := os.Stat(path); err != nil {
		return nil
	}
	text, err := smallfile.Read(path, maxFileSize)
	if err != nil || slices.Contains(text, 0) {
		return []string{path + " is no plain text"}
	}
	return s.read(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(text), "\ufeff")), isOwn)
}

// optionsOf returns the long options of a command, as name=value.
func optionsOf(words []string) (options []string) {
	for i, word := range words {
		if word == "--" {
			break
		}
		if option, isLong := strings.CutPrefix(word, "--"); isLong {
			if !strings.Contains(option, "=") && i+1 < len(words) {
				option += "=" + words[i+1]
			}
			options = append(options, option)
		}
	}
	return options
}

// onLine takes options or variables. npm run names the user's own files to its scripts.
func (c Check) onLine(entries []string, isOwn func(string) bool) []string {
	return slices.DeleteFunc(entries, func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		if value == "" || !closed.Matches(redirectingNames, name) || closed.Matches(exemptNames, name) || slices.Contains(c.Env, entry) {
			return true
		}
		return isOwn(value) || filepath.IsAbs(value) && c.Roots.IsFixed(value)
	})
}

// isAmong reports whether a URL leads to one of the hosts, however a tool parses it.
func isAmong(url string, hosts []hostpattern.Host) bool {
	scheme, rest, _ := strings.Cut(strings.Trim(url, `"'`), "://")
	authority, _, _ := strings.Cut(rest, "/")
	host, err := hostpattern.ParseHost(authority)
	port, isWeb := defaultPort(scheme)
	if host.Port == 0 {
		host.Port = port
	}
	return err == nil && isWeb && !strings.ContainsAny(url, `$\ `) && slices.Contains(hosts, host)
}

// asWhole takes code that the tool runs in its own process.
func asWhole(text string, _ func(string) bool) []string {
	return []string{fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text)))}
}

// inertSettings name no server, proxy, certificate, program or further file of settings.
const inertSettings = `access audit audit-level color fund loglevel progress update-notifier yes tag tag-version-prefix message depth force
	save save-* package-lock lockfile lockfile-version shrinkwrap engine-strict legacy-peer-deps strict-peer-* install-links install-strategy
	ignore-scripts foreground-scripts omit omit?? include include?? before min-release-age minimum-release-age offline prefer-* fetch-*
	maxsockets provenance always-auth email init-author-* init-license init-version git-tag-version sign-git-* workspaces-update
	auto-install-peers shamefully-hoist hoist hoist-* public-hoist-* node-linker link-workspace-packages shared-workspace-lockfile
	dedupe-* resolution-mode enable-pre-post-scripts shell-emulator ignore-workspace-root-check package-manager-strict
	network-timeout ignore-engines workspaces-experimental disable-self-update-check lastupdatecheck yarn-offline-mirror*`

// inNpmrc goes by what is known to be harmless, since npm and its kin have many settings.
func inNpmrc(separator string) func(string, func(string) bool) []string {
	return func(text string, isOwn func(string) bool) (found []string) {
		for line := range strings.Lines(text) {
			if line = strings.Trim(line, " \t\n"); line == "" || line[0] == '#' || line[0] == ';' {
				continue
			}
			key, value, _ := strings.Cut(line, separator)
			key, value = strings.Trim(key, " \t\"'"), strings.Trim(value, " \t")
			owner, name := "", key
			if at := strings.LastIndexByte(key, ':'); at >= 0 {
				owner, name = key[:at], key[at+1:]
			}
			var isHarmless bool
			switch isLiteral := !strings.ContainsAny(line, `$\`); {
			case closed.Matches("_authtoken _auth _password username always-auth email", name) && strings.HasPrefix(owner, "//"):
				isHarmless = isLiteral || isOwn("https:"+owner) || isOwn("http:"+owner)
			case name == "registry", closed.Matches("proxy https-proxy", key):
				isHarmless = isLiteral && isOwn(value)
			default:
				isHarmless = isLiteral && closed.Matches(inertSettings, key)
			}
			if !isHarmless {
				found = append(found, line)
			}
		}
		return found
	}
}

// inYAML goes by the names of settings, since these files mostly list packages. An escape can
// spell any name, and outside the block style a name may stand anywhere in a line.
func inYAML(text string, isOwn func(string) bool) (found []string) {
	const names = `proxy httpproxy httpsproxy registry registries npmregistryserver npmpublishregistry npmauditregistry npmauthtoken npmauthident
		plugins path pnpmfile globalpnpmfile configdependencies userconfig globalconfig npmrcauthfile injectenvironmentfiles
		strictssl enablestrictssl ca cafile httpscafilepath`
	isName := func(word string) bool { return closed.Matches(names, strings.ReplaceAll(word, "-", "")) }
	for _, line := range foldedLines(text) {
		key, value, _ := strings.Cut(line, ": ")
		isLiteral := !strings.ContainsAny(line, `$\`)
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\"':,{}[]", r) })
		switch {
		case isLiteral && !strings.ContainsAny(key, "{[/") && isOwn(strings.TrimSpace(value)):
		case !isLiteral, strings.Contains(line, "//"), slices.ContainsFunc(words, isName), strings.HasPrefix(line, "- ") && strings.Contains(line, ".cjs"):
			found = append(found, line)
		}
	}
	return found
}

// foldedLines returns the lines of YAML without comments, each with those that continue its value.
func foldedLines(text string) (lines []string) {
	depth, hasValue := 0, false
	for line := range strings.Lines(text) {
		content := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " \t-"))
		switch {
		case content == "" || content[0] == '#':
		case hasValue && indent > depth:
			lines[len(lines)-1] += " " + content
		default:
			lines, depth, hasValue = append(lines, content), indent, strings.Contains(content, ": ")
		}
	}
	return lines
}

// inTOML takes the servers that some tables name, or with none listed the whole file.
func inTOML(tables string) func(string, func(string) bool) []string {
	return func(text string, isOwn func(string) bool) (found []string) {
		var top map[string]toml.Primitive
		file, err := toml.Decode(text, &top)
		if err != nil {
			return asWhole(text, isOwn) // the tool may still make sense of it
		}
		var walk func(name string, value toml.Primitive)
		walk = func(name string, value toml.Primitive) {
			var table map[string]toml.Primitive
			var list []toml.Primitive
			var text string
			switch {
			case file.PrimitiveDecode(value, &text) == nil:
				counts := tables == "" || slices.ContainsFunc(strings.Fields(tables), func(table string) bool { return strings.HasPrefix(name, table+".") })
				if counts && (strings.Contains(text, ":/") || closed.Matches("*proxy *url *.index *.registry", name)) &&
					!strings.HasPrefix(name, "tool.uv.sources.") && !isOwn(text) {
					found = append(found, name+" = "+text)
				}
			case file.PrimitiveDecode(value, &list) == nil:
				for _, item := range list {
					walk(name, item)
				}
			case file.PrimitiveDecode(value, &table) == nil:
				for key, item := range table {
					walk(name+"."+key, item)
				}
			}
		}
		for key, value := range top {
			walk(key, value)
		}
		slices.Sort(found)
		return found
	}
}
