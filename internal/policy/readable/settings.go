package readable

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/policy/closed"
	"github.com/guardrun/guardrun/internal/policy/secret"
	"github.com/guardrun/guardrun/roots"
)

// plainSettings lists what ordinary tools read and that holds no secret. The first lines are
// what they find on their way up from a project. In .ssh and in guardrun's state, all that
// is secret is hidden.
const plainSettings = `package.json tsconfig.json pnpm-workspace.yaml .editorconfig .browserslistrc .babelrc .prettierrc .prettierrc.json
	.eslintrc .eslintrc.js .eslintrc.json .eslintrc.yml pyproject.toml setup.cfg go.work Cargo.toml rust-toolchain.toml rustfmt.toml
	.rustfmt.toml .clippy.toml .clang-format .clang-tidy .golangci.yml .golangci.yaml .shellcheckrc .rubocop.yml .rspec .ignore .rgignore
	.tool-versions .nvmrc .node-version .python-version .ruby-version .java-version .go-version .sdkmanrc .asdfrc
	.gitignore .gitignore_global .gitattributes .config/git/ignore .config/git/attributes .config/gh/config.yml .ssh
	.gnupg/gpg.conf .gnupg/common.conf .gnupg/pubring.kbx .gnupg/trustdb.gpg .docker/contexts/meta
	.config/go/telemetry .cargo/env .cargo/.crates.toml .cargo/.crates2.json .cargo/.global-cache .m2/toolchains.xml
	.gradle/init.d .local/state/mise .config/ruff .config/black .config/flake8 .config/pycodestyle .config/mypy .mypy.ini .pylintrc
	.config/matplotlib .matplotlib .config/ccache .ccache/ccache.conf .cmake/packages .config/husky .config/direnv/direnv.toml
	.local/share/direnv/allow .config/fd .config/bat .config/ripgrep .ripgreprc .jq .pydistutils.cfg .sqliterc .gdbinit .irbrc .inputrc .terminfo .tmux.conf .config/tmux
	.config/fontconfig .fonts .fonts.conf .local/share/fonts .local/share/man .local/share/mime .config/user-dirs.dirs
	.local/share/mkcert/rootCA.pem .CFUserTextEncoding Library/Fonts Library/Preferences/.GlobalPreferences.plist
	Library/org.swift.swiftpm/configuration Library/Application?Support/go/telemetry
	$RIPGREP_CONFIG_PATH $TERMINFO $SSL_CERT_FILE $SSL_CERT_DIR $NODE_EXTRA_CA_CERTS $REQUESTS_CA_BUNDLE $CURL_CA_BUNDLE $GIT_SSL_CAINFO
	$AWS_CA_BUNDLE $CARGO_HTTP_CAINFO $PIP_CERT $PYTHONSTARTUP`

// A mixture is a tool's files that may hold a login among its settings.
type mixture struct {
	files, tools string
	// inProcess is set if the tool runs the project's code inside itself, so that nothing
	// can keep the login from that code.
	inProcess bool
	// variable names another file for the tool to read in place of the first.
	variable string
}

const npmTools = "npm npx pnpm pnpx yarn yarnpkg corepack"

var mixtures = []mixture{
	{files: "$NPM_CONFIG_USERCONFIG $npm_config_userconfig .npmrc", tools: npmTools, variable: "NPM_CONFIG_USERCONFIG"},
	{files: ".yarnrc .yarnrc.yml .config/pnpm/rc Library/Preferences/pnpm/rc", tools: npmTools},
	{files: "$PIP_CONFIG_FILE .config/pip/pip.conf .pip/pip.conf Library/Application?Support/pip/pip.conf", tools: "pip pip3 pipx"},
	{files: "$UV_CONFIG_FILE .config/uv/uv.toml", tools: "uv uvx"},
	{files: ".config/pypoetry/config.toml .config/pypoetry/auth.toml", tools: "poetry"},
	{files: "$CONDARC .condarc .conda/.condarc .config/conda/.condarc .mambarc", tools: "conda mamba micromamba"},
	{files: "$CARGO_HOME/config.toml $CARGO_HOME/config .cargo/config.toml .cargo/config", tools: "cargo"},
	{files: "$GOENV .config/go/env Library/Application?Support/go/env", tools: "go"},
	{files: "$MISE_GLOBAL_CONFIG_FILE .config/mise/config.toml .config/mise/settings.toml .config/mise.toml .mise.toml mise.toml", tools: "mise"},
	{files: "$AWS_CONFIG_FILE .aws/config", tools: "aws"},
	{files: ".config/lazygit/config.yml", tools: "lazygit"},
	{files: ".curlrc .wgetrc", tools: "curl wget"},
	{files: "Library/Keychains", tools: "git gh glab docker security codesign xcodebuild swift claude"},
	{files: ".m2/settings.xml .m2/settings-security.xml .mavenrc", tools: "mvn mvnw mvnd", inProcess: true},
	{files: "$GRADLE_USER_HOME/gradle.properties .gradle/gradle.properties", tools: "gradle gradlew", inProcess: true},
	{files: ".gradle/init.gradle .gradle/init.gradle.kts", tools: "gradle gradlew", inProcess: true},
	{files: "$SBT_CREDENTIALS .ivy2/.credentials .sbt/.credentials .sbt/repositories .ivy2/ivysettings.xml", tools: "sbt", inProcess: true},
	{files: ".bundle/config .gemrc", tools: "bundle bundler gem", inProcess: true},
	{files: ".nuget/NuGet/NuGet.Config .config/NuGet/NuGet.Config", tools: "dotnet nuget", inProcess: true},
	{files: ".bunfig.toml .config/.bunfig.toml", tools: "bun bunx", inProcess: true},
	{files: ".bazelrc", tools: "bazel bazelisk", inProcess: true},
}

func (m mixture) isFor(programs ...string) bool {
	return slices.ContainsFunc(programs, func(name string) bool { return slices.Contains(strings.Fields(m.tools), name) })
}

// settings are the resolved paths that a supervisor serves.
type settings struct {
	plain, mixed []string
	above        []string // the folders above the project, of which only the files count
}

func (h *Home) findSettings() (s settings) {
	f := h.newFinder()
	git := f.gitSettings()
	s.plain = f.expand(plainSettings)
	// A guardrun inside the sandbox reads its own.
	for _, path := range append(git.plain, home.ConfigDir(), filepath.Join(home.ConfigDir(), "config.toml"), home.StateDir()) {
		s.plain = append(s.plain, f.resolve(path))
	}
	s.plain = slices.DeleteFunc(s.plain, func(path string) bool { return !f.mayOpen(path) || f.isShared(path) })
	s.mixed = git.configs
	for _, path := range h.direct().Closed {
		if !IsLogin(filepath.Base(path)) {
			s.mixed = append(s.mixed, path) // a toolchain's own settings
		}
	}
	for _, m := range mixtures {
		if m.inProcess && m.isFor(h.request.Named.Programs...) {
			s.plain = append(s.plain, f.expand(m.files)...)
		} else {
			s.mixed = append(s.mixed, f.expand(m.files)...)
		}
	}
	if project := h.roots.Project.Dir; project != "" {
		for dir := range paths.Upward(filepath.Dir(project)) {
			if f.isPrivate(dir) && !f.isShared(dir) {
				s.above = append(s.above, dir)
				s.mixed = append(s.mixed, f.resolve(filepath.Join(dir, ".cargo", "config.toml")))
			}
		}
	}
	s.mixed = slices.DeleteFunc(s.mixed, func(path string) bool { return !f.isPrivate(path) })
	return s
}

// accessAbove returns how code gets a file of that name in a folder above the project.
func accessAbove(name string) Access {
	switch {
	case closed.Matches(loginNames, name):
		return Private
	case closed.Matches(".npmrc .yarnrc .yarnrc.yml uv.toml mise.toml .mise.toml .gitconfig* gradle.properties nuget.config", name):
		return Redacted
	}
	return Served
}

// OwnSettings returns the files that a program gets whole, while what it starts gets copies
// without the login. It leaves out those that have none.
func OwnSettings(r roots.Roots, program string) (files []string) {
	for _, m := range mixtures {
		if !m.inProcess && m.isFor(program) {
			f := (&Home{roots: r}).newFinder()
			files = append(files, slices.DeleteFunc(f.expand(m.files), func(file string) bool { return !HoldsSecret(file) })...)
		}
	}
	return files
}

// IsRegistrySettings reports whether a file holds the settings of a package manager that keeps
// its login from the code that it starts.
func IsRegistrySettings(r roots.Roots, file string) bool {
	f := (&Home{roots: r}).newFinder()
	return slices.ContainsFunc(mixtures, func(m mixture) bool {
		return !m.inProcess && secret.IsPackageManager(strings.Fields(m.tools)[0]) && slices.Contains(f.expand(m.files), paths.Real(file))
	})
}

// maxSettings is the size of the largest file of settings that is redacted.
const maxSettings = 1 << 20

// Copy returns the text of a file of settings without the secrets in it.
func Copy(path string) (string, error) {
	text, err := smallfile.Read(path, maxSettings)
	return secret.Redact(string(text)), err
}

// HoldsSecret reports whether a file has a secret by its look, or cannot be judged.
func HoldsSecret(path string) bool {
	text, err := smallfile.Read(path, maxSettings)
	return err != nil || secret.Redact(string(text)) != string(text)
}

// findShellFiles returns the start-up files and those that the line names to the shell,
// with what they source.
func (h *Home) findShellFiles() (files []string) {
	f := h.newFinder()
	var first []string
	for _, path := range slices.Concat(h.request.Startup, h.request.Named.Sourced) {
		first = append(first, f.resolve(path))
	}
	secret.InStartupFiles(first, func(path string) bool {
		files = append(files, path)
		return !f.isPrivate(path) || h.roots.Zone(path) != roots.Outside
	})
	return files
}
