//go:build linux

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// A subject does its work once and returns how long that took.
type subject func(context.Context) (time.Duration, error)

// interleave returns the median time of each subject. Every round has a new
// order, so that no subject always inherits the caches and the dying processes
// of one other.
func interleave(ctx context.Context, runs int, subjects ...subject) ([]time.Duration, error) {
	random := rand.New(rand.NewPCG(1, 1))
	times := make([][]time.Duration, len(subjects))
	for range runs {
		for _, i := range random.Perm(len(subjects)) {
			took, err := subjects[i](ctx)
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], took)
		}
	}
	medians := make([]time.Duration, len(subjects))
	for i := range times {
		medians[i] = quantile(times[i], 0.5)
	}
	return medians, nil
}

func quantile(times []time.Duration, q float64) time.Duration {
	return slices.Sorted(slices.Values(times))[int(q*float64(len(times)))]
}

// timed is the subject that runs argv in the project.
func (w *world) timed(argv ...string) subject {
	return func(ctx context.Context) (time.Duration, error) {
		cmd := w.command(ctx, argv...)
		// A pipe would time the copying of its content too.
		cmd.Stdout, cmd.Stderr = w.site.log, w.site.log
		start := time.Now()
		err := cmd.Run()
		took := time.Since(start)
		if err != nil {
			return 0, fmt.Errorf("%q: %w\n%s", argv, err, w.site.logged())
		}
		return took, nil
	}
}

func (w *world) bare(line string) subject {
	return w.timed(w.site.bash, "-c", line)
}

// wrapped runs a line in bubblewrap, as agents' sandboxes usually call it.
func (w *world) wrapped(line string) subject {
	return w.timed(w.site.bwrap, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp",
		"--bind", w.project, w.project, "--bind", w.cache, w.cache, "--bind-try", w.home+"/.npm", w.home+"/.npm",
		"--unshare-all", "--share-net", "--new-session", "--die-with-parent", w.site.bash, "-c", line)
}

func (w *world) guarded(line string) subject {
	return w.timed(w.site.guardrun, "-c", line)
}

// baselines returns a subject for each line under the baseline binary, if there is one.
// That has its own state folder, since it keeps nothing in a newer undo store.
func (w *world) baselines(lines ...string) (subjects []subject) {
	if w.site.other == "" {
		return nil
	}
	apart, trusted := *w, false
	apart.env = append(slices.Clip(w.env), "XDG_STATE_HOME="+w.home+"/.local/baseline")
	for _, line := range lines {
		subjects = append(subjects, func(ctx context.Context) (time.Duration, error) {
			if !trusted {
				if _, err := apart.shell(ctx, `"$1" trust`, w.site.other); err != nil {
					return 0, err
				}
				trusted = true
			}
			return apart.timed(w.site.other, "-c", line)(ctx)
		})
	}
	return subjects
}
