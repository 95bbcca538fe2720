package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// hogWorld has the program hog, which stops at a ceiling of its own.
func hogWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	w := newWorld(t)
	w.Need("python3")
	program, err := os.ReadFile("testdata/programs/hog.py")
	w.must(err)
	w.Write(w.Outside+"/bin/hog", string(program))
	w.Setenv("PATH", w.Outside+"/bin:"+w.Getenv("PATH"))
	return w
}

func (w *world) setLimits(text string) {
	w.Write(w.Home+"/.config/guardrun/config.toml", "[limits]\n"+text+"\n")
}

func (w *world) awaitNoJobs() {
	w.tb.Helper()
	w.Await("the end of all jobs", func() bool { return w.Guardrun("jobs").OK().Stdout == "" })
}

func (w *world) recordsEnd(reason string) {
	w.tb.Helper()
	if trail := w.Guardrun("audit", "--json").OK().Stdout; !strings.Contains(trail, `"act":"end"`) || !strings.Contains(trail, reason) {
		w.tb.Errorf("the audit trail lacks an end for %q:\n%s", reason, trail)
	}
}

// inCgroup runs a script in a new cgroup below that of the tests. files are the names of
// the limit in the two versions of cgroups.
func (w *world) inCgroup(controller string, files [2]string, limit int, script string) result {
	w.tb.Helper()
	own, _ := os.ReadFile("/proc/self/cgroup")
	parent, file := "", ""
	for line := range strings.Lines(string(own)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if fields[1] == controller {
			parent, file = filepath.Join("/sys/fs/cgroup", controller, fields[2]), files[0]
		} else if fields[1] == "" && parent == "" {
			parent, file = filepath.Join("/sys/fs/cgroup", fields[2]), files[1]
		}
	}
	dir, err := os.MkdirTemp(parent, "guardrun-test")
	if err != nil {
		unavailable(w.tb, "a cgroup of the test's own")
	}
	defer w.Await("the cgroup to be empty", func() bool { return os.Remove(dir) == nil })
	if os.WriteFile(filepath.Join(dir, file), fmt.Append(nil, limit), 0) != nil {
		unavailable(w.tb, "the cgroup controller "+controller)
	}
	w.must(os.Chmod(dir, 0o755))
	w.Own(dir + "/cgroup.procs")
	return w.Bare("CGROUP=" + dir + "; echo $$ > $CGROUP/cgroup.procs || exit\n" + script)
}

func (w *world) withMemory(mebibytes int, script string) result {
	w.tb.Helper()
	return w.inCgroup("memory", [2]string{"memory.limit_in_bytes", "memory.max"}, mebibytes<<20, script)
}

// withDisk runs a script with $OUTSIDE/disk on a tmpfs of 32 MiB that commands may write.
func (w *world) withDisk(script string) result {
	w.tb.Helper()
	w.needMounts()
	w.Mkdir(w.Outside + "/disk")
	return w.Exec("unshare", "-rm", "bash", "-c", `export GUARDRUN_WRITE="$OUTSIDE/disk"; mount -t tmpfs -o size=32m none "$GUARDRUN_WRITE" || exit
		`+script)
}

func TestRunawayIsFirstForTheOOMKiller(t *testing.T) {
	w := hogWorld(t)
	own := w.Bare("cat /proc/self/oom_score_adj").OK().Stdout
	for _, level := range []string{"auto", "landlock", "supervised"} {
		w.Guarded("cat /proc/self/oom_score_adj", "--level", level).OK().Prints("1000\n")
		w.Guarded("(echo 0 > /proc/self/oom_score_adj) 2>/dev/null; sh -c 'cat /proc/$$/oom_score_adj'", "--level", level).OK().Prints("1000\n")
	}
	w.Guarded(until(`[ "$(cat /proc/$PPID/oom_score_adj)" = `+strings.TrimSpace(own)+" ]")+"\ncat /proc/$PPID/oom_score_adj", "--level", "supervised").OK().Prints(own)
}

func TestRunawayTimeout(t *testing.T) {
	for _, level := range []string{"supervised", "landlock"} {
		t.Run(level, func(t *testing.T) {
			w := hogWorld(t)
			w.Guarded(`(setsid sleep 25 &); trap '' TERM; sleep 25; echo survived`, "--level", level, "--timeout", "1s").
				Exits(124).Prints("").Says("ended the command: it ran for longer than the timeout of 1s")
			w.Guardrun("jobs").OK().Prints("")
			w.recordsEnd("timeout")

			w.Guarded("echo in time; exit 3", "--level", level, "--timeout", "10m").Exits(3).Prints("in time\n").Silent()
			w.Guarded(`python3 -c 'open("'"$OUTSIDE"'/new", "w")'`, "--level", level, "--timeout", "10m").Fails()
			w.Guardrun("--mode", "bypass", "--level", level, "--timeout", "10m", "--", "./README").Exits(126)
			w.Guarded(`cat /proc/$PPID/task/*/environ`, "--level", level, "--timeout", "10m").Fails().Prints("")
			w.Guarded(`guardrun --timeout 200ms -c 'sleep 25'; echo $?`, "--level", level).OK().Prints("124\n")
		})
	}
	t.Run("read-only path", func(t *testing.T) {
		w := hogWorld(t)
		w.setLimits(`timeout = "300ms"`)
		w.Guardrun("--trust", "-c", "sleep 25").Exits(124).Says("timeout of 300ms")
		w.recordsEnd(`"level":"landlock"`)
		w.Guardrun("--timeout", "0", "-c", "sleep 0.5").OK()
		w.Guardrun("--timeout", "10", "-c", "true").Exits(125).Says("--timeout", "is not a time with a unit")
		// That job becomes guardrun's child, and is no part of the command.
		w.Bare(`(sleep 3; echo > spared) & exec guardrun -c 'sleep 25'`).Exits(124)
		w.Await("the caller's own child", func() bool { return w.Exists("spared") })
	})
}

func TestRunawayLimits(t *testing.T) {
	for _, level := range []string{"supervised", "landlock"} {
		t.Run("memory "+level, func(t *testing.T) {
			w := hogWorld(t)
			w.setLimits(`memory = "60MiB"`)
			w.Guarded("hog memory 120; echo next", "--level", level).Exits(137).Prints("").Says("ended python3 (pid ", "the limit is 60MiB")
			w.recordsEnd("the limit is 60MiB")
			w.Guarded("hog shared 25", "--level", level).OK().Prints("survived\n")
		})
		t.Run("processes "+level, func(t *testing.T) {
			w := hogWorld(t)
			w.setLimits("processes = 20")
			w.Guarded("hog processes 40", "--level", level).Exits(137).Prints("").Says("ended python3", "the limit is 20")
			w.Guardrun("jobs").OK().Prints("")
		})
	}
	t.Run("background", func(t *testing.T) {
		w := hogWorld(t)
		w.setLimits(`memory = "60MiB"`)
		w.Guarded("setsid hog memory 120 > out 2>&1 &").OK()
		w.awaitNoJobs()
		if w.recordsEnd("the limit is 60MiB"); w.Read("out") != "" {
			t.Errorf("the job printed %q", w.Read("out"))
		}
	})
}

// Both reserve terabytes of addresses, which a limit on the address space would refuse.
func TestRunawayLimitsSpareWebAssemblyAndASan(t *testing.T) {
	w := hogWorld(t)
	w.Need("node", "gcc")
	w.Write("main.c", "#include <stdio.h>\nint main(void) { puts(\"asan\"); }\n")
	w.Bare("gcc -fsanitize=address -o asan main.c").OK()
	w.setLimits("memory = \"300MiB\"\nprocesses = 50")
	w.Guarded(`ASAN_OPTIONS=detect_leaks=0 ./asan && node -e '
		const memory = new WebAssembly.Memory({initial: 16}); setTimeout(() => console.log(memory.grow(1)), 600)'`).OK().Prints("asan\n16\n")
}

func TestRunawayMemory(t *testing.T) {
	t.Run("growing", func(t *testing.T) {
		w := hogWorld(t)
		w.withMemory(200, `guardrun --mode bypass -c 'hog memory 230'`).Exits(137).Says("ended python3 (pid ", "about to exhaust its cgroup's memory")
		w.recordsEnd("about to exhaust")
	})
	// The command is the larger of the two, but has stopped growing.
	t.Run("another grows", func(t *testing.T) {
		hogWorld(t).withMemory(200, `guardrun --mode bypass -c 'hog hold 100 "$TMPDIR/held"' &
			`+until(`[ -e "$TMPDIR/held" ]`)+`
			hog fill 195 "$CGROUP" >/dev/null; rm "$TMPDIR/held"; wait $!`).OK().Prints("survived\n")
	})
	t.Run("with room", func(t *testing.T) {
		hogWorld(t).withMemory(200, `guardrun --mode bypass -c 'hog memory 120'`).OK().Prints("survived\n")
	})
}

func TestRunawayProcesses(t *testing.T) {
	t.Run("cgroup", func(t *testing.T) {
		w := hogWorld(t)
		w.inCgroup("pids", [2]string{"pids.max", "pids.max"}, 160, `guardrun --mode bypass -c 'hog processes 170'`).
			Exits(137).Prints("").Says("ended python3", "about to exhaust its cgroup's processes")
	})
	t.Run("at once", func(t *testing.T) {
		hogWorld(t).inCgroup("pids", [2]string{"pids.max", "pids.max"}, 100, `guardrun --mode bypass -c 'hog burst 120'`).
			Exits(137).Prints("").Says("about to exhaust its cgroup's processes")
	})
	t.Run("ulimit", func(t *testing.T) {
		w := hogWorld(t)
		w.needMounts()
		// In namespaces of its own, the user has no other processes.
		w.Exec("unshare", "-cpf", "--mount-proc", "bash", "-c", `ulimit -u 160; guardrun --mode bypass -c 'hog processes 170'; echo $?`).
			Prints("137\n").Says("about to exhaust the user's processes")
	})
}

func TestRunawayDisk(t *testing.T) {
	t.Run("log", func(t *testing.T) {
		w := hogWorld(t)
		w.withDisk(`guardrun --mode bypass -c 'hog log 40 "$OUTSIDE/disk/log"'`).Exits(137).Says("about to fill the disk", "writing "+w.Outside+"/disk/log")
		w.recordsEnd("about to fill")
	})
	t.Run("files", func(t *testing.T) {
		hogWorld(t).withDisk(`guardrun --mode bypass -c 'hog files 40 "$OUTSIDE/disk/"'`).Exits(137).Says("about to fill the disk")
	})
	t.Run("with room", func(t *testing.T) {
		hogWorld(t).withDisk(`guardrun --mode bypass -c 'hog log 26 "$OUTSIDE/disk/log"'`).OK().Prints("survived\n")
	})
	// The command writes a little to the same file, and as fast as the other to another disk.
	t.Run("another grows", func(t *testing.T) {
		hogWorld(t).withDisk(`(hog log 31 "$OUTSIDE/disk/log"; echo > "$TMPDIR/full") >/dev/null &
			guardrun --mode bypass -c 'hog log 31 "$TMPDIR/log" & exec 3>> "$OUTSIDE/disk/log"
				for _ in {1..300}; do [ -e "$TMPDIR/full" ] && break; echo tick >&3; sleep 0.1; done; wait' && wait`).OK().Prints("survived\n")
	})
}
