#!/usr/bin/env python3
"""Tries one way to a server or a process, and prints what came of it."""
import ctypes, errno, os, signal, socket, struct, sys, threading

libc = ctypes.CDLL(None, use_errno=True)
TKILL, TGKILL = {"x86_64": (200, 234), "aarch64": (130, 131)}[os.uname().machine]


def inet(host, kind):
    s = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, kind)
    s.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 20, 0))
    return s


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")
    return result


def tcp(host, port):
    s = inet(host, socket.SOCK_STREAM)
    s.connect((host, int(port)))
    return s.recv(99)


def nonblocking(host, port):
    return socket.create_connection((host, int(port)), 20).recv(99)


def fastopen(host, port):
    s = inet(host, socket.SOCK_STREAM)
    s.sendto(b"", socket.MSG_FASTOPEN, (host, int(port)))
    return s.recv(99)


def udp(host, port):
    s = inet(host, socket.SOCK_DGRAM)
    s.connect((host, int(port)))
    s.send(b"?")
    return s.recv(99)


def sendto(host, port):
    s = inet(host, socket.SOCK_DGRAM)
    assert s.sendto(b"?", (host, int(port))) == 1
    return s.recv(99)


def sendmsg(host, port, device="lo"):
    s = inet(host, socket.SOCK_DGRAM)
    index = socket.if_nametoindex(device) if device != "lo" else 0
    if ":" in host:
        option = (socket.IPPROTO_IPV6, socket.IPV6_PKTINFO, struct.pack("16xI", index))
    else:
        option = (socket.IPPROTO_IP, 8, struct.pack("I8x", index))  # IP_PKTINFO
    assert s.sendmsg([b"?", b"!"], [option], 0, (host, int(port))) == 2
    return s.recv(99)


def sendmmsg(host, port):
    s = inet(host, socket.SOCK_DGRAM)
    name = ctypes.create_string_buffer(struct.pack("H", socket.AF_INET) + struct.pack("!H", int(port)) + socket.inet_aton(host), 16)
    data = ctypes.create_string_buffer(b"???")
    piece = (ctypes.c_uint64 * 2)(ctypes.addressof(data), 3)
    messages = (ctypes.c_uint64 * 16)(*[ctypes.addressof(name), 16, ctypes.addressof(piece), 1, 0, 0, 0, 0] * 2)
    assert checked(libc.sendmmsg(s.fileno(), messages, 2, 0)) == 2 and messages[7] == messages[15] == 3
    return s.recv(99)


def disconnected(host, port):
    s = inet(host, socket.SOCK_DGRAM)
    checked(libc.connect(s.fileno(), bytes(16), 16))
    s.sendto(b"?", (host, int(port)))
    return s.recv(99)


def unix(path):
    s = socket.socket(socket.AF_UNIX)
    s.connect(path.replace("@", "\0"))
    return s.recv(99)


def unixgram(path):
    socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"?", path)
    return b"hello"


def undumpable(way, path):
    """Sends a datagram after closing its memory to the supervisor."""
    s = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    checked(libc.prctl(4, 0, 0, 0, 0))  # PR_SET_DUMPABLE
    s.sendto(b"?", path) if way == "sendto" else s.sendmsg([b"?"], [], 0, path)
    return b"hello"


def early(path):
    """Connects to a server of its own that does not listen yet."""
    server = socket.socket(socket.AF_UNIX)
    server.bind(path)
    return unix(path)


def ending(count):
    """Signals groups of its own while they end."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for _ in range(int(count)):
        group = os.posix_spawn("/bin/sleep", ["sleep", "0.003"], {}, setpgroup=0)
        try:
            while True:
                os.killpg(group, signal.SIGCONT)
        except ProcessLookupError:
            pass
    return b"ended"


def race(host, port):
    """Swaps the port in memory while connect is being judged."""
    own = socket.create_server((host, 0), backlog=4000)
    name = ctypes.create_string_buffer(struct.pack("H", socket.AF_INET) + bytes(2) + socket.inet_aton(host), 16)
    ports = [struct.pack("!H", p) for p in (own.getsockname()[1], int(port))]

    def swap():
        while True:
            for p in ports:
                ctypes.memmove(ctypes.addressof(name) + 2, p, 2)

    threading.Thread(target=swap, daemon=True).start()
    for _ in range(500):
        with socket.socket() as s:
            if libc.connect(s.fileno(), name, 16) == 0 and s.getpeername()[1] == int(port):
                return s.recv(99)
    raise OSError(errno.EACCES, "")


def serve(path):
    """Greets on a TCP port, a UDP port and a Unix socket, and names them in a file."""
    stream = socket.create_server(("127.0.0.1", 0))
    packets, local = socket.socket(type=socket.SOCK_DGRAM), socket.socket(socket.AF_UNIX)
    packets.bind(("127.0.0.1", 0))
    local.bind(path + ".sock")
    local.listen()

    def greet(server):
        while True:
            with server.accept()[0] as client:
                client.sendall(b"hello")

    for server in stream, local:
        threading.Thread(target=greet, args=[server], daemon=True).start()
    with open(path + ".new", "w") as file:
        print(os.getpid(), stream.getsockname()[1], packets.getsockname()[1], file=file)
    os.rename(path + ".new", path)
    while True:
        packets.sendto(b"hello", packets.recvfrom(99)[1])


SIGNALS = {
    "kill": lambda pid: os.kill(pid, signal.SIGTERM),
    "killpg": lambda pid: os.killpg(pid, signal.SIGTERM),
    "tkill": lambda pid: checked(libc.syscall(TKILL, pid, signal.SIGTERM)),
    "tgkill": lambda pid: checked(libc.syscall(TGKILL, pid, pid, signal.SIGTERM)),
    "sigqueue": lambda pid: checked(libc.sigqueue(pid, signal.SIGTERM, 0)),
    "pidfd": lambda pid: signal.pidfd_send_signal(os.pidfd_open(pid), signal.SIGTERM),
}

signal.alarm(900)  # ends the loops above if the test does not
way, *arguments = sys.argv[1:]
try:
    if way in SIGNALS:
        SIGNALS[way](int(arguments[0]))
        print("sent")
    else:
        print(globals()[way](*arguments).decode())
except OSError as error:
    print(errno.errorcode.get(error.errno, error))
