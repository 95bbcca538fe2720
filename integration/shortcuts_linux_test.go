package integration

import (
	"os"
	"testing"
)

func TestSupervisorLeavesAffinityAsItWas(t *testing.T) {
	w := supervisedWorld(t)
	w.Guarded(w.python(`
import threading
def make():
    for i in range(200):
        open('f', 'w').close()
        seen.add(frozenset(os.sched_getaffinity(0)))
def watch():
    while not done: seen.add(frozenset(os.sched_getaffinity(os.getpid())))
every = frozenset(os.sched_getaffinity(0))
for chosen in every, frozenset(sorted(every)[-2:]), frozenset([min(every)]), every:
    os.sched_setaffinity(0, chosen); seen = set(); make()
    assert seen == {chosen}, (chosen, seen)
sys.setswitchinterval(1e-5); done = False
watcher = threading.Thread(target=watch); watcher.start(); make(); done = True; watcher.join()
print(seen == {every} or seen)`)).OK().Prints("True\n")
}

// The supervisor's pins reuse a few descriptor numbers, whose links it keeps open.
func TestSandboxNamesAFolderThatAnOutsiderHasMoved(t *testing.T) {
	w := supervisedWorld(t)
	w.Mkdir("box")
	cmd := w.start(w.python(`
import time
box = os.open('box', os.O_RDONLY)
def make(name): os.close(os.open(name, os.O_CREAT | os.O_WRONLY, dir_fd=box))
for i in range(40): make(str(i))
open('ready', 'w')
while os.path.exists('box'): time.sleep(.001)
try: make('late')
except PermissionError: sys.exit(0)
sys.exit('it was made')`))
	w.Await("the first files", func() bool { return w.Exists("ready") })
	w.must(os.Rename(w.Path("box"), w.Path(".guardrun")))
	if err := cmd.Wait(); err != nil || w.Exists(".guardrun/late") {
		t.Fatalf("a file was made in the protected folder: %v", err)
	}
}
