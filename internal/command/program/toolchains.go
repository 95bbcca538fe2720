package program

import (
	"path"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

const (
	publishes   = "it publishes, or changes an account"
	unknownVerb = "guardrun does not know this subcommand"
)

// toolchains build, test and lint.
var toolchains = []entry{
	{
		names: "pytest py.test", class: Routine, values: "-k -m -n -p -c -o -W --tb --maxfail --deselect --ignore --rootdir",
		writes: "--junitxml --junit-xml", operands: Mention, read: func(c *call) {
			if c.addTrees(Delete, c.valuesOf("--basetemp")...); c.has("--pastebin") {
				c.raise(Risky, publishes)
			}
		},
	},
	{names: "make gmake", class: Routine, values: "-f -I -o -W --file --makefile", chdir: "-C --directory", runs: "-E --eval", read: readMake},
	{
		names: "go", class: Unknown, why: unknownVerb, single: true, chdir: "-C",
		subs: []entry{
			{
				names: "build test vet fmt list work generate doc version fix help telemetry", class: Routine, single: true,
				chdir: "-C", writes: "-o -coverprofile -cpuprofile -memprofile", runs: "-exec -toolexec -vettool",
			},
			{names: "get", class: Routine, why: fetchesDeps, online: true},
			{names: "mod", class: Routine, read: func(c *call) { c.Online = c.operand(0) == "download" }},
			{names: "tool", class: Routine, single: true, ordered: true, values: "-modfile", exact: true, read: func(c *call) {
				if shell.Listed("cover pprof trace covdata compile link nm objdump dist vet", c.operand(0)) {
					c.parse(&entry{single: true, values: "-o"}, c.from(1))
					c.add(Work, c.valuesOf("-o")...)
				} else {
					c.start(Inner{Words: c.operands, Own: true})
				}
			}},
			{names: "run", class: Routine, single: true, ordered: true, runs: "-exec -toolexec", values: "-tags -ldflags -gcflags -mod -modfile", chdir: "-C", read: readGoRun},
			{names: "env", class: Routine, single: true, read: func(c *call) {
				if c.has("-w -u") {
					c.needs(Need{Why: setsUp, Write: []string{"$XDG_CONFIG_HOME/go|" + bySystem("~/.config/go", "~/Library/Application Support/go")}})
				}
			}},
			{names: "clean", class: Routine, single: true, risky: "-modcache -i", because: "it deletes files outside the project"},
			{names: "install", single: true, runs: "-toolexec", read: installs},
		},
	},
	{names: "cargo", read: func(c *call) {
		args := c.args
		if len(args) > 0 && strings.HasPrefix(args[0].Value, "+") {
			args = args[1:]
		}
		c.apply(&cargo, args)
	}},
	{
		names: "gcc g++ cc c++ clang clang++ rustc as ld nvcc gfortran swiftc msgfmt", class: Routine, single: true,
		writes: "-o", runs: "-wrapper -fplugin",
	},
	{names: "javac kotlinc", class: Routine, single: true, writes: "-d"},
	{names: "cmake", class: Routine, single: true, writes: "-B", risky: "--install", because: installsTools, runs: "-E -P", values: "-t --target", exact: true, read: readTargets("-t --target")},
	{names: "tox nox", class: Routine, values: "-e -s --session --sessions", operands: Mention, exact: true, read: readTargets("-e -s --session --sessions")},
	{names: "mvn mvnw mvnd gradle gradlew sbt", class: Routine, values: "-P -D -x -p -f -c -C --tests --config", read: judgeBuild},
	{names: "ant bazel bazelisk mage ninja", class: Routine, values: "-P -D -x -p -f -c -C --tests --config", read: readGoals},
	{names: "dart flutter zig stack cabal hugo", class: Routine, read: readTask},
	{names: "just task rake", class: Routine, runs: "-c -e --command --execute --shell-command", read: func(c *call) {
		if !c.has("-n --dry-run --dry --show --summary") {
			c.judgeTask("", c.operands)
			readGoals(c)
		}
	}},
	{names: "buf ko", class: Routine, read: func(c *call) {
		if readTask(c); c.Name == "ko" || shell.Listed("registry curl", c.operand(0)) {
			c.raise(Risky, "it may change something on a server")
		}
	}},
	{names: "sqlc", class: Routine, read: readTask},
	{names: "sphinx-build", class: Routine, values: "-b -M -c -d -D -A -j -t -w", read: func(c *call) { c.add(Work, c.from(1)[:min(1, len(c.from(1)))]...) }},
	{names: "coverage", class: Routine, subs: []entry{
		{names: "run", ordered: true, values: "-m --source --rcfile --include --omit --data-file", read: readPython},
	}},
	{names: "mkdocs", class: Routine, read: readGoals},
	{names: "twine", class: Irreversible, why: publishes, subs: []entry{{names: "check", class: Routine}}},
	{names: "venv virtualenv", class: Routine, values: "-p --python --prompt", read: func(c *call) {
		if c.add(Work, c.operands...); c.has("--clear") {
			c.addTrees(Delete, c.operands...)
		}
	}},
	{names: "gofmt goimports gofumpt shfmt", class: Routine, single: true, values: "-i -r -local", read: func(c *call) { rewrites(c, "-w") }},
	{names: "prettier", class: Routine, values: "--config --ignore-path", read: func(c *call) { rewrites(c, "-w --write") }},
	{names: "clang-format", class: Routine, single: true, read: func(c *call) { rewrites(c, "-i") }},
	{
		names: `unittest doctest build compileall py_compile ensurepip mypy pyright ruff black isort flake8 pylint pyreverse pyflakes
			pycodestyle pydocstyle bandit yapf autopep8 nosetests pre-commit pre_commit sphinx sphinx-apidoc
			sphinx-quickstart cython ty basedpyright codespell
			golangci-lint staticcheck govulncheck gotestsum gopls air templ mockgen mockery moq wire swag stringer oapi-codegen gqlgen
			controller-gen gosec revive errcheck ineffassign deadcode gocyclo gocognit golines gci goconst nilaway modernize benchstat
			ginkgo richgo tparse go-junit-report gocover-cobertura go-licenses gomarkdoc betteralign fieldalignment rustfmt
			meson ctest autoconf automake autoreconf libtoolize pkg-config ar ranlib clang-tidy cppcheck gcov lcov bison flex
			jar javap javadoc ktlint rspec rubocop phpunit phpstan shellcheck bats yamllint hadolint actionlint protoc doxygen
			typos taplo vale lefthook prek gitleaks semgrep zizmor tflint kubeconform mdbook pandoc dot wasm-pack`,
		class: Routine, operands: Mention, read: readVerb,
	},
}

var cargo = entry{
	class: Unknown, why: unknownVerb, values: "-Z --color --config", chdir: "-C", runs: "--config",
	subs: []entry{
		{
			names: `build b check c test t bench clippy fmt doc d clean tree metadata add remove rm update fetch vendor fix
				nextest expand new init package audit deny search info version generate-lockfile llvm-cov
				insta machete udeps outdated tarpaulin miri bloat semver-checks locate-project pkgid help`,
			class: Routine, writes: "--target-dir", runs: "--config",
		},
		{names: "run r xtask make", class: Routine, values: "-p --package --profile --features -F", runs: "--config", exact: true, read: func(c *call) { c.judgeTask("", c.operands) }},
		{names: "install uninstall binstall", values: "--root", runs: "--config", read: installs},
		{names: "tauri sqlx", read: func(c *call) { c.start(Inner{Words: slices.Concat(shell.Words(c.sub), c.args)}) }},
		{names: "publish yank owner release", class: Irreversible, why: publishes},
		{names: "login logout", class: Irreversible, why: changesLogin, read: func(c *call) { logsIn(c, "$CARGO_HOME/credentials.toml|~/.cargo/credentials.toml") }},
	},
}

func readMake(c *call) {
	c.add(Run, c.valuesOf("-f --file --makefile")...)
	if slices.Contains(shell.Values(c.valuesOf("-f --file --makefile")), "-") {
		c.raise(Unknown, inlineCode)
	}
	if !c.has("-n --dry-run --just-print") {
		readGoals(c)
	}
}

// readGoRun takes a known tool at a version for that tool, as npx does.
func readGoRun(c *call) {
	if c.exact = true; len(c.operands) == 0 {
		return
	}
	module, _, versioned := strings.Cut(c.operand(0), "@")
	official := shell.Listed("golang.org/x/* honnef.co/go/tools/* mvdan.cc/* github.com/golangci/* github.com/sqlc-dev/* gotest.tools/*", module)
	switch {
	case versioned && official:
		c.Online = true
		c.start(Inner{Words: slices.Concat(shell.Words(path.Base(module)), c.from(1))})
	case versioned:
		c.raise(Unknown, fetchesTool)
		c.Online = true
	case strings.HasSuffix(module, ".go"):
		c.runScript(c.operands[0], c.from(1))
	default:
		c.judgeScript(c.operands[0], c.from(1))
	}
}

// rewrites is for a formatter that changes its operands if an option says so.
func rewrites(c *call, options string) {
	for _, file := range c.operands {
		// Formatting a file that is picked at run time loses nothing.
		if c.has(options) && !file.Vague() {
			c.add(Work, file)
		} else {
			c.add(Mention, file)
		}
	}
}

// packagers install a project's dependencies and run its scripts.
var packagers = []entry{
	{names: "pip", class: Unknown, why: unknownVerb, subs: pipVerbs},
	{
		names: "uv poetry pdm pipenv hatch rye bundle bundler composer", class: Unknown, why: unknownVerb,
		chdir: "-C --directory", values: "--project", read: func(c *call) {
			if c.Name == "composer" && !shell.Listed("run run-script exec require remove", c.operand(0)) { // any other word may name a script
				c.judgeTask("", c.operands)
			}
		},
		subs: []entry{
			{
				names: `sync lock add remove install update require show tree list check export build venv init test fmt outdated
					version validate dump-autoload env`,
				class: Routine, risky: "--system", because: installsTools,
			},
			{names: "run exec", class: Routine, ordered: true, values: "-p --python --with --extra --group --package --project --env-file", read: readRunner},
			{names: "pip", class: Unknown, why: unknownVerb, subs: pipVerbs},
			{names: "publish upload", class: Irreversible, why: publishes},
			{names: "run-script", class: Routine, read: readTask},
			{names: "tool python global", ordered: true, read: func(c *call) {
				if c.operand(0) == "run" {
					c.start(Inner{Words: slices.Concat(shell.Words("uvx"), c.from(1))})
				} else {
					listsOrInstalls(c)
				}
			}},
			{names: "self cache", class: Risky, why: "it works on the packager's own files outside the project"},
		},
	},
}

var pipVerbs = []entry{
	{
		names: "install uninstall download wheel sync compile", class: Routine, reads: "-r -c --requirement --constraint",
		writes: "-t -d -w --target --dest --prefix --root", values: "-e -i -f", risky: "--system --break-system-packages", because: installsTools,
		read: func(c *call) {
			if c.Online = c.sub != "uninstall" && !c.has("--no-index"); c.has("--user") {
				installs(c)
			}
		},
	},
	{names: "list show freeze check index inspect debug tree help", class: Routine},
	{names: "config cache", exact: true, read: func(c *call) {
		if shell.Listed("list get debug dir info", c.operand(0)) {
			c.raise(Routine, looksUp)
		} else {
			c.raise(Risky, "it works on pip's own files")
		}
	}},
}

// readRunner reads uv run, bundle exec and their like.
func readRunner(c *call) {
	if c.has("-m --module") || strings.HasSuffix(c.operand(0), ".py") {
		python := shell.Words("python")
		if c.has("-m --module") {
			python = shell.Words("python", "-m")
		}
		c.operands = append(python, c.operands...)
	}
	c.start(Inner{Words: c.operands, Local: true, Own: shell.Listed("composer hatch pdm rye pipenv", c.Name)})
}
