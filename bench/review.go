//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/creack/pty"
)

// measureReview opens a session with ten times the steps, each of which has changed two
// files. On the screen the time ends with the diff of the first step, the slowest to find.
func measureReview(ctx context.Context, s *site, runs int) ([]figure, error) {
	const fill = `mkdir steps; for ((i = 0; i < $2; i++)); do "$1" --mode bypass --session long -c "echo $i > edited; echo $i > steps/$i"; done`
	var subjects []subject
	steps := max(s.calls/2000, 1)
	for i, n := range []int{steps, 10 * steps} {
		w, err := s.newWorld(ctx, "review"+strconv.Itoa(i), usualSize())
		if err == nil {
			_, err = w.shell(ctx, fill+`; "$1" review long | grep -c "^$2\. .*steps/"`, s.guardrun, strconv.Itoa(n))
		}
		if err != nil {
			return nil, err
		}
		subjects = append(subjects, w.onScreen("@@ -0,0 +1,1 @@", "review", "long"), w.timed(s.bash, "-c", `"$0" review long > /dev/null`, s.guardrun))
	}
	t, err := interleave(ctx, runs, subjects...)
	if err != nil {
		return nil, err
	}
	return []figure{
		ratio(fmt.Sprintf("review of %d steps, on the screen", 10*steps), t[2], t[0], strconv.Itoa(steps)+" steps", 12),
		ratio(fmt.Sprintf("review of %d steps, as Markdown", 10*steps), t[3], t[1], strconv.Itoa(steps)+" steps", 12),
	}, nil
}

// onScreen returns a subject that times guardrun at a terminal until it shows a text, and then types q.
func (w *world) onScreen(text string, args ...string) subject {
	return func(ctx context.Context) (time.Duration, error) {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		cmd, start := w.command(ctx, append([]string{w.site.guardrun}, args...)...), time.Now()
		terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
		if err != nil {
			return 0, err
		}
		defer terminal.Close()
		var shown []byte
		for chunk := make([]byte, 1<<16); !bytes.Contains(shown, []byte(text)); {
			n, err := terminal.Read(chunk)
			if shown = append(shown, chunk[:n]...); err != nil {
				return 0, errors.Join(fmt.Errorf("the screen lacks %q: %w: %.2000q", text, err, shown), cmd.Wait())
			}
		}
		took := time.Since(start)
		_, err = terminal.WriteString("q")
		return took, errors.Join(err, cmd.Wait())
	}
}
