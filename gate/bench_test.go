//go:build unix

package gate_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
)

// BenchmarkLine reports each line's cost as a share of a bare bash launch.
func BenchmarkLine(b *testing.B) {
	w := newWorld(b)
	g, ctx := w.gate(b, settings(config.ModeAuto)), w.context()
	launch := time.Hour
	for range 50 {
		start := time.Now()
		must(b, exec.Command("bash", "-c", "true").Run())
		launch = min(launch, time.Since(start))
	}
	for name, line := range map[string]string{
		"true":  "true",
		"read":  `grep -n "func main" src/a.c | head -n 20`,
		"edit":  "cat > src/new.py <<'E'\n" + strings.Repeat("print('a line of a script')\n", 30) + "E",
		"build": "cd src && timeout 60 python3 -m pytest -q 2>&1 | tail -5",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				g.Line(ctx, line, nil)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(launch), "x-bash")
		})
	}
}

func BenchmarkExec(b *testing.B) {
	w := newWorld(b)
	g := w.gate(b, settings(config.ModeAuto))
	for _, command := range []string{"/usr/lib/gcc/cc1 -quiet src/a.c -O2 -o /tmp/a.s", "gcc -c src/a.c -o obj/a.o", "cp src/a.c obj"} {
		argv := strings.Fields(command)
		b.Run(argv[0], func(b *testing.B) {
			for b.Loop() {
				g.Exec(w.project, argv)
			}
		})
	}
}

func BenchmarkNew(b *testing.B) {
	var policy gate.Policy
	for i := range 100 {
		policy.Settings.Rules = append(policy.Settings.Rules, config.Rule{Behavior: config.Allow, Text: fmt.Sprintf("Bash(tool%d *)", i)})
	}
	for b.Loop() {
		_, err := gate.New(policy)
		must(b, err)
	}
}
