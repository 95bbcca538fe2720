"""without.py WHAT... -- PROGRAM...: runs a program under a seccomp filter that takes kernel features away."""
import ctypes, errno, os, platform, random, signal, struct, sys

libc = ctypes.CDLL(None, use_errno=True)
seccomp, unshare, read_memory, ioctl, statx, socket = {"x86_64": (317, 272, 310, 16, 332, 41), "aarch64": (277, 97, 270, 29, 291, 198)}[platform.machine()]
REFUSALS = {
    "landlock": (444, errno.ENOSYS),
    "landlock-enabled": (444, errno.EOPNOTSUPP),
    "landlock-restrict": (446, errno.EPERM),
    "seccomp": (seccomp, errno.EPERM),
    "namespaces": (unshare, errno.EPERM),
    "pidfd_getfd": (438, errno.EPERM),
    "process_vm_readv": (read_memory, errno.EPERM),
    "process_vm_writev": (read_memory + 1, errno.EPERM),
    "pidfd_open": (434, errno.ENOSYS),
    "pidfd_send_signal": (424, errno.ENOSYS),
    "openat2": (437, errno.ENOSYS),
    "statx": (statx, errno.EPERM),
}
# A call, one of its arguments, a comparison (0x15 is equal, 0x45 has a bit) and the value.
PARTIAL_REFUSALS = {
    "NOTIF_RECV": (ioctl, 1, 0x15, 0xC0502100, errno.EPERM),
    "NOTIF_ADDFD": (ioctl, 1, 0x15, 0x40182103, errno.EINVAL),
    "NOTIF_SET_FLAGS": (ioctl, 1, 0x15, 0x40082104, errno.EINVAL),
    "WAIT_KILLABLE_RECV": (seccomp, 1, 0x45, 32, errno.EINVAL),
    "PIDFD_THREAD": (434, 1, 0x45, os.O_EXCL, errno.EINVAL),
    "sock_diag": (socket, 2, 0x15, 4, errno.EPROTONOSUPPORT),
}
# A filter cannot see a ruleset's attributes, so a tracer does. These are the field and the bits.
LANDLOCK_FEATURES = {
    "refer": (0, 1 << 13), "truncate": (0, 1 << 14), "ioctl": (0, 1 << 15), "unix": (0, 1 << 16),
    "tcp": (1, 3), "udp": (1, 12), "abstract": (2, 1), "signal": (2, 2),
}


def trace(child, features):
    """Traces a tree, and adds a bit that no kernel knows to each ruleset that has one of the features.

    With "undisturbed-calls", a process that has sent itself SIGWINCH gets more of them: each takes it
    out of a call that the supervisor has made and is about to answer.
    """
    libc.ptrace.argtypes, libc.ptrace.restype = [ctypes.c_long] * 4, ctypes.c_long
    peek, poke, resume, seize, get_call, forks_and_seccomp = 2, 5, 7, 0x4206, 0x420E, 0x8E
    assert libc.ptrace(seize, child, 0, forks_and_seccomp) == 0, os.strerror(ctypes.get_errno())
    os.write(go, b"x")
    call, caller, chance = ctypes.create_string_buffer(88), None, random.Random(1)
    while True:
        pid, status = os.waitpid(-1, 0x40000000)
        if not os.WIFSTOPPED(status):
            if pid == child:
                sys.exit(os.waitstatus_to_exitcode(status))
            continue
        if os.WSTOPSIG(status) == signal.SIGWINCH:
            caller = pid
        elif status >> 16 == 7 and caller and chance.random() < .4:
            os.kill(caller, signal.SIGWINCH)
            os.waitpid(caller, 0x40000000)  # it has left the call
            libc.ptrace(resume, caller, 0, signal.SIGWINCH)
        elif status >> 16 == 7:
            libc.ptrace(get_call, pid, len(call), ctypes.addressof(call))
            attributes, = struct.unpack_from("Q", call, 32)
            for field, bits in features if attributes else []:
                if libc.ptrace(peek, pid, attributes + 8 * field, 0) & bits:
                    libc.ptrace(poke, pid, attributes + 8 * field, 1 << 62)
        libc.ptrace(resume, pid, 0, 0 if status >> 16 else os.WSTOPSIG(status))


split = sys.argv.index("--")
wanted, command = sys.argv[1:split], sys.argv[split + 1:]
code = [(0x20, 0, 0, 0)]
for number, error in [REFUSALS[what] for what in wanted if what in REFUSALS]:
    code += [(0x15, 0, 1, number), (0x06, 0, 0, 0x50000 | error)]
for number, argument, test, value, error in [PARTIAL_REFUSALS[what] for what in wanted if what in PARTIAL_REFUSALS]:
    code += [(0x15, 0, 3, number), (0x20, 0, 0, 16 + 8 * argument), (test, 0, 1, value), (0x06, 0, 0, 0x50000 | error), (0x20, 0, 0, 0)]
if features := [LANDLOCK_FEATURES[what] for what in wanted if what in LANDLOCK_FEATURES]:
    code += [(0x15, 0, 1, 444), (0x06, 0, 0, 0x7FF00000)]
if interrupts := "undisturbed-calls" in wanted:  # at NOTIF_SEND and NOTIF_ADDFD
    code += [(0x15, 0, 4, ioctl), (0x20, 0, 0, 24), (0x15, 1, 0, 0xC0182101), (0x15, 0, 1, 0x40182103), (0x06, 0, 0, 0x7FF00000)]
if features or interrupts:
    wait, go = os.pipe()
    if child := os.fork():
        trace(child, features)
    os.read(wait, 1)
code.append((0x06, 0, 0, 0x7FFF0000))
program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in code))
assert libc.prctl(38, 1, 0, 0, 0) == 0
listener = libc.syscall(seccomp, 1, 8 if "listener" in wanted else 0, struct.pack("HP", len(code), ctypes.addressof(program)))
assert listener >= 0, os.strerror(ctypes.get_errno())
if "listener" in wanted:
    os.set_inheritable(listener, True)
os.execvp(command[0], command)
