"""faithful.py FOLDER SEED COUNT: makes random file calls in a new folder, and prints their results and the tree."""
import ctypes, errno, fcntl, os, random, stat, struct, sys

top, rng, count = sys.argv[1], random.Random(int(sys.argv[2])), int(sys.argv[3])
assert os.getuid() != 0, "random calls are not for root"
libc = ctypes.CDLL(None, use_errno=True)
os.mkdir(top)
os.chdir(top)
NAMES = ["a", "b", "c", "d", "e\n\udcff"]
folders, files = [os.open(".", os.O_RDONLY)], []


def relative():
    parts = [rng.choice(NAMES * 6 + [".", "..", ""]) for _ in range(rng.choice([1, 1, 1, 1, 2, 2, 3]))]
    return ("/".join(parts) + rng.choice([""] * 14 + ["/", "/."])).lstrip("/")


def inside(path):
    return (os.path.realpath(path) + "/").startswith(top + "/")


def place(with_fd=True, follows=False):
    """Returns a dir_fd and a path that lead nowhere outside the folder."""
    for _ in range(100000):
        fd, path, form = rng.choice(folders), relative(), rng.randrange(10)
        if form < 3 and with_fd:
            base = f"/proc/self/fd/{fd}/"
        else:
            fd, base, prefix = None, "", ["", "", "", top + "/", "/proc/self/cwd/", f"/dev/fd/{fd}/"][form % 6]
            path = prefix + path
        if form == 9 and files and follows:
            return None, f"/proc/self/fd/{rng.choice(files)}"
        whole = os.path.join(base, path)
        if inside(whole) and inside(os.path.dirname(whole.rstrip("/"))):
            return fd, path
    raise SystemExit("no path stays inside the folder")


def mode():
    return rng.choice([0o777, 0o777, 0o755, 0o700, 0o666, 0o644, 0o2775, 0o1777, 0o500, 0o4755])


def raw(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")
    return result


def at(fd, path):
    return -100 if fd is None else fd, os.fsencode(path)


def flags():
    chosen = rng.choice([os.O_WRONLY, os.O_WRONLY, os.O_RDWR, os.O_RDONLY]) | os.O_NONBLOCK
    for flag, chance in [(os.O_CREAT, .7), (os.O_EXCL, .2), (os.O_APPEND, .2), (os.O_NOFOLLOW, .2), (os.O_CLOEXEC, .5), (os.O_TMPFILE, .05)]:
        chosen |= flag if rng.random() < chance else 0
    return chosen | (os.O_TRUNC if chosen & 3 and rng.random() < .3 else 0)


def opened(fd):
    state = fcntl.fcntl(fd, fcntl.F_GETFL) & (3 | os.O_APPEND | os.O_NONBLOCK), fcntl.fcntl(fd, fcntl.F_GETFD), fd
    info = os.fstat(fd)
    if not stat.S_ISREG(info.st_mode):
        os.close(fd)
        return state
    files.append(fd)
    if len(files) > 4:
        os.close(files.pop(0))
    return state, oct(info.st_mode), state[0] & 3 and os.write(fd, b"x" * rng.randrange(9))


def call_open():
    return opened(raw(libc.openat(*at(*place(follows=True)), flags(), mode())))


def call_mkdir():
    fd, path = place()
    os.mkdir(path, mode(), dir_fd=fd)


def call_mkfifo():
    fd, path = place()
    os.mkfifo(path, mode(), dir_fd=fd)


def call_symlink():
    fd, path = place()
    os.symlink(rng.choice(["", "", top + "/"]) + relative().replace("..", "a"), path, dir_fd=fd)


def call_unlink():
    fd, path = place()
    rng.choice([os.unlink, os.unlink, os.rmdir])(path, dir_fd=fd)


def call_rename():
    raw(libc.renameat2(*at(*place()), *at(*place()), rng.choice([0, 0, 0, 1, 2, 3])))


def call_link():
    follow = rng.choice([0, 0x400])
    raw(libc.linkat(*at(*place(follows=follow)), *at(*place()), follow))


def call_truncate():
    os.truncate(place(False, True)[1], rng.randrange(20))


def target():
    return (None, rng.choice(files + folders[1:])) if files and rng.random() < .3 else place()


def call_chmod():
    fd, path = target()
    os.chmod(path, mode(), dir_fd=fd)


def call_chown():
    fd, path = target()
    os.chown(path, rng.choice([-1, os.getuid(), 4242]), rng.choice([-1, os.getgid()]), dir_fd=fd,
             follow_symlinks=isinstance(path, int) or rng.random() < .5)


def call_utime():
    fd, path = target()
    follow = isinstance(path, int) or rng.random() < .5
    os.utime(path, ns=(rng.randrange(10**18), rng.randrange(10**18)), dir_fd=fd, follow_symlinks=follow)
    return os.stat(path, dir_fd=fd, follow_symlinks=follow).st_mtime_ns


def call_xattr():
    path, follow = place(False)[1], rng.random() < .5
    if rng.random() < .3:
        os.removexattr(path, "user.a", follow_symlinks=follow)
    else:
        os.setxattr(path, "user.a", b"v" * rng.randrange(4), rng.randrange(3), follow_symlinks=follow)


def call_default_acl():
    entries = [(1, 7), (4, rng.randrange(8)), (32, rng.randrange(8))]
    os.setxattr(place(False)[1], "system.posix_acl_default", struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *e, -1) for e in entries))


def call_umask():
    os.umask(rng.choice([0, 0o22, 0o27, 0o77]))


def call_enter():
    fd, path = place()
    folders.append(os.open(path, os.O_RDONLY | os.O_DIRECTORY, dir_fd=fd))
    os.fchdir(rng.choice(folders))


calls = [f for name, f in list(globals().items()) if name.startswith("call_")] + [call_open, call_open, call_mkdir, call_mkdir, call_unlink]
for step in range(count):
    call = rng.choice(calls)
    for fd in folders if step % 4 == 0 else []:
        os.chmod(fd, stat.S_IMODE(os.fstat(fd).st_mode) | 0o700)
    try:
        print(step, call.__name__, call())
    except OSError as error:
        print(step, call.__name__, errno.errorcode[error.errno])


def show(path):
    info = os.lstat(path)
    kind = stat.S_IFMT(info.st_mode)
    detail = os.readlink(path).replace(top, "") if kind == stat.S_IFLNK else info.st_size if kind == stat.S_IFREG else ""
    print(ascii(path[len(top):]), oct(info.st_mode), info.st_nlink, info.st_uid, info.st_gid, ascii(detail), sorted(os.listxattr(path, follow_symlinks=False)))
    if kind == stat.S_IFDIR:
        os.chmod(path, 0o700)
        for name in sorted(os.listdir(path)):
            show(path + "/" + name)


show(top)
