package readable

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/policy/closed"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/roots"
)

// toolCaches fit the entries of the XDG cache in which development tools keep what they
// download and build.
const toolCaches = `guardrun-* cachedir.tag go go-build gopls goimports golangci-lint staticcheck buf
	node node-gyp npm pnpm yarn .bun bun deno typescript esbuild prisma* checkpoint-nodejs nextjs-nodejs next-swc turborepo nx biome dprint
	cypress ms-playwright* puppeteer selenium electron* mongodb-binaries hardhat-nodejs firebase snyk-cli-bin
	pip pip-tools pipx pipenv pypoetry pdm hatch uv virtualenv pex pants ruff black mypy pylint pyright-python jedi parso pre-commit prek
	conda mamba rattler pixi matplotlib numba cython huggingface torch* triton keras whisper chroma tiktoken vllm nvidia pyg
	ccache sccache clangd clang cmake cpm vcpkg conan zig bazel* .wasm-pack wasmtime cargo-* rust-analyzer miri solana emscripten
	coursier sbt scalacli bloop jna kotlin composer phpstan psalm gem bundler rubocop_cache crystal shards nim dune mix rebar3 hex elixir_make
	cabal ghcide hie-bios stack dart pub flutter r org.swift.swiftpm nuget julia nix mise aqua* proto terraform* tflint trivy grype semgrep
	fontconfig mesa_shader_cache* gstreamer-* typst tectonic pandoc hugo_cache bat tealdeer`

// A cacheFolder is the XDG cache in a private home. Every command can write it, but browsers,
// mail programs and unknown tools keep private data there too. So code reads only the entries
// of known development tools, those that the user names, and those that a command has made.
type cacheFolder struct {
	dir   string   // "" if it is not private, or no root
	named []string // what the settings, the line and the variables name in it
	open  sync.Map // the names that were found open
}

func (h *Home) findCache() *cacheFolder {
	f := h.newFinder()
	c := &cacheFolder{dir: f.resolve(home.Path("XDG_CACHE_HOME", ".cache", ""))}
	if !f.isPrivate(c.dir) || h.roots.Zone(c.dir) != roots.Cache {
		return &cacheFolder{}
	}
	for _, path := range slices.Concat(h.request.Read, h.request.Named.Code) {
		if path = f.resolve(path); paths.Within(path, c.dir) {
			c.named = append(c.named, path)
		}
	}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); closed.Matches(prefixVariables+" path *cache*", name) {
			for _, path := range filepath.SplitList(value) {
				if entry := c.entryOf(filepath.Clean(path)); entry != "" {
					c.named = append(c.named, filepath.Join(c.dir, entry))
				}
			}
		}
	}
	return c
}

func (c *cacheFolder) entryOf(path string) string {
	if c.dir == "" || !paths.Within(path, c.dir) {
		return ""
	}
	name, _, _ := strings.Cut(paths.Below(path, c.dir), "/")
	return name
}

// PrivateCache returns the entry of the XDG cache that holds a resolved path, if code must
// not read there, or "". Landlock cannot withhold it, so only a supervisor does.
func (h *Home) PrivateCache(path string) string {
	if !within(path, h.Private) {
		return ""
	}
	c := h.cache()
	name := c.entryOf(path)
	if _, isOpen := c.open.Load(name); isOpen || name == "" {
		return ""
	}
	if closed.Matches(toolCaches, name) || !closed.IsPrivateCache(name) && paths.Exists(state.Caches.Path(name)) {
		c.open.Store(name, true)
		return ""
	}
	if within(path, c.named) || slices.ContainsFunc(h.roots.Places, func(root roots.Root) bool {
		return len(root.Path) > len(c.dir) && paths.Within(path, root.Path)
	}) {
		return ""
	}
	return name
}

// HasPrivateCache reports whether the XDG cache has such an entry.
func (h *Home) HasPrivateCache() bool { return h.hasPrivateCache() }

func (h *Home) findPrivateCache() bool {
	dir := h.cache().dir
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return h.PrivateCache(filepath.Join(dir, entry.Name())) != "" })
}

// AdoptCache opens a path to all code from now on, if it is an entry of the XDG cache that a
// command is about to make.
func (h *Home) AdoptCache(path string) {
	name, c := h.PrivateCache(path), h.cache()
	if _, err := os.Lstat(path); name == "" || filepath.Dir(path) != c.dir || err == nil || closed.IsPrivateCache(name) {
		return
	}
	c.open.Store(name, true)
	// Without the record, the next command is refused and offered the folder.
	_ = os.WriteFile(state.Caches.Path(name), nil, 0o600)
	records, _ := os.ReadDir(state.Caches.Path())
	for _, record := range records {
		if info, err := record.Info(); err == nil && time.Since(info.ModTime()) > time.Hour && !paths.Exists(filepath.Join(c.dir, record.Name())) {
			_ = os.Remove(state.Caches.Path(record.Name()))
		}
	}
}
