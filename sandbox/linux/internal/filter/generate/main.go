//go:build generate

// This program compiles the seccomp filters with libseccomp and writes them as
// Go source, so that the shipped binary needs no C library.
package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"go/format"
	"io"
	"log"
	"os"
	"slices"
	"strings"

	seccomp "github.com/seccomp/libseccomp-golang"
	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/sandbox/linux/internal/filter"
)

// A rule applies an action to some calls: always, or when one of its
// alternatives holds.
type rule struct {
	action seccomp.ScmpAction
	calls  string
	when   [][]seccomp.ScmpCondition
}

func errno(code unix.Errno) seccomp.ScmpAction {
	return seccomp.ActErrno.SetReturnCode(int16(code))
}

func masked(arg uint, mask, value uint64) seccomp.ScmpCondition {
	return seccomp.ScmpCondition{Argument: arg, Op: seccomp.CompareMaskedEqual, Operand1: mask, Operand2: value}
}

// anyBit holds when the argument has one of the bits.
func anyBit(arg uint, bits ...uint64) (when [][]seccomp.ScmpCondition) {
	for _, bit := range bits {
		when = append(when, []seccomp.ScmpCondition{masked(arg, bit, bit)})
	}
	return when
}

// oneOf compares an int argument, whose upper half the kernel ignores.
func oneOf(arg uint, values ...uint64) (when [][]seccomp.ScmpCondition) {
	for _, value := range values {
		when = append(when, []seccomp.ScmpCondition{masked(arg, 0xffffffff, value)})
	}
	return when
}

// isNot compares all 64 bits of an argument.
func isNot(arg uint, value uint64) [][]seccomp.ScmpCondition {
	return [][]seccomp.ScmpCondition{{{Argument: arg, Op: seccomp.CompareNotEqual, Operand1: value}}}
}

// both holds when an alternative of each does.
func both(first, second [][]seccomp.ScmpCondition) (when [][]seccomp.ScmpCondition) {
	for _, a := range first {
		for _, b := range second {
			when = append(when, slices.Concat(a, b))
		}
	}
	return when
}

// truncatesUnwritable holds for an open that truncates without asking to write.
func truncatesUnwritable(arg uint) [][]seccomp.ScmpCondition {
	const mask = unix.O_ACCMODE | unix.O_TRUNC
	return [][]seccomp.ScmpCondition{{masked(arg, mask, unix.O_TRUNC)}, {masked(arg, mask, mask)}}
}

// opensFile holds for an open that may give access to a file's content.
func opensFile(arg uint) [][]seccomp.ScmpCondition {
	return [][]seccomp.ScmpCondition{{masked(arg, unix.O_PATH, 0)}}
}

const (
	metadata = "chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat utime utimes futimesat utimensat " +
		"setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr"
	entries = "creat openat2 truncate mkdir mkdirat mknod mknodat unlink unlinkat rmdir " +
		"rename renameat renameat2 link linkat symlink symlinkat"

	// The ioctls that change a file through a read-only descriptor, and that
	// x/sys does not name.
	fsSetXattr   = 0x401c5820
	fsSetVersion = 0x40087602
)

var (
	namespaces = []uint64{
		unix.CLONE_NEWNS, unix.CLONE_NEWCGROUP, unix.CLONE_NEWUTS, unix.CLONE_NEWIPC,
		unix.CLONE_NEWUSER, unix.CLONE_NEWPID, unix.CLONE_NEWNET,
	}
	writeFlags = []uint64{unix.O_WRONLY, unix.O_RDWR, unix.O_CREAT, unix.O_TRUNC}

	always = []rule{
		{action: errno(unix.EPERM), calls: "mount umount2 pivot_root chroot open_tree move_mount fsopen fsconfig fsmount fspick " +
			"mount_setattr setns init_module finit_module delete_module kexec_load kexec_file_load reboot swapon swapoff bpf " +
			"settimeofday clock_settime sethostname setdomainname open_by_handle_at add_key request_key keyctl"},
		{errno(unix.EPERM), "clone unshare", anyBit(0, namespaces...)},
		{errno(unix.EPERM), "ioctl", oneOf(1, unix.TIOCSTI, unix.TIOCLINUX)},
		// A lease on a file that is only read would hold up its writers outside.
		{errno(unix.EACCES), "fcntl", oneOf(1, unix.F_SETLEASE)},
		// A filter cannot see what these do. Programs fall back on ENOSYS.
		{action: errno(unix.ENOSYS), calls: "io_uring_setup io_uring_enter io_uring_register clone3"},
		{errno(filter.ProbeAnswer), "prctl", oneOf(0, filter.ProbeOption)},
		// This limit holds a job's mark. The kernel enforces none, so setting it may as well succeed.
		{errno(0), "setrlimit", oneOf(0, unix.RLIMIT_LOCKS)},
		{errno(0), "prlimit64", both(oneOf(1, unix.RLIMIT_LOCKS), isNot(2, 0))},
		// This one holds the loans of a process in another sandbox, which Landlock leaves within reach.
		{errno(unix.EPERM), "prlimit64", both(isNot(0, 0), both(oneOf(1, unix.RLIMIT_RSS), isNot(2, 0)))},
	}
	noAttributes = rule{errno(unix.EOPNOTSUPP), "ioctl", oneOf(1,
		unix.FS_IOC_SETFLAGS, fsSetXattr, fsSetVersion, unix.FS_IOC_ENABLE_VERITY, unix.FS_IOC_SET_ENCRYPTION_POLICY)}
	supervised = slices.Concat(always, []rule{
		noAttributes,
		{action: seccomp.ActNotify, calls: metadata + " " + entries + " execve execveat connect umask bind listen"},
		{seccomp.ActNotify, "open", anyBit(1, writeFlags...)},
		{seccomp.ActNotify, "openat", anyBit(2, writeFlags...)},
	})
	notUnixOrNetlink = func() [][]seccomp.ScmpCondition {
		when := [][]seccomp.ScmpCondition{{{Op: seccomp.CompareGreater, Operand1: unix.AF_NETLINK}}}
		for family := uint64(unix.AF_UNIX + 1); family < unix.AF_NETLINK; family++ {
			when = append(when, []seccomp.ScmpCondition{{Op: seccomp.CompareEqual, Operand1: family}})
		}
		return when
	}()
	notTCP = func() (when [][]seccomp.ScmpCondition) {
		otherProtocol := []seccomp.ScmpCondition{{Argument: 2, Op: seccomp.CompareGreater, Operand1: unix.IPPROTO_TCP}}
		for _, family := range notUnixOrNetlink {
			if number := family[0].Operand1; number == unix.AF_INET || number == unix.AF_INET6 {
				// SOCK_STREAM is 1, and the type has four bits. The kernel has no stream with a lower protocol.
				when = append(when, both([][]seccomp.ScmpCondition{family}, append(anyBit(1, 2, 4, 8), otherProtocol))...)
			} else {
				when = append(when, family)
			}
		}
		return when
	}()
)

// A definition is one filter.
type definition struct {
	name, doc string
	role      role
	rules     []rule
}

type role int

const (
	whole    role = iota
	addition      // installed beside a whole one
	// A prefix is joined to the front of a whole one, to which it leaves the calls
	// that it does not name. Only so can it trap: a listener belongs to one filter.
	prefix
)

// A target is an architecture, with its own number for ioctl.
type target struct {
	name         string
	arch         seccomp.ScmpArch
	audit, ioctl uint32
}

var filters = []definition{
	{"Plain", "is the filter of the landlock level.", whole, always},
	{"ReadOnly", "is Plain without the calls that change metadata.", whole, slices.Concat(always, []rule{
		noAttributes, {action: errno(unix.EPERM), calls: metadata},
	})},
	{"Supervised", "traps what the supervisor judges.", whole, supervised},
	{"Sockets", "is a prefix that traps the making of sockets.", prefix, []rule{
		{seccomp.ActNotify, "socket", notUnixOrNetlink},
	}},
	{"OtherSockets", "is Sockets without those for TCP.", prefix, []rule{
		{seccomp.ActNotify, "socket", notTCP},
	}},
	{"Datagrams", "is a prefix that traps each send that may name an address.", prefix, []rule{
		{seccomp.ActNotify, "sendto", isNot(4, 0)},
		{action: seccomp.ActNotify, calls: "sendmsg sendmmsg"},
		// Joining a group is announced on any device, whichever the socket is bound to.
		{errno(unix.ENODEV), "setsockopt", slices.Concat(
			both(oneOf(1, unix.IPPROTO_IP), oneOf(2, unix.IP_ADD_MEMBERSHIP, unix.IP_ADD_SOURCE_MEMBERSHIP, unix.MCAST_JOIN_GROUP, unix.MCAST_JOIN_SOURCE_GROUP)),
			both(oneOf(1, unix.IPPROTO_IPV6), oneOf(2, unix.IPV6_JOIN_GROUP, unix.IPV6_JOIN_ANYCAST, unix.MCAST_JOIN_GROUP, unix.MCAST_JOIN_SOURCE_GROUP)),
		)},
	}},
	{"Held", "is a prefix that traps signals, and refuses to connect by sending.", prefix, []rule{
		{action: seccomp.ActNotify, calls: "kill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal"},
		// Go's runtime preempts with SIGURG, which a process ignores unless it asks for it.
		{seccomp.ActNotify, "tkill", isNot(1, uint64(unix.SIGURG))},
		{seccomp.ActNotify, "tgkill", isNot(2, uint64(unix.SIGURG))},
		{errno(unix.EOPNOTSUPP), "sendto sendmmsg", anyBit(3, unix.MSG_FASTOPEN)},
		{errno(unix.EOPNOTSUPP), "sendmsg", anyBit(2, unix.MSG_FASTOPEN)},
	}},
	{"Reads", "is a prefix that traps the opening of files for reading.", prefix, []rule{
		{seccomp.ActNotify, "open", opensFile(1)},
		{seccomp.ActNotify, "openat", opensFile(2)},
		// A process that cannot be inspected could read nothing. ssh-agent and gpg-agent ask for that.
		{errno(0), "prctl", both(oneOf(0, unix.PR_SET_DUMPABLE), oneOf(1, 0))},
	}},
	{"Lends", "is a prefix that keeps processes from those with a loan.", prefix, []rule{
		{seccomp.ActNotify, "ptrace", oneOf(0, unix.PTRACE_ATTACH, unix.PTRACE_SEIZE)},
		{action: seccomp.ActNotify, calls: "process_vm_readv process_vm_writev perf_event_open"},
		{action: errno(unix.EPERM), calls: "pidfd_getfd"},
		// This limit holds a process's label.
		{errno(0), "setrlimit", oneOf(0, unix.RLIMIT_RSS)},
		{errno(0), "prlimit64", both(oneOf(1, unix.RLIMIT_RSS), isNot(2, 0))},
	}},
	{"NoNetwork", "is added to allow only Unix and netlink sockets.", addition, []rule{
		{errno(unix.EACCES), "socket", notUnixOrNetlink},
	}},
	{"NoOpenTruncate", "is added where Landlock does not see truncation.", addition, []rule{
		{errno(unix.EACCES), "open", truncatesUnwritable(1)},
		{errno(unix.EACCES), "openat", truncatesUnwritable(2)},
		{action: errno(unix.ENOSYS), calls: "openat2"},
	}},
	{"NoTruncate", "is added too if no supervisor performs truncate.", addition, []rule{
		{action: errno(unix.EACCES), calls: "truncate"},
	}},
}

func main() {
	for _, target := range []target{{"amd64", seccomp.ArchAMD64, unix.AUDIT_ARCH_X86_64, 16}, {"arm64", seccomp.ArchARM64, unix.AUDIT_ARCH_AARCH64, 29}} {
		var out bytes.Buffer
		out.WriteString("// Code generated by go generate. DO NOT EDIT.\n\npackage filter\n")
		for _, f := range filters {
			program, err := compile(f, target)
			if err != nil {
				log.Fatalf("%s for %s: %v", f.name, target.name, err)
			}
			fmt.Fprintf(&out, "\n// %s %s\nconst %[1]s Program = \"\"", f.name, f.doc)
			for line := range slices.Chunk(program, 32) {
				fmt.Fprintf(&out, " +\n\"\\x%s\"", strings.ReplaceAll(fmt.Sprintf("% x", line), " ", `\x`))
			}
			out.WriteString("\n")
		}
		source, err := format.Source(out.Bytes())
		if err == nil {
			err = os.WriteFile("programs_linux_"+target.name+".go", source, 0o644)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

func compile(d definition, t target) ([]byte, error) {
	f, err := newFilter(t.arch)
	if err != nil {
		return nil, err
	}
	defer f.Release()
	onFchmodat2 := uint32(unix.SECCOMP_RET_ALLOW)
	for _, r := range d.rules {
		for name := range strings.FieldsSeq(r.calls) {
			if name != "fchmodat2" {
				err = add(f, name, r)
			} else if r.action == seccomp.ActNotify {
				onFchmodat2 = unix.SECCOMP_RET_USER_NOTIF
			} else {
				onFchmodat2 = unix.SECCOMP_RET_ERRNO | uint32(r.action.GetReturnCode())
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	if d.role == prefix {
		return exportPrefix(f)
	}
	head, err := binary.Append(nil, binary.LittleEndian, prologue(t, d, onFchmodat2))
	if err != nil {
		return nil, err
	}
	body, err := export(f)
	return append(head, body...), err
}

// exportPrefix returns code that goes on behind its end where f would allow.
func exportPrefix(f *seccomp.ScmpFilter) ([]byte, error) {
	if err := f.SetBadArchAction(seccomp.ActAllow); err != nil {
		return nil, err
	}
	body, err := export(f)
	if err != nil {
		return nil, err
	}
	code := make([]unix.SockFilter, len(body)/unix.SizeofSockFilter)
	if _, err := binary.Decode(body, binary.LittleEndian, code); err != nil {
		return nil, err
	}
	for i, instruction := range code {
		if instruction.Code == ret && instruction.K == unix.SECCOMP_RET_ALLOW {
			code[i] = unix.SockFilter{Code: jump, K: uint32(len(code) - i - 1)}
		}
	}
	return binary.Append(nil, binary.LittleEndian, code)
}

func newFilter(arch seccomp.ScmpArch) (*seccomp.ScmpFilter, error) {
	f, err := seccomp.NewFilter(seccomp.ActAllow)
	if err != nil {
		return nil, err
	}
	if err := f.RemoveArch(seccomp.ArchNative); err != nil {
		return nil, err
	}
	if err := f.AddArch(arch); err != nil {
		return nil, err
	}
	// As a binary tree the filter loads faster: the kernel runs it once for
	// every call number to fill its cache.
	return f, f.SetOptimize(2)
}

func add(f *seccomp.ScmpFilter, name string, r rule) error {
	call, err := seccomp.GetSyscallFromName(name)
	if err != nil {
		return err
	}
	if r.when == nil {
		return f.AddRule(call, r.action)
	}
	for _, conditions := range r.when {
		if err := f.AddRuleConditional(call, r.action, conditions); err != nil {
			return err
		}
	}
	return nil
}

func export(f *seccomp.ScmpFilter) ([]byte, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if err := f.ExportBPF(w); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}
