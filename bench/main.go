//go:build linux

// Bench measures what guardrun costs, beside bare bash and bubblewrap. The
// subjects of a row take turns in one run, and each figure is a median.
//
// Commands run in a scratch project, as an unprivileged user. A missed target
// is printed and is no error, since a busy machine is enough to cause one.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

type options struct {
	binary, dir, rows  string
	baseline           string
	corpus, recordedIn string
	runs, calls        int
}

// A row is one measurement, which may give several figures.
type row struct {
	name    string
	runs    int
	measure func(ctx context.Context, s *site, runs int) ([]figure, error)
}

func rows() []row {
	return []row{
		{"launch", 500, measureLaunch},
		{"scale", 300, measureScale},
		{"tree", 7, measureTree},
		{"tree-variants", 3, measureTreeVariants},
		{"install", 5, measureInstall},
		{"switch", 9, measureSwitch},
		{"build", 3, measureBuild},
		{"projects", 5, measureProjects},
		{"grep", 15, measureGrep},
		{"connect", 9, measureConnect},
		{"mcp", 5, measureMCP},
		{"gate", 5, measureGate},
		{"memory", 1, measureMemory},
		{"idle", 10, measureIdle},
		{"undo-launch", 300, measureUndoLaunch},
		{"undo-scale", 100, measureUndoScale},
		{"undo-tree", 5, measureUndoTree},
		{"undo-memory", 1, measureUndoMemory},
		{"undo-session", 3, measureUndoSession},
		{"undo-diff", 1, measureDiffMemory},
		{"review", 7, measureReview},
	}
}

func main() {
	var names []string
	for _, r := range rows() {
		names = append(names, r.name)
	}
	var o options
	flag.StringVar(&o.binary, "binary", "bin/guardrun", "the guardrun to measure")
	flag.StringVar(&o.baseline, "baseline", "", "another guardrun `binary`, which takes turns with the first in the launch, install, switch, tree, build, projects and grep rows")
	flag.StringVar(&o.dir, "dir", "", "the `folder` for scratch files, away from /tmp (default /srv for root, else home)")
	flag.StringVar(&o.rows, "rows", strings.Join(names, ","), "the rows to measure")
	flag.IntVar(&o.runs, "runs", 0, "runs of each subject (default: by row)")
	flag.IntVar(&o.calls, "calls", 1_000_000, "trapped calls in the memory row; the files and steps of the undo and review rows grow with it")
	flag.StringVar(&o.corpus, "corpus", "", "a `file` of JSON lines with a command field, for the gate row; none is run (default: built in)")
	flag.StringVar(&o.recordedIn, "recorded-in", "", "a `path` in the corpus that stands for the project")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options) error {
	chosen, err := choose(o.rows)
	if err != nil {
		return err
	}
	s, err := newSite(ctx, o)
	if err != nil {
		return err
	}
	defer s.remove()

	fmt.Printf("%s\n\n%s\n", s.description, heading())
	for _, r := range chosen {
		if o.runs > 0 {
			r.runs = o.runs
		}
		start := time.Now()
		figures, err := r.measure(ctx, s, r.runs)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		for _, f := range figures {
			fmt.Println(f)
		}
		fmt.Printf("(%s took %v)\n", r.name, time.Since(start).Round(time.Second))
	}
	return nil
}

func choose(names string) ([]row, error) {
	all := rows()
	var chosen []row
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(all, func(r row) bool { return r.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no row %q; -help lists them", name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}
