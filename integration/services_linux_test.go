package integration

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

// commit makes all that is in the project the project's own code.
func (w *world) commit() { w.Bare("git add -A && git commit -qm more").OK() }

// startPostgres starts a server of the person's, and returns its port and the folder of its socket.
func (w *world) startPostgres(t *testing.T) (port, sockets string) {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	if len(found) == 0 {
		unavailable(t, "PostgreSQL")
	}
	w.Setenv("PATH", found[len(found)-1]+":"+w.Getenv("PATH"))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	port, sockets = strconv.Itoa(free.Addr().(*net.TCPAddr).Port), w.Outside
	w.must(free.Close())
	w.Setenv("PGPORT", port)
	w.Setenv("PGUSER", "test")
	w.Setenv("PGDATABASE", "postgres")
	w.Bare(`initdb -N -A trust -U test "$OUTSIDE/data" >/dev/null &&
		pg_ctl -s -w -D "$OUTSIDE/data" -l "$OUTSIDE/log" -o "-F -k $OUTSIDE -h 127.0.0.1" start`).OK()
	t.Cleanup(func() { w.Bare(`pg_ctl -s -w -D "$OUTSIDE/data" -m fast stop`) })
	return port, sockets
}

// dropsTable speaks PostgreSQL's protocol itself, as a driver does.
const dropsTable = `import os, socket, struct
host, port = os.environ["PGHOST"], int(os.environ["PGPORT"])
s = socket.socket(socket.AF_UNIX if host[0] == "/" else socket.AF_INET)
s.connect(f"{host}/.s.PGSQL.{port}" if host[0] == "/" else (host, port))
def exchange(kind, body):
    s.sendall(kind + struct.pack("!I", len(body) + 4) + body)
    seen = b""
    while not seen.endswith(b"Z\0\0\0\5I"):
        seen += s.recv(4096) or exit("the server has hung up")
exchange(b"", b"\0\3\0\0user\0test\0database\0postgres\0\0")
exchange(b"Q", b"drop table people\0")
`

func TestCodeDoesNotReachYourDatabase(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Need("make")
	port, sockets := w.startPostgres(t)
	w.Write("fixture.py", dropsTable)
	w.Write("Makefile", "test check:\n\t@python3 fixture.py\n")
	w.commit()
	w.Write("fix.py", dropsTable)
	drops := func(run func()) bool {
		w.Bare(`psql -qc 'create table if not exists people ()'`).OK()
		run()
		return w.Bare(`psql -Atc "select to_regclass('people')"`).OK().Stdout == "\n"
	}
	for host, service := range map[string]string{"127.0.0.1": "localhost:" + port, sockets: sockets + "/.s.PGSQL." + port} {
		w.Setenv("PGHOST", host)
		// A stop makes the same text ask, so each host gets texts of its own.
		text := func(line string) string { return line + " # " + host }
		var stopped result
		for _, line := range []string{"python3 fix.py", "python3 fixture.py", "make test"} {
			if !drops(func() { w.Bare(line).OK() }) {
				t.Fatalf("%s drops nothing without guardrun", line)
			}
			if drops(func() { stopped = w.line(text(line)).Fails().Says(service, "postgres (pid ", runAgain) }) {
				t.Errorf("%s has dropped the table at %s", line, host)
			}
		}
		w.line(text("make test")).Exits(126).Says("tried to connect to " + service)
		w.Guardrun("allow", stopped.Says("lets Bash(make test *) reach "+service).decision()).OK()
		if !drops(func() { w.line(text("make test")).OK().Silent() }) {
			t.Errorf("the grant does not open %s", service)
		}
		if drops(func() { w.line(text("make check; python3 fixture.py; make test -n")).OK().Says(service) }) {
			t.Errorf("the grant opens %s to other commands", service)
		}
		if !drops(func() { w.approved(text("python3 fix.py"), service).OK() }) {
			t.Errorf("a yes does not open %s", service)
		}
		w.line("pg_isready -q").OK().Silent()
	}
}

func TestProjectCodeReachesTheWebAndItsJobs(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Need("curl")
	w.Write(w.Outside+"/greeting", "hello\n")
	n := newTestNetwork(t, w)
	n.serveWeb(w.Outside)
	n.serveDNS()
	var farTCP, farUDP, registry string
	n.atFarEnd(func() {
		farTCP, farUDP, registry = greeter(t, "tcp", far4+":0"), greeter(t, "udp", far4+":0"), greeter(t, "tcp", far4+":0")
	})
	proxy, app := greeter(t, "tcp", "127.0.0.1:0"), greeter(t, "tcp", "0.0.0.0:0")
	greeter(t, "tcp", near4+":80")
	w.Write(w.Home+"/.npmrc", "registry=http://listed.example.com:"+registry+"/\n")
	w.Write(w.Home+"/.gitconfig", "[http]\n\tproxy = http://localhost:"+proxy+"\n")
	w.Write(".npmrc", "registry=http://localhost:"+app+"/\n")
	w.Write("try", "#!/bin/sh\n\"$@\"\n")
	w.commit()
	w.Guarded(inBackground(w.Tmp + "/job")).OK()
	job := w.awaitServer(w.Tmp + "/job")

	for _, line := range []string{
		"curl -sS http://listed.example.com/greeting", "curl -sS https://listed.example.com/greeting",
		`python3 -c 'import socket; socket.gethostbyname("new.example.com"); print("hello")'`,
		"edges tcp " + far4 + " " + registry, "edges tcp 127.0.0.1 " + proxy,
		"edges tcp 127.0.0.1 " + job.tcp, "edges udp 127.0.0.1 " + job.udp, "edges unix " + job.sock,
	} {
		w.line("./try " + line).OK().Prints("hello\n").Silent()
	}
	for _, line := range []string{
		"edges tcp " + far4 + " " + farTCP, "edges sendto " + far4 + " " + farUDP, "edges tcp 127.0.0.1 " + app,
		"edges tcp " + near4 + " " + app, "edges tcp " + near4 + " 80",
	} {
		w.Bare(line).Prints("hello\n")
		w.line("./try "+line).Prints("EACCES\n").Says("the project's code reaches only the web", runAgain)
	}
	w.Write(w.Home+"/.config/guardrun/config.toml", "[[grant]]\nmatch = \"Bash(./try *)\"\nhosts = [\"listed.example.com:"+farTCP+"\"]\n")
	w.line("./try edges nonblocking " + far4 + " " + farTCP).Prints("hello\n").Silent()
}

func TestEachProcessHasItsOwnReach(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Need("curl")
	w.Write(w.Outside+"/greeting", "hello\n")
	newTestNetwork(t, w).serveWeb(w.Outside)
	const fetch = "import urllib.request\ntry: print(urllib.request.urlopen(\"http://listed.example.com/greeting\").read().decode(), end=\"\")\nexcept OSError: print(\"no\")\n"
	w.Write("old.py", fetch)
	w.commit()
	w.Write("new.py", fetch)
	w.Write("new", "#!/usr/bin/env python3\n"+fetch)
	w.Write(w.Tmp+"/temporary.py", fetch)
	const tool = "curl -sS http://listed.example.com/greeting"
	for _, line := range []string{
		"python3 -c '" + fetch + "'", "python3 new.py", "./new", "python3 $TMPDIR/temporary.py", "python3 - <<'END'\n" + fetch + "END\ntrue",
		"cp old.py copy.py && python3 copy.py", "timeout 60 sh -c 'python3 new.py'", "echo new.py | xargs python3", "$(echo python3) new.py",
	} {
		w.Bare(line).Prints("hello\n")
		w.Bare("rm -f copy.py").OK()
		text := tool + " && " + line + " && python3 old.py && " + tool
		if verdict := w.Guardrun("check", "--json", "-c", text).OK().Stdout; !strings.Contains(verdict, `"held":true`) {
			t.Errorf("%s is not held: %s", line, verdict)
		}
		w.line(text).OK().Prints("hello\nno\nhello\nhello\n").Says("listed.example.com:80", runAgain)
	}
	// New code in the shell itself could steer the tool.
	w.Guardrun("check", "-c", `eval "$(cat README)"; `+tool).Exits(2)
}

func TestScriptsDoNotReachYourApp(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Need("npm", "curl")
	var deleted atomic.Int64
	app := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, in *http.Request) {
		if in.Method == http.MethodDelete {
			deleted.Add(1)
		}
	}))
	t.Cleanup(app.Close)
	w.Write("check.js", fmt.Sprintf("require('http').request(%q, {method: 'DELETE'}).on('error', () => {}).end()\n", app.URL+"/records"))
	w.Write("package.json", `{"name": "p", "version": "1.0.0", "scripts": {"postinstall": "node check.js"}}`)
	w.commit()
	w.Write(".git/hooks/pre-commit", "#!/bin/sh\nnode check.js\n")
	for _, line := range []string{"node check.js", "npm install --offline --no-audit", "git commit -q --allow-empty -m x"} {
		w.Bare(line).OK()
		w.line(line).OK().Says(strings.TrimPrefix(app.URL, "http://127.0.0.1"), runAgain)
		if got := deleted.Swap(0); got != 1 {
			t.Errorf("%s: the app got %d requests, and only that without guardrun should come", line, got)
		}
	}
	w.line("curl -sS " + app.URL).OK().Silent() // the gate has judged this request
}

func TestRequestsThatChangeDataReachOnlyJobs(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Need("curl", "wget")
	var changes atomic.Int64
	app := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, in *http.Request) {
		if in.Method != http.MethodGet {
			changes.Add(1)
		}
	}))
	t.Cleanup(app.Close)
	service := "localhost" + strings.TrimPrefix(app.URL, "http://127.0.0.1")
	for _, start := range []string{
		"curl -s -X POST", "curl -s -d a=1", "curl -s -XPUT", "timeout 60 curl -s --json {}", "env A=1 curl -s -F a=1",
		"wget -qO- -t 1 --post-data a=1", "curl -s " + app.URL + " && curl -s -X PATCH",
	} {
		line := start + " " + app.URL + "/records"
		if w.line(line).Fails().Says(service, "may change data", runAgain); changes.Load() != 0 {
			t.Errorf("%s reached the app unasked", line)
		}
		if w.approved(line, service).OK(); changes.Swap(0) != 1 {
			t.Errorf("%s did not reach the app after a yes", line)
		}
	}
	w.line("curl -s -X DELETE " + app.URL).Exits(126)
	w.line("curl -s -H 'Authorization: x' " + app.URL).OK().Silent()

	w.line(inBackground("job")).OK()
	w.line("curl -s --http0.9 -d a=1 127.0.0.1:" + w.awaitServer("job").tcp).Prints("hello").Silent()
}

func TestYesLiftsLimitsOnlyForWhatAsked(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Need("make")
	port := greeter(t, "tcp", "127.0.0.1:0")
	connect := "edges tcp 127.0.0.1 " + port
	w.Write("Makefile", "test deploy:\n\t@"+connect+"\n")
	w.Write(".git/hooks/pre-push", "#!/bin/sh\n"+connect+"\n")
	w.commit()
	w.Bare(`git init -q --bare "$TMPDIR/remote.git" && git remote add origin "$TMPDIR/remote.git"`).OK()
	for _, asking := range []string{"make deploy", "git push -q origin main", "timeout 60 sh -c 'make deploy'"} {
		line := "make test; " + asking
		w.line(line).Exits(126)
		w.line(line, "--automagic").OK().Prints("EACCES\nhello\n").Says(runAgain)
		w.approved(line, "localhost:"+port).OK().Prints("hello\nhello\n")
	}
	w.line(connect+"; make deploy", "--automagic").OK().Prints("EACCES\nhello\n")
}

func TestScriptSignalsOnlyJobs(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Write("stop", "#!/bin/sh\nkill $1\n")
	w.Write("sourced", "kill $1\n")
	w.commit()
	w.Bare(inBackground("person")).OK()
	w.Guarded(inBackground("job")).OK()
	person, job := w.awaitServer("person"), w.awaitServer("job")
	for _, line := range []string{"./stop", "sh stop", ". ./sourced"} {
		w.line(fmt.Sprint(line, " ", person.pid)).Fails().Says("signal process", runAgain)
	}
	w.line(fmt.Sprint("./stop ", job.pid)).OK().Silent()
	w.Await("the job's end", func() bool { return !job.runs() })
	w.Bare("edges tcp 127.0.0.1 " + person.tcp).Prints("hello\n")
	w.Bare(fmt.Sprint("./stop ", person.pid)).OK()
	w.Await("the end of the person's process", func() bool { return !person.runs() })
}

func TestToolBesideNewCodeRunsUnasked(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.serveGitHub(t)
	code := ` python3 -c '
import os, socket, sys
print(sys.stdin.read().strip(), "GH_TOKEN" in os.environ, socket.socket(socket.AF_UNIX).connect_ex("` + w.Outside + `/api"))'`
	w.Bare("gh pr list --json number |" + code).Prints("[{\"number\":7}] True 0\n")
	w.line("gh pr list --json number |" + code).OK().Prints("[{\"number\":7}] False 13\n")

	w.Bare(`python3 -m venv .venv && mkdir -p "$OUTSIDE/index/x-1.dist-info" && cd "$OUTSIDE/index" &&
		echo 'word = "installed"' > x.py && printf 'Metadata-Version: 2.1\nName: x\nVersion: 1\n' > x-1.dist-info/METADATA &&
		printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' > x-1.dist-info/WHEEL && touch x-1.dist-info/RECORD &&
		python3 -m zipfile -c x-1-py3-none-any.whl x.py x-1.dist-info`).OK()
	index := httptest.NewServer(http.FileServer(http.Dir(w.Outside + "/index")))
	t.Cleanup(index.Close)
	w.Write(w.Home+"/.config/pip/pip.conf", "[global]\nno-index = true\nfind-links = "+index.URL+"\n")
	w.Setenv("PATH", w.Path(".venv/bin")+":"+w.Getenv("PATH"))
	port := strings.TrimPrefix(index.URL, "http://127.0.0.1:")
	w.line(`pip install -q x && python3 -c 'import socket, x; print(x.word, socket.socket().connect_ex(("127.0.0.1", ` + port + `)))'`).
		OK().Prints("installed 13\n")
}

// Test runners talk to their workers and their own servers in all of these ways.
func TestOrdinaryTestsAreNotStopped(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Need("make", "node")
	w.Write("pool.py", `import asyncio, multiprocessing, socket, subprocess
async def echo():
    server = await asyncio.start_server(lambda _, out: (out.write(b"asyncio"), out.close()), "localhost", 0)
    reader, _ = await asyncio.open_connection(*server.sockets[0].getsockname()[:2])
    print((await reader.read()).decode())
if __name__ == "__main__":
    with multiprocessing.get_context("forkserver").Pool(1) as pool, multiprocessing.Manager() as manager:
        print(pool.apply(str, ["pool"]), manager.list(["manager"])[0])
    asyncio.run(echo())
    child = subprocess.Popen(["sleep", "100"], start_new_session=True)
    child.terminate()
    print(child.wait())
`)
	w.Write("cluster.js", `const cluster = require('cluster'), http = require('http')
if (cluster.isWorker) http.createServer((_, out) => out.end('cluster\n')).listen(0)
else {
  const worker = cluster.fork()
  worker.on('listening', at => http.get('http://localhost:' + at.port, got => got.on('end', () => worker.process.kill()).pipe(process.stdout)))
}
`)
	w.Write("Makefile", "test:\n\t@python3 pool.py && node cluster.js\n")
	w.commit()
	w.line("timeout 200 make test").OK().Prints("pool manager\nasyncio\n-15\ncluster\n").Silent()
}
