//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// measureIdle gives the processor time of a supervisor that watches four idle processes.
func measureIdle(ctx context.Context, s *site, seconds int) (_ []figure, err error) {
	line, err := s.usual.start(ctx, "--level", "supervised", "-c", `echo $PPID; cat | cat | cat`)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, line.end()) }()
	var supervisor int
	if _, err := fmt.Fscanln(line.out, &supervisor); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, s.logged())
	}

	time.Sleep(2 * time.Second) // the first looks come faster
	start, before := time.Now(), processorTime(supervisor)
	time.Sleep(time.Duration(seconds) * time.Second)
	used, passed := processorTime(supervisor)-before, time.Since(start)
	if used <= 0 {
		return nil, errors.New("the kernel gives no processor time in /proc/PID/schedstat")
	}
	return []figure{{
		name: "watching an idle job", value: 100 * float64(used) / float64(passed), unit: "% of a core", target: 0.5,
		detail: fmt.Sprintf("%.1f ms in %.0f s", used.Seconds()*1e3, passed.Seconds()),
	}}, nil
}

// processorTime adds up that of a process's threads, to the nanosecond.
func processorTime(pid int) (total time.Duration) {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, file := range files {
		var used time.Duration
		text, _ := os.ReadFile(file)
		_, _ = fmt.Sscan(string(text), &used)
		total += used
	}
	return total
}
