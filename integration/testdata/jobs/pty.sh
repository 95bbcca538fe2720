# needs: python3
python3 - <<'END'
import os, pty, signal, termios

signal.alarm(600)
pid, master = pty.fork()
if pid == 0:
    termios.tcsetattr(0, termios.TCSANOW, termios.tcgetattr(0))
    with open("/dev/tty", "w") as terminal:
        terminal.write("done")
    input()
    os._exit(0)
print(os.read(master, 4).decode())
os.write(master, b"\n")
while b"\n" not in os.read(master, 4):
    pass
assert os.waitpid(pid, 0)[1] == 0
END
