package secret

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/base/vocab"
)

// A client is a package manager. It starts the code that it fetches, so its variables
// go to it alone.
type client struct {
	programs  string
	verbs     string // the subcommands that use a registry; empty for all
	variables string
	npmrc     bool // it also gets the variables that npm's and Yarn's settings name
}

const (
	npmVerbs = "install i ci add update up upgrade dedupe fetch import outdated audit view info search ping whoami publish pack dlx " +
		"dist-tag npm workspaces remove rm upgrade-interactive"
	// To Yarn and Bun, most of these words are names of scripts. npm init and create are left out, since they can
	// run the project's code in npm's own process.
	npmAndPnpmVerbs = "uninstall un prune show v unpublish deprecate owner install-test it"
	npmOnlyVerbs    = "clean-install ic in install-ci-test cit r unlink link ddp find-dupes s se find dist-tags access team org token profile " +
		"cache diff doctor exec x"
	npmVariables = "NPM_TOKEN NPM_AUTH_TOKEN NODE_AUTH_TOKEN NPM_CONFIG_* npm_config_* YARN_* COREPACK_* BUN_CONFIG_*"
)

var clients = []client{
	{programs: "npm pnpm yarn yarnpkg bun", verbs: npmVerbs, variables: npmVariables, npmrc: true},
	{programs: "npm pnpm", verbs: npmAndPnpmVerbs, variables: npmVariables, npmrc: true},
	{programs: "npm", verbs: npmOnlyVerbs, variables: npmVariables, npmrc: true},
	{programs: "npx pnpx", variables: npmVariables, npmrc: true},
	{programs: "pip pip3 pipx", verbs: "install download wheel index", variables: "PIP_*"},
	{programs: "uv", verbs: "sync lock add remove pip tool run build export", variables: "UV_INDEX* UV_EXTRA_INDEX_URL UV_DEFAULT_INDEX"},
	{programs: "uvx", variables: "UV_INDEX* UV_EXTRA_INDEX_URL UV_DEFAULT_INDEX"},
	{programs: "uv", verbs: "publish", variables: "UV_PUBLISH_*"},
	{programs: "poetry", verbs: "install sync lock add remove update publish", variables: "POETRY_*"},
	{programs: "cargo", variables: "CARGO_REGISTRIES_*"},
	{programs: "go", variables: "GOPROXY"},
	{programs: "bundle", verbs: "install update lock add remove outdated cache", variables: "BUNDLE_*"},
	{programs: "composer", verbs: "install update require remove outdated", variables: "COMPOSER_AUTH"},
}

// ForClient returns the grant of those withheld variables that a package manager needs
// for a command, and whether the program is one.
func ForClient(command, withheld []string, project string) (grant vocab.Grant, isClient bool) {
	for _, c := range clients {
		if !listed(c.programs, command[0]) {
			continue
		}
		isClient = true
		if !c.isFor(command) {
			continue
		}
		patterns := strings.Fields(c.variables)
		if c.npmrc {
			patterns = append(patterns, registryVariables(project)().given...)
		}
		if names := Among(withheld, patterns); len(names) > 0 {
			return vocab.Grant{Match: "Bash(" + command[0] + " *)", Env: names}, true
		}
	}
	return vocab.Grant{}, isClient
}

// isFor reports whether a command is one of the client's that use a registry.
func (c client) isFor(command []string) bool {
	return listed(c.programs, command[0]) && (c.verbs == "" || listed(c.verbs, verbOf(command)))
}

// valueOptions may come before a subcommand, and take the next word as their value.
const valueOptions = `-C -F --prefix --workspace --filter --dir --cwd --loglevel --reporter --registry --scope --tag --cache --userconfig
	--globalconfig --location --omit --include --otp --proxy --https-proxy --store-dir --cache-folder --modules-folder --mutex --network-timeout
	--cache-dir --log --timeout --retries --cert --trusted-host --python --directory --project --config-file --working-dir`

// verbOf returns a subcommand. Yarn and Bundler install when they are given none.
func verbOf(command []string) string {
	for i := 1; i < len(command); i++ {
		switch word := command[i]; {
		case isOperand(word):
			return word
		case listed(valueOptions, word), word == "-w" && command[0] == "npm": // pnpm's -w has no value
			i++
		}
	}
	if listed("yarn yarnpkg bundle", command[0]) {
		return "install"
	}
	return ""
}

// IsPackageManager reports whether a program fetches packages with a login of its own.
func IsPackageManager(program string) bool {
	return slices.ContainsFunc(clients, func(c client) bool { return listed(c.programs, program) })
}

// UsesRegistry reports whether a command may need such a login.
func UsesRegistry(command []string) bool {
	return slices.ContainsFunc(clients, func(c client) bool { return c.isFor(command) })
}

// Installs reports whether a command is a package manager that starts nothing but the scripts of packages.
func Installs(command []string) bool {
	return len(command) > 0 && listed("install i ci add update up upgrade sync fetch download wheel get pip", verbOf(command)) && UsesRegistry(command)
}

// IsRegistryLogin reports whether a variable is a package manager's.
func IsRegistryLogin(name, project string) bool {
	return slices.ContainsFunc(clients, func(c client) bool { return Matches(strings.Fields(c.variables), name) }) ||
		slices.Contains(registryVariables(project)().given, name)
}

func isOperand(word string) bool { return !strings.HasPrefix(word, "-") }

// ForNamesake returns the grant of those withheld variables that are called after a
// program, as JIRA_API_TOKEN is after jira and SENTRY_AUTH_TOKEN after sentry-cli. A
// variable that a listed tool owns is not among them.
func ForNamesake(program string, withheld []string) vocab.Grant {
	if strings.IndexFunc(program, func(r rune) bool { return !isAlphanumeric(r) && r != '-' }) >= 0 {
		return vocab.Grant{}
	}
	stem := strings.TrimSuffix(strings.TrimSuffix(program, "-cli"), "ctl")
	patterns := []string{strings.Join(wordsOf(program), "_") + "_*", strings.Join(wordsOf(stem), "_") + "_?*"}
	names := slices.DeleteFunc(Among(withheld, patterns), func(name string) bool {
		return name[0] == '_' || isListed(name) || slices.ContainsFunc(clients, func(c client) bool { return Matches(strings.Fields(c.variables), name) })
	})
	return vocab.Grant{Match: "Bash(" + program + " *)", Env: names}
}

// Among returns the names that match one of the patterns.
func Among(names, patterns []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !Matches(patterns, name) })
}

// registrySettings are the variables that the settings of npm and Yarn name, and those of
// them that these tools are given.
type registrySettings struct{ named, given []string }

// registryWords mark a variable as a registry's. A command can write the project's
// settings, and so could have npm send any other secret to a server of its choice.
const registryWords = "NPM NODE YARN REGISTRY PACKAGE PACKAGES PKG ARTIFACTORY CODEARTIFACT JFROG NEXUS VERDACCIO FONTAWESOME"

func registryVariables(project string) func() registrySettings {
	return sync.OnceValue(func() (s registrySettings) {
		own := cmp.Or(os.Getenv("NPM_CONFIG_USERCONFIG"), os.Getenv("npm_config_userconfig"), filepath.Join(home.Dir(), ".npmrc"))
		s.given = variablesIn(own, filepath.Join(home.Dir(), ".yarnrc.yml"))
		s.named = slices.Clone(s.given)
		if project == "" {
			return s
		}
		for _, name := range variablesIn(filepath.Join(project, ".npmrc"), filepath.Join(project, ".yarnrc.yml")) {
			if s.named = append(s.named, name); slices.ContainsFunc(wordsOf(name), func(word string) bool { return listed(registryWords, word) }) {
				s.given = append(s.given, name)
			}
		}
		return s
	})
}

// variablesIn returns the NAME of each ${NAME} in the files.
func variablesIn(files ...string) (names []string) {
	for _, file := range files {
		for _, rest := range strings.Split(smallfile.Text(file), "${")[1:] {
			if end := strings.IndexFunc(rest, func(r rune) bool { return !isAlphanumeric(r) && r != '_' }); end > 0 {
				names = append(names, rest[:end])
			}
		}
	}
	return names
}

// listed reports whether a word is in a list that is separated by spaces.
func listed(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
