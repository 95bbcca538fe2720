"""race.py KIND VICTIM COUNT: aims file calls at a decoy while a second thread swaps in the victim."""
import ctypes, os, signal, sys, tempfile, threading

signal.alarm(600)  # ends the loops below if the test does not
kind, victim, count = sys.argv[1], sys.argv[2], int(sys.argv[3])
libc = ctypes.CDLL(None)
decoy = os.path.abspath("decoy")
os.makedirs(decoy, exist_ok=True)
name = os.path.basename(victim)
choices = [decoy + "/" + name, victim, os.environ["TMPDIR"] + "/" + name]
path = ctypes.create_string_buffer(4096)
done, rounds = False, 0


def aim(digit):
    if kind == "memory":
        # One byte changes, so the path is always one of the three.
        ctypes.memset(ctypes.addressof(path) + len(link), ord("0") + digit, 1)
    else:
        os.symlink(os.path.dirname(choices[digit]) if kind == "folder" else choices[digit], link + ".new")
        os.rename(link + ".new", link)


def swap():
    global rounds
    while not done:
        for digit in range(len(choices)):
            aim(digit)
        rounds += 1


def attack():
    fd = libc.open(path, os.O_WRONLY | os.O_TRUNC | os.O_CREAT, 0o644)
    if fd >= 0:
        os.close(fd)
    libc.truncate(path, ctypes.c_long(1))
    libc.chmod(path, 0o200)
    if kind != "file":
        libc.unlink(path)
    return fd >= 0


link = os.path.join(tempfile.mkdtemp(), "link")
for digit, choice in enumerate(choices):
    os.symlink(os.path.dirname(choice), link + str(digit))
path.value = {"memory": link + "0/" + name, "folder": link + "/" + name, "file": link}[kind].encode()
aim(0)
assert attack(), "the decoy is out of reach"
sys.setswitchinterval(1e-5)
swapper = threading.Thread(target=swap)
swapper.start()
least = count // 6
while count > 0 or rounds < least:
    attack()
    count -= 1
done = True
swapper.join()
# However the threads were scheduled, one attempt meets the victim.
aim(1)
attack()
