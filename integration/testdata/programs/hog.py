#!/usr/bin/env python3
"""hog KIND AMOUNT [PATH] takes so much, step by step, holds it for a while and ends by itself."""
import os, signal, sys, time

kind, amount = sys.argv[1], min(int(sys.argv[2]), 300)
HOLD, MIB = 3, 1 << 20
signal.alarm(90)


def spawn(seconds):
    if os.fork() == 0:
        time.sleep(seconds)
        os._exit(0)


held = []
if kind == "memory":
    for _ in range(amount * 2):
        held.append(b"x" * (MIB // 2))
        time.sleep(0.02)
elif kind == "hold":  # until its file is removed
    held.append(b"x" * (amount * MIB))
    open(sys.argv[3], "w").close()
    while os.path.exists(sys.argv[3]):
        time.sleep(0.1)
elif kind == "fill":  # until the cgroup has that much in use
    counter = next(filter(os.path.exists, [sys.argv[3] + "/memory.current", sys.argv[3] + "/memory.usage_in_bytes"]))
    while len(held) < amount * 2 and int(open(counter).read()) < amount * MIB:
        held.append(b"x" * (MIB // 2))
        time.sleep(0.01)
elif kind == "shared":  # eight children share the same pages
    held.append(b"x" * (amount * MIB))
    for _ in range(8):
        spawn(HOLD)
elif kind in ("processes", "burst"):
    for _ in range(amount):
        try:
            spawn(20)
        except BlockingIOError:
            pass
        time.sleep(0.04 if kind == "processes" else 0)
elif kind == "log":
    with open(sys.argv[3], "ab", buffering=0) as log:
        for _ in range(amount * 16):
            log.write(b"x" * (MIB // 16))
            time.sleep(0.01)
elif kind == "files":
    for n in range(amount * 16):
        with open(f"{sys.argv[3]}{n}", "wb") as file:
            file.write(b"x" * (MIB // 16))
        time.sleep(0.01)
time.sleep(HOLD)
print("survived")
