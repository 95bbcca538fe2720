package jobs

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/guardrun/guardrun/internal/base/process"
)

// A Descriptor is one by which a process has a socket.
type Descriptor struct {
	Inode   uint32
	Pid, FD int           // FD is -1 if it is not known
	Started time.Duration // with Pid, it names one process for good
}

// A PortOwner is a process that listens on a port.
type PortOwner struct {
	Descriptor
	Name     string
	Protocol Protocol
	Local    netip.AddrPort
	User     uint32
}

// PortOwners returns who listens on this machine's TCP and UDP ports, by pid. Landlock closes
// the descriptors of processes outside the caller's command. For those it goes by what was seen
// before the command began, and then by the project's ledger.
func PortOwners(project string, seen []Descriptor) (owners []PortOwner) {
	open, opened := openSockets(), LedgerOf(project).read()
	for _, protocol := range []Protocol{TCP, UDP} {
		sockets, _ := Listeners(protocol)
		for _, socket := range sockets {
			found := slices.Clip(open[socket.Inode])
			for _, d := range seen {
				if d.Inode == socket.Inode {
					found = append(found, d)
				}
			}
			if pid := opened[socket.Inode]; len(found) == 0 && Has(project, pid) {
				found = []Descriptor{{Inode: socket.Inode, Pid: pid, FD: -1}}
			}
			for _, d := range found {
				if stat, runs := process.ReadStat(d.Pid); runs && !stat.Zombie && (d.Started == 0 || d.Started == stat.Started) {
					d.Started = stat.Started
					owners = append(owners, PortOwner{d, stat.Name, protocol, socket.Local, socket.user})
				}
			}
		}
	}
	slices.SortStableFunc(owners, func(a, b PortOwner) int { return cmp.Compare(a.Pid, b.Pid) })
	return owners
}

// openSockets returns the descriptors of sockets that the caller can see, by inode.
func openSockets() map[uint32][]Descriptor {
	open := map[uint32][]Descriptor{}
	for _, pid := range process.Pids() {
		dir := fmt.Sprintf("/proc/%d/fd/", pid)
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			link, err := os.Readlink(dir + entry.Name())
			if os.IsPermission(err) {
				break
			}
			d := Descriptor{Pid: pid}
			if _, err := fmt.Sscanf(link, "socket:[%d]", &d.Inode); err == nil {
				d.FD, _ = strconv.Atoi(entry.Name())
				open[d.Inode] = append(open[d.Inode], d)
			}
		}
	}
	return open
}
