package jobs

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/process"
	"github.com/guardrun/guardrun/internal/policy/hostpattern"
)

// ListenerAt names the program on this machine that listens at a host:port or at the path
// of a socket, or returns "". Landlock must not confine the calling thread.
func ListenerAt(service string) string {
	socket, found := socketAt(service)
	if !found {
		return ""
	}
	link, eldest := fmt.Sprintf("socket:[%d]", socket.Inode), 0
	for _, pid := range slices.Sorted(slices.Values(process.Pids())) {
		dir := fmt.Sprintf("/proc/%d/", pid)
		entries, _ := os.ReadDir(dir + "fd")
		for _, entry := range entries {
			if target, _ := os.Readlink(dir + "fd/" + entry.Name()); target == link {
				return fmt.Sprintf("%s (pid %d)", nameOf(pid), pid)
			}
		}
		var stat unix.Stat_t
		if eldest == 0 && unix.Stat(dir, &stat) == nil && stat.Uid == socket.user {
			eldest = pid
		}
	}
	// Another user's descriptors cannot be read, and a server's account mostly runs one program.
	if eldest == 0 || socket.user == 0 || int(socket.user) == os.Getuid() {
		return ""
	}
	return fmt.Sprintf("a program of the user that runs %s (pid %d)", nameOf(eldest), eldest)
}

func nameOf(pid int) string { return strings.TrimSpace(readProc(pid, "comm")) }

func socketAt(service string) (Socket, bool) {
	var stat unix.Stat_t
	if filepath.IsAbs(service) && unix.Stat(service, &stat) == nil {
		socket, found := find(Unix, func(s Socket) bool { return s.IsAt(service, &stat) })
		socket.user = stat.Uid
		return socket, found
	}
	host, err := hostpattern.ParseHost(service)
	addresses := []netip.Addr{host.Addr}
	if host.Name == "localhost" {
		addresses = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	} else if err != nil || host.Name != "" || !IsOwnAddress(host.Addr) {
		return Socket{}, false
	}
	receives := func(s Socket) bool {
		return slices.ContainsFunc(addresses, func(a netip.Addr) bool { return s.Receives(netip.AddrPortFrom(a, host.Port)) })
	}
	if socket, found := find(TCP, receives); found {
		return socket, true
	}
	return find(UDP, receives)
}

func find(protocol Protocol, matches func(Socket) bool) (Socket, bool) {
	list, _ := Listeners(protocol)
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i], true
	}
	return Socket{}, false
}
