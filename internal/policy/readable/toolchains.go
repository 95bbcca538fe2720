package readable

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/policy/closed"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/roots"
)

// toolchains lists where version managers and installers put programs and libraries. A
// proxy such as rustup's, or a project's virtual environment, leads there by no way that
// PATH shows.
const toolchains = `.nvm .volta .fnm .nodenv .bun/bin .bun/install/global .deno/bin .yarn/bin .yarn/releases .config/yarn/global
	.local/share/fnm .local/share/pnpm .config/nvm node_modules .node_modules .node-gyp
	.local/share/mise .asdf .proto .pkgx .nix-profile .linuxbrew .rustup .cargo/bin sdk .goenv .gvm go/bin
	.pyenv .rye .pixi .virtualenvs .local/lib .local/lib64 .local/libexec .local/include .local/pipx .local/share/pipx .local/share/virtualenvs
	.local/share/uv/python .local/share/uv/tools .local/share/pypoetry .local/share/hatch .local/share/pdm .local/share/jupyter/kernels
	.conda/envs miniconda3 anaconda3 miniforge3 mambaforge micromamba .local/share/mamba
	.sdkman .jdks .jenv .jabba .konan .local/share/coursier .gradle/wrapper .m2/wrapper
	Android/Sdk .rbenv .rvm .rubies .gem/ruby .local/share/gem/ruby
	.dotnet/tools .ghcup .stack/programs .cabal/bin .cabal/store .opam .juliaup .swiftly .elan .pub-cache/hosted .pub-cache/bin perl5 R
	.docker/cli-plugins .local/share/gh/extensions .local/share/helm/plugins .terraform.d/plugins .terraform.d/plugin-cache .tfenv
	.claude/skills .codex/skills .agents/skills .gemini/skills
	Library/Python Library/Java Library/Android/sdk Library/pnpm Library/Developer/Toolchains Library/Application?Support/fnm
	$NVM_DIR $FNM_DIR $MISE_DATA_DIR $ASDF_DATA_DIR $RUSTUP_HOME $UV_PYTHON_INSTALL_DIR $UV_TOOL_DIR $MAMBA_ROOT_PREFIX $WORKON_HOME
	$VOLTA_HOME $COREPACK_HOME $GRADLE_USER_HOME/wrapper $MAVEN_USER_HOME/wrapper
	$SDKMAN_DIR $ANDROID_HOME $ANDROID_SDK_ROOT $ANDROID_NDK_HOME $GEM_HOME $GEM_PATH $DOTNET_ROOT $PLAYWRIGHT_BROWSERS_PATH
	$LD_LIBRARY_PATH $DYLD_LIBRARY_PATH $LD_PRELOAD $LIBRARY_PATH $CPATH $C_INCLUDE_PATH $CPLUS_INCLUDE_PATH $PKG_CONFIG_PATH
	$CMAKE_PREFIX_PATH $PYTHONPATH $NODE_PATH $CLASSPATH $PERL5LIB $RUBYLIB $R_LIBS_USER`

const (
	// installedNames are the folders that make the one around them an installation.
	installedNames = "lib lib64 libexec share include pkg packages versions installs toolchains node_modules"
	binNames       = "bin sbin shims"
	// prefixVariables fit the names of variables that may name an installation.
	prefixVariables = "*_home *root *_dir *prefix *_path *_sdk *_env"
)

// mayNeedToolchains is false for a line of plain reads whose programs are the system's. The
// search would be a good part of its launch.
func (f *finder) mayNeedToolchains() bool {
	named := f.request.Named
	if !named.ReadsOnlyProject || slices.ContainsFunc(f.request.Startup, paths.Exists) || os.Getenv("LD_LIBRARY_PATH")+os.Getenv("LD_PRELOAD") != "" {
		return true
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if slices.ContainsFunc(named.Programs, func(name string) bool { return f.isPrivate(f.resolve(filepath.Join(dir, name))) }) {
			return true
		}
	}
	return slices.ContainsFunc(named.Code, func(path string) bool { return f.isPrivate(f.resolve(path)) })
}

func (f *finder) findToolchains() {
	for _, path := range f.expand(toolchains) {
		if !f.isShared(path) {
			f.openToolchain(path)
		}
	}
	// Node looks for packages in each folder on the way up, and a workspace has its environment at the top.
	if project := f.roots.Project.Dir; project != "" {
		for dir := range paths.Upward(filepath.Dir(project)) {
			if f.isPrivate(dir) {
				f.open(f.resolve(filepath.Join(dir, "node_modules")))
				f.openToolchain(f.resolve(filepath.Join(dir, ".venv")))
			}
		}
	}
	known := slices.Clone(f.Open)
	for _, entry := range filepath.SplitList(os.Getenv("PATH")) {
		// Of the folders outside home, only this one tends to have links into it.
		if dir := f.resolve(entry); (f.isPrivate(dir) && !within(dir, known) && !f.isShared(dir)) || dir == "/usr/local/bin" {
			f.searchFolder(dir)
		}
	}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if !within(value, f.Private) && !within(value, home.All()) {
			continue
		}
		if path := f.resolve(value); closed.Matches(prefixVariables, name) && f.isInstallation(path) {
			f.openToolchain(path)
		} else if isProgram(path) {
			f.program(value, 0)
		}
	}
	for _, path := range f.gitSettings().programs {
		if path = f.resolve(path); isProgram(path) {
			f.program(path, 0)
		} else if !f.isShared(path) {
			f.openToolchain(path)
			f.openHooks(path)
		}
	}
	f.openRepositoryHooks()
	f.open(f.resolve(state.Wrappers.Path()))
	if self, err := os.Executable(); err == nil {
		f.open(f.resolve(self))
	}
}

func (f *finder) openToolchain(dir string) { f.openFolder(dir, mayHoldLogin) }

func (f *finder) isInstallation(dir string) bool {
	return f.isPrivate(dir) && !f.isShared(dir) && slices.ContainsFunc(f.list(dir), func(entry fs.DirEntry) bool {
		return closed.Matches(installedNames, entry.Name())
	})
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// searchFolder opens a folder on PATH, and where its links and shims lead.
func (f *finder) searchFolder(dir string) {
	hasPrefix := f.openPrefix(dir)
	for _, entry := range f.list(dir) {
		path := filepath.Join(dir, entry.Name())
		if entry.Type()&fs.ModeSymlink != 0 {
			f.program(path, 0)
		} else if !hasPrefix && f.isPrivate(dir) && entry.Type().IsRegular() {
			f.followShim(path, 0)
		}
	}
}

// openPrefix opens a folder of programs, and reports whether it has an installation
// around it, which it opens too. A bin folder that stands alone often lies beside a login.
func (f *finder) openPrefix(dir string) bool {
	if modules, _, found := strings.Cut(dir+"/", "/node_modules/"); found {
		f.open(modules + "/node_modules")
		return true
	}
	if prefix := filepath.Dir(dir); closed.Matches(binNames, filepath.Base(dir)) && f.isInstallation(prefix) {
		f.openToolchain(prefix)
		return true
	}
	if !f.isShared(dir) {
		f.openToolchain(dir)
	}
	return false
}

// maxShims is how many scripts may lie between PATH and a program.
const maxShims = 3

// program opens the program at a path, with its installation.
func (f *finder) program(path string, depth int) {
	file := f.resolve(path)
	if file == "" || f.roots.Zone(file) != roots.Outside {
		return
	}
	// A virtual environment's interpreter is a link that leads out of it.
	if dir := f.resolve(filepath.Dir(path)); depth > 0 && f.mayOpen(dir) {
		f.openPrefix(dir)
	}
	if f.mayOpen(file) {
		f.openPrefix(filepath.Dir(file))
		f.open(file)
		f.followShim(file, depth)
	}
}

// followShim opens the programs and installations in home that a script names.
func (f *finder) followShim(script string, depth int) {
	text := head(script)
	if depth == maxShims || !strings.HasPrefix(text, "#!") {
		return
	}
	dir := home.Dir()
	text = strings.NewReplacer(`"`, "", "${HOME}", dir, "$HOME", dir, "~/", dir+"/").Replace(text[2:])
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n'=:;()$", r) }) {
		if !strings.HasPrefix(word, dir+"/") {
			continue
		}
		switch path := f.resolve(word); {
		case isProgram(path), path != "" && closed.Matches("*.jar *.js *.mjs *.cjs *.py *.rb *.phar", filepath.Base(path)):
			f.program(word, depth+1)
		case f.isInstallation(path):
			f.openToolchain(path)
		}
	}
}

// head returns as much of a regular file as a shim is long.
func head(path string) string {
	if !isProgram(path) {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	var start [2048]byte
	n, _ := io.ReadFull(file, start[:])
	return string(start[:n])
}
