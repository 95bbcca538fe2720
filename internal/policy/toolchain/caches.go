// Package toolchain lists the folders that development tools write in ordinary
// work, makes the missing ones, and gives pinned versions a place to install.
package toolchain

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/guardrun/guardrun/internal/base/home"
)

// A cache is the part of a toolchain's folder that it writes during ordinary
// work. Its bin folder and its settings are never listed: they would run
// outside the sandbox later.
type cache struct {
	tool     string   // the programs that use it; "" for any
	variable string   // names the base folder
	fallback string   // the base folder in home; "" if only the variable names one
	dirs     []string // below the base; none, and no files, for the base itself
	files    []string // lock files below the base
}

func caches() []cache {
	list := []cache{
		{variable: "XDG_CACHE_HOME", fallback: ".cache"},
		{variable: "GOCACHE"},
		{variable: "GOMODCACHE"},
		{variable: "GOTMPDIR"},
		{tool: "go", variable: "GOPATH", fallback: "go", dirs: []string{"pkg"}},
		{variable: "npm_config_cache", fallback: ".npm"},
		{variable: "NPM_CONFIG_CACHE"},
		{variable: "npm_config_store_dir"},
		{variable: "PNPM_HOME", dirs: []string{"store"}},
		{tool: "pnpm", variable: "XDG_DATA_HOME", fallback: ".local/share", dirs: []string{"pnpm/store"}},
		{tool: "pnpm", variable: "XDG_STATE_HOME", fallback: ".local/state", dirs: []string{"pnpm"}},
		{variable: "YARN_CACHE_FOLDER"},
		{tool: "yarn", variable: "YARN_GLOBAL_FOLDER", fallback: ".yarn/berry", dirs: []string{"cache", "metadata", "index"}},
		{variable: "BUN_INSTALL_CACHE_DIR"},
		{tool: "bun", variable: "BUN_INSTALL", fallback: ".bun", dirs: []string{"install/cache"}},
		{
			tool: "cargo", variable: "CARGO_HOME", fallback: ".cargo",
			dirs: []string{"registry", "git"}, files: []string{".package-cache", ".package-cache-mutate"},
		},
		{variable: "CARGO_TARGET_DIR"},
		{variable: "PIP_CACHE_DIR"},
		{variable: "UV_CACHE_DIR"},
		{variable: "CCACHE_DIR"},
		{tool: "java", variable: "MAVEN_USER_HOME", fallback: ".m2", dirs: []string{"repository"}},
		{
			tool: "java", variable: "GRADLE_USER_HOME", fallback: ".gradle",
			dirs: []string{"caches", "native", "notifications", "workers", "jdks", ".tmp"},
		},
		{tool: "sbt", fallback: ".sbt/boot"},
		{tool: "sbt", fallback: ".ivy2", dirs: []string{"cache", "local", "jars"}, files: []string{".sbt.ivy.lock"}},
		{variable: "SCCACHE_DIR"},
		{tool: "conda", fallback: ".conda/pkgs"},
		{tool: "mamba micromamba", fallback: ".mamba/pkgs"},
		{tool: "conda mamba micromamba", fallback: ".conda", files: []string{"environments.txt"}},
		{tool: "dotnet", variable: "NUGET_PACKAGES", fallback: ".nuget/packages"},
		{tool: "dotnet", variable: "XDG_DATA_HOME", fallback: ".local/share", dirs: []string{"NuGet"}},
		{variable: "MISE_CACHE_DIR"},
		{variable: "MISE_STATE_DIR", dirs: []string{"tracked-configs"}},
		{tool: "mise", variable: "XDG_STATE_HOME", fallback: ".local/state", dirs: []string{"mise/tracked-configs"}},
		{tool: "lazygit", variable: "XDG_STATE_HOME", fallback: ".local/state", dirs: []string{"lazygit"}},
	}
	switch runtime.GOOS {
	case "darwin":
		list = append(list,
			cache{fallback: "Library/Caches"},
			cache{tool: "pnpm", fallback: "Library/pnpm/store"},
			cache{tool: "xcodebuild", fallback: "Library/Developer/Xcode/DerivedData"},
		)
	case "windows":
		list = append(list, cache{variable: "LOCALAPPDATA", dirs: []string{"go-build", "npm-cache", "pip/cache", "uv/cache"}})
	}
	return list
}

func (c cache) base() string {
	// GOPATH is a list, and Go writes to its first entry.
	if list := filepath.SplitList(os.Getenv(c.variable)); len(list) > 0 && filepath.IsAbs(list[0]) {
		return filepath.Clean(list[0])
	}
	if dir := home.Dir(); dir != "" && c.fallback != "" {
		return filepath.Join(dir, c.fallback)
	}
	return ""
}

// each calls visit with every folder and file of the cache.
func (c cache) each(visit func(path string, isFile bool)) {
	base := c.base()
	if base == "" {
		return
	}
	if len(c.dirs)+len(c.files) == 0 {
		visit(base, false)
	}
	for _, name := range slices.Concat(c.dirs, c.files) {
		visit(filepath.Join(base, name), slices.Contains(c.files, name))
	}
}

// Caches returns every folder and file in the table. They need not exist.
func Caches() []string {
	var list []string
	for _, c := range caches() {
		c.each(func(path string, _ bool) { list = append(list, path) })
	}
	return list
}
