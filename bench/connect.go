//go:build linux

package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// connects prints the nanoseconds of one connection to its own server, as the best of fifty
// short loops, of which some escape other work on the machine.
const connects = `
import socket, time
server = socket.create_server(("127.0.0.1", 0))
address, best = server.getsockname(), []
for _ in range(50):
    start = time.perf_counter_ns()
    for _ in range(20):
        with socket.socket() as client:
            client.connect(address)
            server.accept()[0].close()
    best.append((time.perf_counter_ns() - start) // 20)
print(min(best))`

// measureConnect times a connection on loopback that the supervisor judges, as it does
// those of new code in reversible mode.
func measureConnect(ctx context.Context, s *site, runs int) ([]figure, error) {
	reported := func(script string) subject {
		return func(ctx context.Context) (time.Duration, error) {
			out, err := s.usual.shell(ctx, script, connects, s.guardrun)
			if err != nil {
				return 0, err
			}
			took, err := strconv.Atoi(strings.TrimSpace(out))
			return time.Duration(took), err
		}
	}
	t, err := interleave(ctx, runs, reported(`python3 -c "$1"`), reported(`"$2" --mode reversible -- python3 -c "$1"`))
	if err != nil {
		return nil, err
	}
	return []figure{{
		name: "judged connection on loopback", value: t[1].Seconds() * 1e6, unit: "µs", target: 100,
		detail: fmt.Sprintf("%.1f µs bare", t[0].Seconds()*1e6),
	}}, nil
}
