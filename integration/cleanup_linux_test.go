package integration

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// endProcesses kills the processes that have mark in their environment, and their
// descendants. It looks again until none is left, since one may fork meanwhile.
func endProcesses(tb testing.TB, mark string) {
	for range 1000 {
		marked := markedProcesses(mark)
		if len(marked) == 0 {
			return
		}
		for _, process := range marked {
			_, _ = process.Kill(), process.Release()
		}
		time.Sleep(10 * time.Millisecond)
	}
	tb.Errorf("processes with %s outlive the test", mark)
}

// markedProcesses takes a pidfd of each process and then checks it again, so that a
// reused pid cannot lead to a stranger.
func markedProcesses(mark string) (marked []*os.Process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || !hasMark(pid, mark) {
			continue
		}
		marked = appendFamily(marked, pid, func() bool { return hasMark(pid, mark) })
	}
	return marked
}

func appendFamily(family []*os.Process, pid int, belongs func() bool) []*os.Process {
	process, err := os.FindProcess(pid)
	if err != nil || !belongs() {
		return family
	}
	family = append(family, process)
	for _, child := range childrenOf(pid) {
		family = appendFamily(family, child, func() bool { return slices.Contains(childrenOf(pid), child) && belongs() })
	}
	return family
}

func hasMark(pid int, mark string) bool {
	environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return slices.Contains(strings.Split(string(environment), "\x00"), mark)
}

func childrenOf(pid int) (children []int) {
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, thread := range threads {
		list, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/children", pid, thread.Name()))
		for word := range strings.FieldsSeq(string(list)) {
			if child, err := strconv.Atoi(word); err == nil {
				children = append(children, child)
			}
		}
	}
	return children
}

func TestWorldEndsItsProcessesAndNoOthers(t *testing.T) {
	t.Parallel()
	other := newWorld(t)
	other.Bare(`sleep 600 >/dev/null 2>&1 & echo $! > job`).OK()
	var jobs []int
	t.Run("world", func(t *testing.T) {
		w := newWorld(t)
		w.Bare(`exec >/dev/null 2>&1
			setsid sh -c 'trap "" TERM HUP; echo $$ > detached; cd /; exec sleep 600' &
			(env -i /bin/sh -c 'echo $$ > unmarked; exec /bin/sleep 600'; true) &`).OK()
		jobs = []int{w.pid("detached"), w.pid("unmarked")}
	})
	for _, pid := range jobs {
		for deadline := time.Now().Add(10 * time.Second); state(pid) != ""; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("process %d outlives its world", pid)
			}
		}
	}
	if state(other.pid("job")) == "" {
		t.Error("another world's job was killed")
	}
}

// The script runs unprivileged, and with a function in the place of busybox, by which
// it mounts and powers off. It stops at the first call that fails.
func TestGuestInitRefusesToRunOnAHost(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	script, err := os.ReadFile("../.ci/kernels/init")
	w.must(err)
	w.Write("init", "busybox() { echo \"$@\"; return 1; }\n"+string(script))
	w.Setenv("GUARDRUN_GUEST", "1")
	w.Exec("bash", "init").Exits(1).Prints("").Says("process 1")
}
