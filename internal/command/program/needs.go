package program

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

// A Need is access that a program is known to need, whatever its operands.
//
// Each path is a list of choices with | between them, of which the first that
// has a value counts. A choice starts with /, ~, $VARIABLE, @PROGRAM for the
// folder above the program's bin, or TOOL:KEY for a setting of go or npm. One
// that ends in ? counts only if it exists.
type Need struct {
	Why     string
	Write   []string // folders
	Spare   []string // folders that it can do without
	Files   []string // written in place
	Locked  []string // replaced by way of NAME.lock
	Sockets []string
	// Unless is text that, if one of the files has it already, stays as it is.
	Unless string
}

// Privilege is what a program needs to work at all.
type Privilege int

// The privileges.
const (
	Anyone   Privilege = iota
	Root               // it must already run as root
	Switches           // it becomes another user, or needs a capability that root has lost too
)

const (
	installsTools = "it changes what is installed outside the project"
	setsUp        = "it changes settings outside the project"
	changesLogin  = "it changes a stored login"
	daemon        = "it works through a daemon outside the sandbox"

	goBin      = "$GOBIN|go:GOBIN|$GOPATH/bin|go:GOPATH/bin|~/go/bin"
	cargoFiles = "$CARGO_INSTALL_ROOT/%|$CARGO_HOME/%|~/.cargo/%"
	npmFiles   = "$npm_config_prefix/%|$NPM_CONFIG_PREFIX/%|npm:prefix/%|@node/%"
	userBin    = "$XDG_BIN_HOME|~/.local/bin"
	dataFiles  = "$XDG_DATA_HOME/%|~/.local/share/%"
	stateFiles = "$XDG_STATE_HOME/%|~/.local/state/%"
	ownConfig  = "$XDG_CONFIG_HOME/%|~/.config/%"
)

// each returns the choices once for each name in place of %.
func each(choices string, names ...string) []string {
	for i, name := range names {
		names[i] = strings.ReplaceAll(choices, "%", name)
	}
	return names
}

func (c *call) needs(need Need) {
	c.raise(Routine, "")
	c.Needs = append(c.Needs, need)
}

// installs notes where a packager keeps what it installs for the user.
func installs(c *call) {
	c.Online = c.Online || !shell.Listed("un* remove rm link", c.sub)
	need := Need{Why: installsTools, Write: installPlaces(c)}
	switch c.Name {
	case "cargo":
		need.Write, need.Files = need.Write[:1], need.Write[1:]
	case "npm":
		need.Write, need.Spare = need.Write[:2], need.Write[2:]
	case "gem", "conda", "mamba", "micromamba": // they fall back on the user's folder
		need.Write, need.Spare = nil, need.Write
	}
	c.needs(need)
}

func installPlaces(c *call) []string {
	// A folder that an option names becomes a choice of its own.
	named := func(options, otherwise string) string {
		for _, dir := range slices.Backward(c.valuesOf(options)) {
			switch {
			case dir.Unknown || strings.ContainsAny(dir.Value, "|%"):
				c.raise(Risky, installsTools)
			case strings.HasPrefix(dir.Value, "/"):
				return dir.Value + "/%"
			default:
				return "$PWD/" + dir.Value + "/%"
			}
		}
		return otherwise
	}
	switch data := func(name string) string { return each(dataFiles, name)[0] }; strings.TrimRight(c.Name, "0123456789.") {
	case "go":
		return []string{goBin}
	case "cargo":
		return each(named("--root", cargoFiles), "bin", ".crates.toml", ".crates2.json")
	case "rustup":
		return []string{"$RUSTUP_HOME|~/.rustup", "$CARGO_HOME/bin|~/.cargo/bin"}
	case "npm":
		return each(named("--prefix", npmFiles), "lib/node_modules", "bin", "share/man")
	case "corepack":
		return []string{"@node/bin"}
	case "pnpm":
		return []string{"$PNPM_HOME|$XDG_DATA_HOME/pnpm|" + bySystem("~/.local/share/pnpm", "~/Library/pnpm")}
	case "yarn":
		return append(each(ownConfig, "yarn"), "~/.yarn", each(npmFiles, "bin")[0])
	case "bun":
		return each("$BUN_INSTALL/%|~/.bun/%", "bin", "install/global")
	case "deno":
		return each(named("--root", "$DENO_INSTALL_ROOT/%|~/.deno/%"), "bin")
	case "gem":
		own := "~/.gem?|" + data("gem")
		if c.has("--user-install") {
			return []string{own}
		}
		if dir := named("-i --install-dir", ""); dir != "" {
			return each(dir, "")
		}
		const chosen = "$GEM_HOME|~/.rbenv/versions?|~/.asdf/installs/ruby?|~/.local/share/mise/installs/ruby?|%"
		return slices.Concat(each(chosen, "@ruby/lib/ruby/gems?", own), each(chosen, "/var/lib/gems?", bySystem("/usr/local/bin", own)))
	case "pip":
		return each("$PYTHONUSERBASE/%|"+bySystem("~/.local/%", "~/Library/Python"), "lib", "bin")
	case "pipx":
		return []string{"$PIPX_HOME|" + data("pipx"), "$PIPX_BIN_DIR|~/.local/bin", each(stateFiles, "pipx")[0]}
	case "uv":
		if c.sub == "python" {
			return []string{"$UV_PYTHON_INSTALL_DIR|" + data("uv/python"), "$UV_PYTHON_BIN_DIR|" + userBin}
		}
		return []string{"$UV_TOOL_DIR|" + data("uv/tools"), "$UV_TOOL_BIN_DIR|" + userBin}
	case "mise":
		return []string{"$MISE_DATA_DIR|" + data("mise"), miseState()}
	case "asdf":
		return []string{"$ASDF_DATA_DIR|~/.asdf"}
	case "pyenv", "rbenv", "nodenv", "goenv":
		return []string{"$" + strings.ToUpper(c.Name) + "_ROOT|~/." + c.Name}
	case "nvm":
		return []string{"$NVM_DIR|~/.nvm"}
	case "fnm":
		return []string{"$FNM_DIR|" + data("fnm")}
	case "volta":
		return []string{"$VOLTA_HOME|~/.volta"}
	case "brew":
		return []string{"$HOMEBREW_PREFIX|" + bySystem("/home/linuxbrew/.linuxbrew", "/opt/homebrew")}
	case "conda", "mamba", "micromamba":
		return []string{"$MAMBA_ROOT_PREFIX|@conda|~/micromamba?|" + data("mamba"), "$CONDA_PREFIX", "~/.conda"}
	case "composer":
		return []string{"$COMPOSER_HOME|" + each(ownConfig, "composer")[0]}
	}
	c.raise(Risky, installsTools)
	return nil
}

func miseState() string { return "$MISE_STATE_DIR|" + each(stateFiles, "mise")[0] }

func bySystem(other, mac string) string {
	if runtime.GOOS == "darwin" {
		return mac
	}
	return other
}

// logsIn notes the file in which a client stores its login.
func logsIn(c *call, file string) {
	c.needs(Need{Why: changesLogin, Files: []string{file}})
}

// usesServiceManager notes the sockets of systemd that are closed to commands. Other
// users than root reach the system's manager by a bus that is open.
func usesServiceManager(c *call) {
	need := Need{Why: daemon}
	if c.has("--user") {
		need.Sockets = []string{"$XDG_RUNTIME_DIR/systemd/private?", "$XDG_RUNTIME_DIR/bus?"}
	} else if os.Geteuid() == 0 {
		need.Sockets = []string{"/run/systemd/private?", "/run/dbus/system_bus_socket?"}
	}
	if need.Sockets != nil {
		c.Needs = append(c.Needs, need)
	}
}

// usesDaemon notes the socket of a container engine.
func usesDaemon(c *call) {
	if c.Name == "docker" && shell.Listed("login logout", c.operand(0)) {
		logsIn(c, "$DOCKER_CONFIG/config.json|~/.docker/config.json")
		return
	}
	const others = "$XDG_RUNTIME_DIR/docker.sock?|~/.docker/run/docker.sock?|~/.docker/desktop/docker.sock?|~/.orbstack/run/docker.sock?|~/.colima/default/docker.sock?|" +
		"~/.rd/docker.sock?|~/.config/colima/default/docker.sock?|~/.lima/docker/sock/docker.sock?"
	need := Need{Why: daemon, Sockets: []string{"$DOCKER_HOST|/var/run/docker.sock?|" + others + "|/var/run/docker.sock"}}
	if c.anyOperand("build buildx bake up") {
		need.Spare = []string{"$BUILDX_CONFIG|$DOCKER_CONFIG/buildx|~/.docker/buildx"}
	}
	switch {
	case strings.HasPrefix(c.Name, "podman"), c.Name == "buildah":
		need.Sockets = []string{"$CONTAINER_HOST|$XDG_RUNTIME_DIR/podman/podman.sock|/run/podman/podman.sock"}
		need.Spare = append(each(dataFiles, "containers"), "$XDG_RUNTIME_DIR/containers", "$XDG_RUNTIME_DIR/libpod")
	case c.Name == "nerdctl":
		need.Sockets, need.Spare = []string{"$CONTAINERD_ADDRESS|/run/containerd/containerd.sock"}, nil
	}
	c.Needs = append(c.Needs, need)
}
