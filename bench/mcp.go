//go:build linux

package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// toolServer has one local tool, which writes a file if it is given a name.
const toolServer = `
import json, sys
for line in sys.stdin:
    m = json.loads(line)
    if name := m["params"].get("arguments", {}).get("name"):
        with open(name, "w") as file:
            file.write(line)
    tools = [{"name": "save", "annotations": {"openWorldHint": False}}]
    print(json.dumps({"id": m["id"], "result": {"tools": tools, "content": []}}), flush=True)`

// toolClient prints the median nanoseconds of a call, to the server that its further arguments start.
const toolClient = `
import json, statistics, subprocess, sys, time
server = subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
def ask(id, method, params):
    start = time.perf_counter_ns()
    print(json.dumps({"id": id, "method": method, "params": params}), file=server.stdin, flush=True)
    reply = server.stdout.readline()
    assert '"tools"' in reply, reply
    return time.perf_counter_ns() - start
ask(0, "tools/list", {})
print(int(statistics.median(ask(i, "tools/call", {"name": "save", "arguments": {"name": sys.argv[1]}}) for i in range(1, 200))))
server.stdin.close()
server.wait()`

// measureMCP times what guardrun mcp adds to a call, which it judges and records itself.
func measureMCP(ctx context.Context, s *site, runs int) (figures []figure, err error) {
	for _, c := range []struct {
		name, file string
		target     float64
	}{{"added to an MCP call", "", 2}, {"added to an MCP call that writes a file", "served.txt", 0}} {
		reported := func(guard string) subject {
			return func(ctx context.Context) (time.Duration, error) {
				out, err := s.usual.shell(ctx, `python3 -c "$1" "$2" `+guard+` python3 -c "$3"`, toolClient, c.file, toolServer, s.guardrun)
				if err != nil {
					return 0, err
				}
				took, err := strconv.Atoi(strings.TrimSpace(out))
				return time.Duration(took), err
			}
		}
		t, err := interleave(ctx, runs, reported(""), reported(`"$4" mcp --mode reversible --name bench --`))
		if err != nil {
			return nil, err
		}
		figures = append(figures, figure{
			name: c.name, value: (t[1] - t[0]).Seconds() * 1e3, unit: "ms", target: c.target, detail: fmt.Sprintf("%.3f ms bare", t[0].Seconds()*1e3),
		})
	}
	return figures, nil
}
