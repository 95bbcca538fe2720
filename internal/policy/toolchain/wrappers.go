package toolchain

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
)

// CorepackHome returns the folder from which the person's own Corepack runs pnpm and Yarn.
func CorepackHome() string {
	return cmp.Or(os.Getenv("COREPACK_HOME"), home.Path("XDG_CACHE_HOME", ".cache", "node/corepack"))
}

// A nodePin is what a package.json says of its tools.
type nodePin struct {
	PackageManager string
	Volta          struct{ Node, Npm, Pnpm, Yarn string }
}

// nodePin takes each field from the nearest package.json that has it.
func (u Use) nodePin() (pin nodePin) {
	for file := u.find("package.json"); file != ""; file = (Use{Dir: filepath.Dir(filepath.Dir(file))}).find("package.json") {
		var found nodePin
		_ = json.Unmarshal([]byte(text(file)), &found) // the tool reports a broken one
		pin = nodePin{cmp.Or(pin.PackageManager, found.PackageManager), cmp.Or(pin.Volta, found.Volta)}
	}
	return pin
}

func (u Use) corepack(pin nodePin) []string {
	own := CorepackHome()
	name, version, _ := strings.Cut(pin.PackageManager, "@")
	version, _, _ = strings.Cut(version, "+")
	lacks := func(name string) bool { return !exists(filepath.Join(own, "v1", name, version)) }
	// Without a pin Corepack installs its default version of a tool that it lacks.
	if name != "" && !lacks(name) || name == "" && !slices.ContainsFunc([]string{"pnpm", "yarn"}, func(name string) bool {
		return (u.mentions(name) || u.find(name+".lock", name+"-lock.yaml") != "") && lacks(name)
	}) || !u.closed(own) {
		return nil
	}
	return moved("COREPACK_HOME", "corepack", nil)
}

func (u Use) volta(pin nodePin) []string {
	own := home.Path("VOLTA_HOME", ".volta", "")
	links, lacks := map[string]string{"tmp": "", "log": "", "cache/node": ""}, false
	for tool, version := range map[string]string{"node": pin.Volta.Node, "npm": pin.Volta.Npm, "pnpm": pin.Volta.Pnpm, "yarn": pin.Volta.Yarn} {
		lacks = lacks || version != "" && !exists(filepath.Join(own, "tools/image", tool, version))
	}
	if !lacks || !u.closed(own) {
		return nil
	}
	linkAll(links, own, "bin", "hooks.json", "layout.*", "tools/user", "tools/shared", "tools/image/*/*", "tools/inventory/node/*-npm")
	return moved("VOLTA_HOME", "volta", links)
}

// wrapperHome leads Gradle's or Maven's wrapper to the store, with links to what the person's
// folder has. It does so for every command: a script may start a wrapper in any folder, and
// Gradle's locks a file beside its distribution even if that is installed.
func (u Use) wrapperHome(variable, fallback, folder string, linked ...string) []string {
	own := home.Path(variable, fallback, "")
	if !u.closed(own + "/wrapper") {
		return nil
	}
	stamp := ".linked"
	for _, dir := range []string{own, own + "/wrapper/dists"} {
		if info, err := os.Stat(dir); err == nil {
			stamp += "-" + strconv.FormatInt(info.ModTime().UnixNano(), 36)
		}
	}
	store := home.Path("XDG_CACHE_HOME", ".cache", storeName+"/"+folder)
	if exists(store + "/" + stamp) {
		return []string{variable + "=" + store}
	}
	unlinkStale(folder, append(linked, ".linked*"))
	links := map[string]string{stamp: "none"}
	linkAll(links, own, linked...)
	return moved(variable, folder, links)
}

// unlinkStale removes the links in a folder of the store that lead nowhere, as to a
// distribution that the person has deleted. They would keep a wrapper from installing it.
func unlinkStale(folder string, patterns []string) {
	cache, err := os.OpenRoot(home.Path("XDG_CACHE_HOME", ".cache", ""))
	if err != nil {
		return
	}
	defer func() { _ = cache.Close() }()
	for _, pattern := range patterns {
		names, _ := fs.Glob(cache.FS(), path.Join(storeName, folder, pattern))
		for _, name := range names {
			if _, err := os.Stat(filepath.Join(cache.Name(), name)); err != nil {
				_ = cache.Remove(name)
			}
		}
	}
}

// linkAll adds a link to each entry of a folder that a pattern fits, apart from lock files.
func linkAll(links map[string]string, dir string, patterns ...string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, name := range names {
			if filepath.Ext(name) != ".lck" {
				links[name] = filepath.Join(dir, name)
			}
		}
	}
}
