"""race.py KIND VICTIM COUNT: aims file calls at a decoy while a second thread swaps in the victim."""
import ctypes, os, sys, tempfile, threading

kind, victim, count = sys.argv[1], sys.argv[2], int(sys.argv[3])
libc = ctypes.CDLL(None)
decoy = os.path.abspath("decoy")
os.makedirs(decoy, exist_ok=True)
name = os.path.basename(victim)
choices = [decoy + "/" + name, victim, os.environ["TMPDIR"] + "/" + name]
path = ctypes.create_string_buffer(4096)
done = False


def swap():
    while not done:
        for digit, choice in enumerate(choices):
            if kind == "memory":
                # One byte changes, so the path is always one of the three.
                ctypes.memset(ctypes.addressof(path) + len(link), ord("0") + digit, 1)
            else:
                os.symlink(os.path.dirname(choice) if kind == "folder" else choice, link + ".new")
                os.rename(link + ".new", link)


link = os.path.join(tempfile.mkdtemp(), "link")
for digit, choice in enumerate(choices):
    os.symlink(os.path.dirname(choice), link + str(digit))
path.value = {"memory": link + "0/" + name, "folder": link + "/" + name, "file": link}[kind].encode()
swapper = threading.Thread(target=swap)
swapper.start()
sys.setswitchinterval(1e-5)
opened = 0
for _ in range(count):
    fd = libc.open(path, os.O_WRONLY | os.O_TRUNC | os.O_CREAT, 0o644)
    if fd >= 0:
        opened += 1
        os.close(fd)
    libc.truncate(path, ctypes.c_long(1))
    libc.chmod(path, 0o200)
    if kind != "file":
        libc.unlink(path)
done = True
swapper.join()
sys.exit(0 if opened else "no call reached a file")
