//go:build unix

package gate_test

import (
	"testing"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/command/portquery"
)

func TestKillGoesByWhoHasThePort(t *testing.T) {
	w := newWorld(t)
	g, ctx := w.gate(t, settings(config.ModeAuto)), w.context()
	const job, foreign = 7, 8
	var owner int
	ctx.IsJob = func(pid int) bool { return pid == job }
	ctx.PortOwners = func(q portquery.Query) []int {
		for _, s := range q.Selectors {
			if owner != 0 && s.Picks("tcp", "4", 3000) {
				return []int{owner}
			}
		}
		return nil
	}
	judged := func(line string, want config.Behavior) {
		t.Helper()
		if v := g.Line(ctx, line, nil); v.Behavior != want {
			t.Errorf("%s, with pid %d on the port: %s, want %s: %s", line, owner, v.Behavior, want, v.Reason)
		}
	}
	for _, line := range []string{
		"kill $(lsof -ti:3000)", "kill -9 `lsof -t -i :3000`", `kill -s TERM "$(lsof -nP -t -iTCP:3000 -sTCP:LISTEN 2>/dev/null | head -n 1)"`,
		"kill $(lsof -ti:2999,3000)", "kill $(lsof -ti tcp:2990-3010)", "kill $(lsof -i:3000 -t) 2>/dev/null || true", "kill $(fuser 3000/tcp 2>/dev/null)",
		"lsof -ti:3000 | xargs kill", "lsof -ti :3000 2>/dev/null | sort -u | xargs -r kill -9", "lsof -ti:3000 | xargs -I{} kill {}",
		"lsof -ti:3000 | xargs --no-run-if-empty -n1 kill", "test -n \"$(cat README)\" && cd ..; lsof -ti:3000 | xargs kill",
		"lsof -i :3000 | grep LISTEN | awk '{print $2}' | xargs kill", "kill $(lsof -i:3000 | awk 'NR>1 { print $2 }')",
		`PID=$(lsof -ti:3000); [ -n "$PID" ] && kill $PID`, `pids=$(lsof -ti:3000 || true); if [ -n "$pids" ]; then echo "$pids" | xargs kill; fi`,
		`for pid in $(lsof -ti:3000); do kill "$pid"; done`, "for p in 2999 3000; do lsof -ti:$p | xargs kill; done",
		`lsof -ti:3000 | while read -r pid; do kill "$pid"; done`, "sh -c 'kill $(lsof -ti:3000)'", "(lsof -ti:3000 | xargs kill) 2>/dev/null",
		"fuser -k 3000/tcp", "fuser -k -n tcp 3000", "fuser -kn tcp 3000", "fuser -k -TERM 2999/tcp 3000/tcp", "fuser 3000/tcp -sk", "fuser -k -9 3000/tcp",
	} {
		for pid, want := range map[int]config.Behavior{0: config.Allow, job: config.Allow, foreign: config.Ask} {
			owner = pid
			judged(line, want)
		}
	}
	owner = job
	for _, line := range []string{
		"kill $(lsof -t README)", "kill $(lsof -ti:3000 -u root)", "kill $(lsof -ti:3000; echo 8)", "kill $(lsof -ti:3000 || echo 8)", "kill $(lsof -ti:3000) 8",
		"kill $(lsof -ti:3000)1", "kill $(lsof -i:3000)", "kill $(lsof -ti:$(cat README))", "lsof -ti:3000 | head README | xargs kill",
		"lsof -ti:3000 | xargs -a README kill", "lsof -i:3000 | awk '{print $6}' | xargs kill", "lsof -ti:3000 | grep -o 8 | xargs kill",
		"lsof() { cat README; }; kill $(lsof -ti:3000)", "fuser -k README", "fuser -km 3000/tcp", "fuser -k 3000", "fuser -k 3000/tcp .",
	} {
		judged(line, config.Ask)
	}
	ctx.PortOwners = nil
	judged("kill $(lsof -ti:3000)", config.Ask)
}
