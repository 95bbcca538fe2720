//go:build linux

package main

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/guardrun/guardrun/config"
)

// buildSlack is the delay that nobody notices in a build or a test run.
const buildSlack = 150 * time.Millisecond

// A job is a line that does real work in the usual world.
type job struct {
	name, line string
	level      config.Level
	target     float64
	slack      time.Duration // this much more than bare meets the target too
	short      bool          // it takes under a second, and gets three times the runs
	reset      func() error  // runs before each run, untimed; may be nil
}

func (j job) measure(ctx context.Context, w *world, runs int) ([]figure, error) {
	subjects := append([]subject{w.bare(j.line), w.guarded(j.line)}, w.baselines(j.line)...)
	if j.reset != nil {
		for i, work := range subjects {
			subjects[i] = func(ctx context.Context) (time.Duration, error) {
				if err := j.reset(); err != nil {
					return 0, err
				}
				return work(ctx)
			}
		}
	}
	if j.short {
		runs *= 3
	}
	t, err := interleave(ctx, runs, subjects...)
	if err != nil {
		return nil, err
	}
	figures := []figure{ratio(j.name, t[1], t[0], "bare", j.limit(t[0]))}
	return append(figures, againstBaseline(t[1:], t[2:], "  guarded")...), w.confirm(j.level)
}

// limit returns the highest ratio that is acceptable beside a bare time.
func (j job) limit(bare time.Duration) float64 {
	if j.slack == 0 {
		return j.target
	}
	return max(j.target, math.Floor(1000*float64(bare+j.slack)/float64(bare))/1000)
}

func measureJobs(ctx context.Context, w *world, runs int, jobs ...job) ([]figure, error) {
	var figures []figure
	for _, j := range jobs {
		more, err := j.measure(ctx, w, runs)
		if err != nil {
			return nil, err
		}
		figures = append(figures, more...)
	}
	return figures, nil
}

const treeLine = "tar -xf ../others/src.tar && rm -rf unpacked"

func measureTrees(ctx context.Context, s *site, runs int, jobs ...job) ([]figure, error) {
	// A toolchain that the go command downloaded is read-only.
	const pack = `tar -C "$1" --mode u+w --transform 's/^src/unpacked/' -cf ../others/src.tar src`
	if _, err := s.usual.shell(ctx, pack, s.goroot); err != nil {
		return nil, err
	}
	return measureJobs(ctx, s.usual, runs, jobs...)
}

func measureTree(ctx context.Context, s *site, runs int) ([]figure, error) {
	return measureTrees(ctx, s, runs, job{name: "unpack and delete Go's source tree", line: treeLine, level: config.LevelSupervised, target: 2})
}

func measureTreeVariants(ctx context.Context, s *site, runs int) ([]figure, error) {
	// This leaves the supervisor with as many workers as it will start.
	const burst = "mkdir unpacked; for j in {1..32}; do touch unpacked/$j.{1..50} & done; wait; "
	return measureTrees(ctx, s, runs,
		job{name: "the tree after 32 writers at once", line: burst + treeLine, level: config.LevelSupervised, target: 2},
		// There the command has rights of its own, so every call passes and nothing is kept.
		job{name: "the tree in a cache folder", line: "cd ~/.cache && " + treeLine, level: config.LevelSupervised},
	)
}

// measureBuild builds gofmt, and with it the runtime and part of the standard library.
func measureBuild(ctx context.Context, s *site, runs int) ([]figure, error) {
	w := s.usual
	return job{
		name:   "cold go build",
		line:   "go build -o gofmt cmd/gofmt",
		level:  config.LevelSupervised,
		target: 1.05,
		reset: func() error {
			if err := os.RemoveAll(filepath.Join(w.project, "gofmt")); err != nil {
				return err
			}
			return os.RemoveAll(filepath.Join(w.cache, "go-build"))
		},
	}.measure(ctx, w, runs)
}

func measureGrep(ctx context.Context, s *site, runs int) ([]figure, error) {
	line := "grep -r 'func ReadFile' '" + filepath.Join(s.goroot, "src") + "'"
	return measureJobs(ctx, s.usual, runs,
		job{name: "grep -r in a read-only line", line: line, level: config.LevelLandlock, target: 1.05},
		job{name: "grep -r in a supervised line", line: line + " || touch never", level: config.LevelSupervised, target: 1.05},
	)
}
