package secret

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
)

// Sockets returns the closed sockets, and the folders that hold only such.
// They need not exist.
func Sockets() []string {
	uid := strconv.Itoa(os.Getuid())
	list := []string{
		"/run/docker.sock", "/var/run/docker.sock", "/run/containerd", "/run/podman", "/run/systemd/private",
		"/run/screen", "/tmp/screens", "/tmp/uscreens", "/tmp/tmux-" + uid,
	}
	if os.Getuid() == 0 {
		// For root, the system bus starts units without a question.
		list = append(list, "/run/dbus/system_bus_socket")
	}
	for _, name := range []string{"bus", "systemd", "docker.sock", "podman", "tmux-" + uid} {
		list = append(list, "/run/user/"+uid+"/"+name)
		list = append(list, expand([]string{"$XDG_RUNTIME_DIR/" + name})...)
	}
	list = append(list, expand([]string{
		"$TMUX_TMPDIR/tmux-" + uid, "$SCREENDIR", ".screen", ".sbt/1.0/server", ".sbt/2/server", "$SBT_GLOBAL_SERVER_DIR",
	})...)
	list = slices.Concat(list, machineSockets(), watchmanSockets(), credentialCaches())
	for _, address := range [][2]string{
		{"TMUX", ""}, {"CLAUDE_CODE_MESSAGING_SOCKET", ""}, {"WATCHMAN_SOCK", ""}, {"CONTAINERD_ADDRESS", "unix://"},
		{"DOCKER_HOST", "unix://"}, {"CONTAINER_HOST", "unix://"}, {"DBUS_SESSION_BUS_ADDRESS", "unix:path="},
	} {
		path, _, _ := strings.Cut(strings.TrimPrefix(os.Getenv(address[0]), address[1]), ",")
		if filepath.IsAbs(path) {
			list = append(list, path)
		}
	}
	return list
}

// LoginSockets returns the sockets behind which the tool with these login files may keep
// its login instead. The session bus can also start programs outside the sandbox, so it
// goes only to single processes, and never to a whole line.
func LoginSockets(files []string) []string {
	if !hasFile(files, ".git-credentials") && !hasFile(files, "hosts.yml") && !hasFile(files, "glab-cli") {
		return nil
	}
	return append(CacheSockets(files), sessionBuses()...)
}

// CacheSockets returns those of git's cache of logins, if its stored ones are among the files.
func CacheSockets(files []string) []string {
	if !hasFile(files, ".git-credentials") {
		return nil
	}
	return credentialCaches()
}

func hasFile(files []string, name string) bool {
	return slices.ContainsFunc(files, func(file string) bool { return filepath.Base(file) == name })
}

func credentialCaches() []string {
	return expand([]string{".git-credential-cache", ".cache/git/credential", "$XDG_CACHE_HOME/git/credential"})
}

// sessionBuses returns the paths of the session bus, and its abstract name after an @.
func sessionBuses() []string {
	list := append(expand([]string{"$XDG_RUNTIME_DIR/bus"}), "/run/user/"+strconv.Itoa(os.Getuid())+"/bus")
	address, _, _ := strings.Cut(os.Getenv("DBUS_SESSION_BUS_ADDRESS"), ",")
	if name, ok := strings.CutPrefix(address, "unix:abstract="); ok {
		return append(list, "@"+name)
	} else if path, ok := strings.CutPrefix(address, "unix:path="); ok && filepath.IsAbs(path) {
		return append(list, path)
	}
	return list
}

// machineSockets are those of the virtual machines that run containers. Such a
// machine has the home folder mounted.
func machineSockets() []string {
	list := expand([]string{
		".docker/run", ".docker/desktop", ".rd/docker.sock", ".orbstack/run",
		".lima", "$LIMA_HOME", ".colima", ".config/colima", "$XDG_CONFIG_HOME/colima", "$COLIMA_HOME",
		".local/share/containers/podman/machine", "$XDG_DATA_HOME/containers/podman/machine",
	})
	if runtime.GOOS == "darwin" {
		return append(list, expand([]string{
			"Library/Containers/com.docker.docker/Data", "Library/Application Support/rancher-desktop/lima", "$TMPDIR/podman",
		})...)
	}
	if os.Getenv("WSL_DISTRO_NAME") != "" {
		list = append(list, "/mnt/wsl/docker-desktop", "/mnt/wsl/rancher-desktop", "/run/guest-services")
	}
	return append(list, expand([]string{".local/share/rancher-desktop/lima", "$XDG_DATA_HOME/rancher-desktop/lima"})...)
}

// watchmanSockets covers each place that watchman can be built to use. A trigger
// makes its server run any command.
func watchmanSockets() []string {
	list := expand([]string{".local/state/watchman", "$XDG_STATE_HOME/watchman"})
	parents := []string{cmp.Or(os.Getenv("TMPDIR"), os.Getenv("TMP"), "/tmp"), "/usr/local/var/run/watchman"}
	if runtime.GOOS == "darwin" {
		parents = append(parents, "/opt/homebrew/var/run/watchman")
	}
	user := cmp.Or(os.Getenv("USER"), os.Getenv("LOGNAME"), home.User())
	for _, parent := range parents {
		if filepath.IsAbs(parent) {
			list = append(list, filepath.Join(parent, user+"-state", "sock"))
		}
	}
	return list
}
