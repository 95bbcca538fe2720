package integration

import "testing"

// appendingServer is a server that keeps app.db open. It appends what arrives through a socket
// or a FIFO, and a dot whenever the file tick appears.
const appendingServer = `import os, select, socket, time
tmp = os.environ["TMPDIR"]
db = open("app.db", "ab", 0)
db.write(b"\0")
listener = socket.socket(socket.AF_UNIX)
listener.bind("app.sock")
listener.listen()
os.mkfifo("app.fifo")
fifo = os.open("app.fifo", os.O_RDWR)
open(tmp + "/ready", "w").close()
end = time.time() + 120
while time.time() < end and not os.path.exists(tmp + "/stop"):
    ready, _, _ = select.select([listener, fifo], [], [], 0.01)
    if listener in ready:
        db.write(listener.accept()[0].recv(99))
    if fifo in ready:
        db.write(os.read(fifo, 99))
    if os.path.exists(tmp + "/tick"):
        db.write(b".")
        os.remove(tmp + "/tick")`

func TestAServersWritesBelongOnlyToACommandThatContactsIt(t *testing.T) {
	w := sessionWorld(t, "echo one > f")
	w.Write(w.Outside+"/server.py", appendingServer)
	w.Agent("s", `python3 "$OUTSIDE/server.py" >/dev/null 2>&1 & for _ in {1..6000}; do [ -e "$TMPDIR/ready" ] && break; sleep 0.01; done`)
	tick := func() {
		w.Write(w.Tmp+"/tick", "")
		w.Await("the server's write", func() bool { return !w.Exists(w.Tmp + "/tick") })
	}
	const content = `cat f; tr -d '\0' < app.db`

	w.AgentAround("s", "echo two > f", tick, "true")
	if id := w.AgentAround("s", "ls -l", tick, "true"); id != "" {
		t.Errorf("ls has the entry %s", id)
	}
	w.Guardrun("undo").OK().Omits("app.db")
	w.Bare(content).Prints("one\n..")

	for _, send := range []string{
		"printf row > app.fifo",
		`python3 -c 'import socket; s = socket.socket(socket.AF_UNIX); s.connect("app.sock"); s.send(b"row")'`,
	} {
		w.Agent("s", send+"; for _ in {1..6000}; do grep -qa row app.db && break; sleep 0.01; done")
		w.Guardrun("undo").OK()
		w.Bare(content).Prints("one\n..")
	}
	w.Write(w.Tmp+"/stop", "")
	w.awaitJobs()
}

// The supervisor cannot take a lease on a file that it may not read, as it cannot on
// another user's.
func TestAJobHoldsAFileWithoutALease(t *testing.T) {
	w := sessionWorld(t, "echo before > app.db; chmod 200 app.db")
	w.Agent("s", "exec 3>> app.db; sleep 0.1; ("+pause("open")+"; echo later >&3) >/dev/null 2>&1 &")
	w.resume("open")
	w.awaitJobs()
	w.Guardrun("undo", "--session", "s").OK()
	w.Bare("chmod 600 app.db; cat app.db").Prints("before\n")
}
