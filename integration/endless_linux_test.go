package integration

import "testing"

// A file in /proc has the size 0, and pagemap goes on for hundreds of gigabytes.
// ulimit ends a guardrun that reads on.
func TestAnEndlessFileIsNotReadToItsEnd(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const bounded = "ulimit -d 400000; ulimit -t 20; "
	w.Symlink("/proc/self/pagemap", "job.pid")
	w.Bare(bounded + `guardrun check --trust --mode auto -c 'kill $(cat job.pid)'`).Exits(2).Silent()

	w.Symlink("/proc/self/pagemap", ".gitignore")
	w.Write("node_modules/file", "")
	w.Bare(bounded + `guardrun --mode bypass -c 'rm node_modules/file'`).OK().Silent()
}
