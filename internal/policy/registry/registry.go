// Package registry finds the proxies and package registries that the user's own settings
// name, and the settings of a project that lead elsewhere. Any command can write those.
package registry

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/policy/hostpattern"
)

const (
	// variables are matched in upper case.
	variables = `HTTP_PROXY HTTPS_PROXY ALL_PROXY NPM_CONFIG_*REGISTRY NPM_CONFIG_*PROXY YARN_*REGISTRY* YARN_*PROXY COREPACK_NPM_REGISTRY
		BUN_CONFIG_REGISTRY PIP_*INDEX_URL PIP_PROXY PIP_FIND_LINKS UV_*INDEX* POETRY_REPOSITORIES_*_URL GOPROXY GOSUMDB CARGO_REGISTRIES_*_INDEX
		CARGO_HTTP_PROXY RUSTUP_DIST_SERVER CONDA_CHANNEL* BUNDLE_MIRROR__* MVNW_REPOURL UV_*_INSTALL_MIRROR`
	// In these files every web address is that of a registry or a proxy.
	files = `~/.npmrc $NPM_CONFIG_USERCONFIG $npm_config_userconfig /etc/npmrc ~/.yarnrc ~/.yarnrc.yml ~/.bunfig.toml $XDG_CONFIG_HOME/pnpm/rc
		~/.pip/pip.conf $XDG_CONFIG_HOME/pip/pip.conf $PIP_CONFIG_FILE /etc/pip.conf $XDG_CONFIG_HOME/uv/uv.toml /etc/uv/uv.toml
		$XDG_CONFIG_HOME/pypoetry/config.toml ~/.condarc ~/.mambarc /etc/conda/.condarc $XDG_CONFIG_HOME/go/env ~/.cargo/config.toml
		~/.cargo/config $CARGO_HOME/config.toml ~/.m2/settings.xml ~/.gradle/init.gradle ~/.gradle/init.gradle.kts ~/.sbt/repositories ~/.gemrc
		~/.bundle/config ~/.nuget/NuGet/NuGet.Config $XDG_CONFIG_HOME/composer/config.json`
	// In these, only the lines about a proxy or a repository count.
	mixedFiles = `~/.gitconfig $XDG_CONFIG_HOME/git/config ~/.curlrc ~/.wgetrc ~/.gradle/gradle.properties $GRADLE_USER_HOME/gradle.properties`
	keyWords   = "proxy repo mirror registry maven nexus artifactory"
)

// Hosts returns the hosts, each with its port, for a command with these variables.
func Hosts(env []string) (hosts []hostpattern.Host) {
	values := map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
		if name = strings.ToUpper(name); slices.ContainsFunc(strings.Fields(variables), func(pattern string) bool {
			matches, _ := filepath.Match(pattern, name)
			return matches
		}) {
			if strings.HasSuffix(name, "_PROXY") && !strings.Contains(value, "://") {
				value = "http://" + value
			}
			hosts = append(hosts, inURLs(value)...)
		}
	}
	values["~"], values["XDG_CONFIG_HOME"] = values["HOME"], cmp.Or(values["XDG_CONFIG_HOME"], values["HOME"]+"/.config")
	read := func(name string) string {
		head, tail, _ := strings.Cut(name, "/")
		if base := values[strings.TrimPrefix(head, "$")]; head == "" || filepath.IsAbs(base) {
			return smallfile.Text(filepath.Join("/", base, tail))
		}
		return ""
	}
	for name := range strings.FieldsSeq(files) {
		text := read(name)
		hosts = slices.Concat(hosts, inURLs(text), inPairs(text, "<host>", "<port>"))
	}
	for name := range strings.FieldsSeq(mixedFiles) {
		text := read(name)
		for line := range strings.Lines(text) {
			key, _, _ := strings.Cut(strings.ToLower(line), "://")
			if slices.ContainsFunc(strings.Fields(keyWords), func(word string) bool { return strings.Contains(strings.ReplaceAll(key, "report", ""), word) }) {
				hosts = append(hosts, inURLs(line)...)
			}
		}
		hosts = append(hosts, inPairs(strings.ReplaceAll(text, " ", ""), "proxyHost=", "proxyPort=")...)
	}
	return hosts
}

// inURLs returns the hosts of the URLs in a text, apart from those in comment lines.
func inURLs(text string) (hosts []hostpattern.Host) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";") {
			continue
		}
		if strings.HasPrefix(line, "//") && strings.Contains(line, "/:_") { // npm's key for a server's login
			line = "https:" + line
		}
		for {
			before, rest, found := strings.Cut(line, "://")
			if !found {
				break
			}
			authority := token(rest)
			port, isWeb := defaultPort(before)
			if host, err := hostpattern.ParseHost(authority[strings.LastIndexByte(authority, '@')+1:]); err == nil && isWeb {
				host.Port = cmp.Or(host.Port, port)
				hosts = append(hosts, host)
			}
			line = rest
		}
	}
	return hosts
}

// defaultPort takes a text that ends in a scheme. It reports false for those of no registry
// or proxy, since Maven's settings also hold the addresses of databases.
func defaultPort(scheme string) (port uint16, isWeb bool) {
	switch {
	case strings.HasSuffix(scheme, "http"):
		return 80, true
	case strings.Contains(scheme[max(len(scheme)-len("socks5h"), 0):], "socks"):
		return 1080, true
	}
	return 443, strings.HasSuffix(scheme, "https")
}

// inPairs returns the hosts of settings that name a proxy's host, and after it its port.
func inPairs(text, hostKey, portKey string) (hosts []hostpattern.Host) {
	for _, rest := range strings.Split(text, hostKey)[1:] {
		_, port, _ := strings.Cut(rest, portKey)
		if host, err := hostpattern.ParseHost(token(rest) + ":" + token(port)); err == nil {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

func token(text string) string {
	if end := strings.IndexAny(text, "/,|;<>()\"' \t\r\n"); end >= 0 {
		return text[:end]
	}
	return text
}
