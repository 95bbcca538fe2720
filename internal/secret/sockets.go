package secret

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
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
		"$TMUX_TMPDIR/tmux-" + uid, "$SCREENDIR", ".screen",
		".docker/run", ".docker/desktop", ".colima", ".orbstack/run", ".local/share/containers/podman/machine",
	})...)
	for _, address := range [][2]string{
		{"TMUX", ""}, {"CLAUDE_CODE_MESSAGING_SOCKET", ""},
		{"DOCKER_HOST", "unix://"}, {"CONTAINER_HOST", "unix://"}, {"DBUS_SESSION_BUS_ADDRESS", "unix:path="},
	} {
		path, _, _ := strings.Cut(strings.TrimPrefix(os.Getenv(address[0]), address[1]), ",")
		if filepath.IsAbs(path) {
			list = append(list, path)
		}
	}
	return list
}
