package toolchain

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/smallfile"
)

// storeName is the folder in the XDG cache where guarded commands install the
// versions that projects pin. No tool looks there outside the sandbox.
const storeName = "guardrun-versions"

// A Use is a command, as far as it decides where tools install.
type Use struct {
	Dir      string                 // where it starts
	Args     []string               // its arguments
	Writable func(path string) bool // takes a resolved path
}

// Variables returns NAME=value entries that lead a tool to guardrun's store, if the
// project pins a version that the person lacks. The tool's own folder holds what the
// person runs unconfined, so it stays closed. Where a grant opens it, nothing is moved.
func (i Installed) Variables(u Use) (entries []string) {
	if i.Has("java") || os.Getenv("JAVA_HOME") != "" {
		entries = slices.Concat(
			u.wrapperHome("GRADLE_USER_HOME", ".gradle", "gradle", "wrapper/dists/*/*/*", "caches", "jdks", "native", "gradle.properties", "init.*"),
			u.wrapperHome("MAVEN_USER_HOME", ".m2", "maven", "wrapper/dists/*/*"), // it moves neither the settings nor the repository
		)
	}
	for _, u.Dir = range u.folders() {
		entries = append(entries, i.forPins(u)...)
	}
	return entries
}

// folders returns the one where the command starts, and the first few that it seems to change to.
func (u Use) folders() []string {
	const most = 4
	dirs := []string{u.Dir}
	words := strings.FieldsFunc(strings.Join(u.Args, " "), func(r rune) bool { return strings.ContainsRune(" \t\n;&|()'\"=", r) })
	for i := 1; i < len(words) && len(dirs) < most; i++ {
		if slices.Contains([]string{"cd", "-C", "--dir", "--cwd", "--directory"}, words[i-1]) {
			dir := filepath.Clean(words[i])
			if !filepath.IsAbs(dir) {
				dir = filepath.Join(u.Dir, dir)
			}
			if !slices.Contains(dirs, dir) && exists(dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

func (i Installed) forPins(u Use) (entries []string) {
	if i.Has("pnpm") {
		entries = append(entries, u.pnpm()...)
	}
	if i.Has("corepack") {
		entries = append(entries, u.corepack(u.nodePin())...)
	}
	if i.Has("volta") {
		entries = append(entries, u.volta(u.nodePin())...)
	}
	if i.Has("rustup") {
		entries = append(entries, u.rustup()...)
	}
	if i.Has("uv") {
		entries = append(entries, u.uv()...)
	}
	return entries
}

// find returns the nearest file with one of the names in or above the folder, or "".
func (u Use) find(names ...string) string {
	for dir := u.Dir; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		for _, name := range names {
			if path := filepath.Join(dir, name); exists(path) {
				return path
			}
		}
	}
	return ""
}

func (u Use) mentions(program string) bool {
	return slices.ContainsFunc(u.Args, func(arg string) bool { return strings.Contains(arg, program) })
}

func (u Use) closed(folder string) bool { return folder != "" && !u.Writable(paths.Real(folder)) }

func (u Use) pnpm() (entries []string) {
	top := u.find("pnpm-workspace.yaml", "pnpm-lock.yaml")
	data := home.Path("XDG_DATA_HOME", ".local/share", "pnpm")
	settings := home.Path("XDG_CONFIG_HOME", ".config", "pnpm")
	if runtime.GOOS == "darwin" {
		data = home.Path("XDG_DATA_HOME", "Library", "pnpm")
		settings = home.Path("XDG_CONFIG_HOME", "Library/Preferences", "pnpm")
	}
	own := cmp.Or(os.Getenv("PNPM_HOME"), data)
	project := filepath.Dir(cmp.Or(top, u.find("package.json"), filepath.Join(u.Dir, "package.json")))
	var manifest struct{ PackageManager string }
	_ = json.Unmarshal([]byte(text(project+"/package.json")), &manifest) // pnpm reports a broken one
	version, pins := strings.CutPrefix(manifest.PackageManager, "pnpm@")
	// npm warns of variables that it does not know, so other projects get none.
	if top == "" && !pins && !u.mentions("pnpm") || !u.closed(own) {
		return nil
	}

	// pnpm takes the store in its folder only if it can write beside it. Otherwise it
	// starts one in the project, and rejects the packages that the person installed.
	chosen := os.Getenv("npm_config_store_dir") + os.Getenv("NPM_CONFIG_STORE_DIR") + os.Getenv("pnpm_config_store_dir")
	files := []string{project + "/.npmrc", project + "/pnpm-workspace.yaml", home.Dir() + "/.npmrc", settings + "/rc", settings + "/config.yaml"}
	if chosen == "" && !slices.ContainsFunc(files, namesStore) {
		entries = append(entries, "npm_config_store_dir="+own+"/store", "pnpm_config_store_dir="+own+"/store")
	}

	version, _, _ = strings.Cut(version, "+")
	if pins && !exists(own+"/.tools/pnpm/"+version) && !exists(own+"/.tools/@pnpm+exe/"+version) {
		entries = append(entries, moved("PNPM_HOME", "pnpm", nil)...)
	}
	return entries
}

// Notice returns what to say of a command that got these entries from Variables, or "".
// Any command can change a pnpm in the store, so it gets no login, and fails without saying why.
func (u Use) Notice(entries []string) string {
	isMoved := slices.ContainsFunc(entries, func(entry string) bool { return strings.HasPrefix(entry, "PNPM_HOME=") })
	if !isMoved || !slices.ContainsFunc([]string{"pnpm i", "pnpm add", "pnpm up"}, u.mentions) || !strings.Contains(text(home.Dir()+"/.npmrc"), ":_") {
		return ""
	}
	return "the pinned pnpm runs from guardrun's store, without registry logins; if it needs one, the user can run pnpm --version once in this project"
}

func namesStore(file string) bool {
	for line := range strings.Lines(text(file)) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "store-dir") || strings.HasPrefix(line, "storeDir") {
			return true
		}
	}
	return false
}

// A rustPin is the table in rust-toolchain.toml.
type rustPin struct {
	Channel             string
	Components, Targets []string
}

func (u Use) rustup() []string {
	file, own := u.find("rust-toolchain", "rust-toolchain.toml"), home.Path("RUSTUP_HOME", ".rustup", "")
	if file == "" || !u.closed(own) {
		return nil
	}
	var settings struct{ Toolchain rustPin }
	content := text(file)
	if toml.Unmarshal([]byte(content), &settings) != nil {
		settings.Toolchain.Channel = strings.TrimSpace(content) // the older form
	}
	pin := settings.Toolchain
	if !filepath.IsLocal(pin.Channel) || filepath.Base(pin.Channel) != pin.Channel {
		return nil
	}
	// The person's other toolchains stay within reach, as for cargo +nightly.
	links := map[string]string{"settings.toml": own + "/settings.toml"}
	for _, name := range namesIn(own + "/toolchains") {
		switch toolchain := own + "/toolchains/" + name; {
		case !pin.names(name):
			links["toolchains/"+name] = toolchain
		case pin.isCompleteIn(toolchain):
			return nil
		}
	}
	return moved("RUSTUP_HOME", "rustup/"+pin.Channel, links)
}

// names reports whether a toolchain is the pinned one. rustup adds the host to a
// channel, and a date would make it another channel.
func (p rustPin) names(toolchain string) bool {
	host, ok := strings.CutPrefix(toolchain, p.Channel+"-")
	return toolchain == p.Channel || ok && !strings.HasPrefix(host, "20")
}

func (p rustPin) isCompleteIn(toolchain string) bool {
	installed := text(toolchain + "/lib/rustlib/components")
	return !slices.ContainsFunc(slices.Concat(p.Components, p.Targets), func(part string) bool { return !strings.Contains(installed, part) })
}

func (u Use) uv() []string {
	own := cmp.Or(os.Getenv("UV_PYTHON_INSTALL_DIR"), home.Path("XDG_DATA_HOME", ".local/share", "uv/python"))
	file := u.find(".python-version")
	if file == "" && u.find("pyproject.toml") == "" || !u.closed(own) {
		return nil
	}
	var pin string
	for line := range strings.Lines(text(file)) {
		if line = strings.TrimSpace(line); pin == "" && !strings.HasPrefix(line, "#") {
			pin = strings.ReplaceAll(line, "@", "-")
		}
	}
	pin = cmp.Or(pin, "cpython")
	if slices.ContainsFunc(namesIn(own), func(name string) bool {
		name = "-" + name + "-" // such as cpython-3.12.1-linux-x86_64-gnu
		return strings.Contains(name, "-"+pin+".") || strings.Contains(name, "-"+pin+"-")
	}) {
		return nil
	}
	return moved("UV_PYTHON_INSTALL_DIR", "python", nil)
}

// moved makes a folder of the store, with links by their names in it, and returns the
// entry that leads there. A name with no target is a folder. Commands can write the cache, so
// no link is followed out of it.
func moved(variable, folder string, links map[string]string) []string {
	cache, err := os.OpenRoot(home.Path("XDG_CACHE_HOME", ".cache", ""))
	if err != nil {
		return nil
	}
	defer func() { _ = cache.Close() }()
	folder = filepath.Join(storeName, folder)
	if cache.MkdirAll(folder, 0o777) != nil {
		return nil
	}
	for name, target := range links {
		link := filepath.Join(folder, name)
		if target == "" {
			_ = cache.MkdirAll(link, 0o777) // the tool reports a missing one
		} else if cache.MkdirAll(filepath.Dir(link), 0o777) == nil {
			_ = cache.Symlink(target, link) // it is there from the last command, as a rule
		}
	}
	return []string{variable + "=" + filepath.Join(cache.Name(), folder)}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func text(file string) string { return strings.TrimPrefix(smallfile.Text(file), "\ufeff") }

func namesIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
