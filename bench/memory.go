//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/config"
)

// trapLine prints its process id. Then, for each number that it reads, it opens
// a file for writing so often and prints the id again.
const trapLine = `echo $$; while read -r n; do for ((i = 0; i < n; i++)); do : >>trapped; done; echo $$; done`

// A footprint is the memory of some processes, in MB. RSS counts the pages that
// they share once for each; PSS does not, and only root can read the supervisor's.
type footprint struct {
	rss, pss   float64
	pssUnknown bool
	processes  int
}

// measureMemory judges flatness from a tenth of the calls on, since Go's heap
// grows by some megabytes before its first collection.
func measureMemory(ctx context.Context, s *site, _ int) ([]figure, error) {
	prints, err := s.usual.footprints(ctx, 0, s.calls/10, s.calls-s.calls/10)
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, s.logged())
	}
	start, tenth, end := prints[0], prints[1], prints[2]
	figures := append(start.figures("memory at the start"), end.figures(fmt.Sprintf("memory after %d trapped calls", s.calls))...)
	return append(figures, figure{
		name:   fmt.Sprintf("  against that after %d", s.calls/10),
		value:  end.rss / tenth.rss,
		unit:   "x RSS",
		target: 1.1,
	}), s.usual.confirm(config.LevelSupervised)
}

func (f footprint) figures(name string) []figure {
	const target = 25
	figures := []figure{{name, f.rss, "MB RSS", target, fmt.Sprintf("%d processes", f.processes)}}
	if !f.pssUnknown {
		figures = append(figures, figure{"", f.pss, "MB PSS", target, ""})
	}
	return figures
}

// footprints runs trapLine, and returns guardrun's memory after each batch of calls.
func (w *world) footprints(ctx context.Context, batches ...int) (prints []footprint, err error) {
	line, err := w.start(ctx, "-c", trapLine)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, line.end()) }()

	var shell int
	if _, err := fmt.Fscanln(line.out, &shell); err != nil {
		return nil, err
	}
	for _, calls := range batches {
		if _, err := io.WriteString(line.in, strconv.Itoa(calls)+"\n"); err != nil {
			return nil, err
		}
		if _, err := fmt.Fscanln(line.out, &shell); err != nil {
			return nil, err
		}
		var f footprint
		if err := f.add(line.cmd.Process.Pid, shell); err != nil {
			return nil, err
		}
		prints = append(prints, f)
	}
	return prints, nil
}

// add counts a process and its descendants, all but the shell.
func (f *footprint) add(pid, shell int) error {
	if pid == shell {
		return nil
	}
	rss, err := procField(pid, "status", "VmRSS")
	if err != nil {
		return err
	}
	pss, err := procField(pid, "smaps_rollup", "Pss")
	if errors.Is(err, fs.ErrPermission) {
		f.pssUnknown = true
	} else if err != nil {
		return err
	}
	f.rss += float64(rss) * 1024 / 1e6
	f.pss += float64(pss) * 1024 / 1e6
	f.processes++

	all, err := filepath.Glob("/proc/[0-9]*")
	if err != nil {
		return err
	}
	for _, dir := range all {
		other, _ := strconv.Atoi(filepath.Base(dir))
		// A process that has just ended has no parent to read.
		if parent, _ := procField(other, "status", "PPid"); parent == pid {
			if err := f.add(other, shell); err != nil {
				return err
			}
		}
	}
	return nil
}

// procField returns the number on the line "name: N" of a process's file in /proc.
func procField(pid int, file, name string) (int, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(text), "\n"+name+":")
	var n int
	if _, err := fmt.Sscan(rest, &n); err != nil {
		return 0, fmt.Errorf("%s in /proc/%d/%s: %w", name, pid, file, err)
	}
	return n, nil
}
