package integration

import (
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"
)

// The two ends of a test network.
const (
	near4, near6 = "192.0.2.1", "2001:db8::1"
	far4, far6   = "192.0.2.2", "2001:db8::2"
)

// testNetwork is two network namespaces, joined to each other and to nothing
// else. Whatever the test's goroutine starts or opens is at the near end, where
// listed.example.com and other.example.com name the far one.
type testNetwork struct {
	w         *world
	near, far *os.File
}

func newTestNetwork(t *testing.T, w *world) testNetwork {
	t.Helper()
	// The thread is never unlocked, so it ends with the test.
	runtime.LockOSThread()
	n := testNetwork{w: w}
	for _, end := range []**os.File{&n.far, &n.near} {
		if err := unix.Unshare(unix.CLONE_NEWNET | unix.CLONE_NEWNS); err != nil {
			unavailable(t, "a network namespace, which takes root,")
		}
		file, err := os.Open("/proc/thread-self/ns/net")
		w.must(err)
		t.Cleanup(func() { _ = file.Close() })
		*end = file
	}
	hosts := w.Write(w.Outside+"/hosts", "127.0.0.1 localhost\n"+far4+" listed.example.com other.example.com\n")
	w.must(unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	w.must(unix.Mount(hosts, "/etc/hosts", "", unix.MS_BIND, ""))

	const up = "link set lo up\naddr add %s/24 dev wire\naddr add %s/64 dev wire nodad\nlink set wire up\n"
	n.ip("link add wire type veth peer name wire netns /proc/self/fd/3\n" + fmt.Sprintf(up, near4, near6))
	n.atFarEnd(func() { n.ip(fmt.Sprintf(up, far4, far6)) })
	return n
}

func (n testNetwork) ip(commands string) {
	n.w.tb.Helper()
	if _, err := exec.LookPath("ip"); err != nil {
		unavailable(n.w.tb, "ip")
	}
	cmd := exec.Command("ip", "-batch", "-")
	cmd.Stdin, cmd.ExtraFiles = strings.NewReader(commands), []*os.File{n.far}
	if output, err := cmd.CombinedOutput(); err != nil {
		n.w.tb.Fatalf("ip: %v\n%s", err, output)
	}
}

func (n testNetwork) atFarEnd(do func()) {
	n.w.must(unix.Setns(int(n.far.Fd()), unix.CLONE_NEWNET))
	do()
	n.w.must(unix.Setns(int(n.near.Fd()), unix.CLONE_NEWNET))
}

// serveWeb serves a folder at the far end over HTTP and TLS, and counts the
// requests. The world trusts its certificate.
func (n testNetwork) serveWeb(dir string) *atomic.Int64 {
	requests := new(atomic.Int64)
	start := func(port string, how func(*httptest.Server)) *httptest.Server {
		server := &httptest.Server{Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			http.FileServer(http.Dir(dir)).ServeHTTP(w, r)
		})}}
		n.atFarEnd(func() {
			var err error
			server.Listener, err = net.Listen("tcp", far4+":"+port)
			n.w.must(err)
		})
		how(server)
		n.w.tb.Cleanup(server.Close)
		return server
	}
	start("80", (*httptest.Server).Start)
	certificate := start("443", (*httptest.Server).StartTLS).Certificate()
	file := n.w.Write(n.w.Outside+"/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})))
	for _, name := range []string{"CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "npm_config_cafile"} {
		n.w.Setenv(name, file)
	}
	return requests
}

func TestNetworkLocalRefusesOtherHosts(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("python3")
	w.Write("reach", reachScript)
	n := newTestNetwork(t, w)
	for _, protocol := range []string{"tcp", "udp"} {
		for _, host := range []string{far4, far6} {
			var port string
			n.atFarEnd(func() { port = greeter(t, protocol, net.JoinHostPort(host, "0")) })
			line := "./reach " + protocol + " " + host + " " + port
			w.Bare(line).OK().Prints("hello\n")
			w.Guarded(line).OK().Prints("hello\n")
			refused := w.Guarded(line, "--network", "local").Fails().Prints("refused\n").Says("guardrun: ")
			if protocol == "tcp" {
				refused.Says(host, "allow_hosts")
			}
		}
	}
}

func TestNetworkLocalAdmitsNoOtherHost(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	n := newTestNetwork(t, w)
	confined, unconfined := startLocalServer(w, "0.0.0.0"), greeter(t, "tcp", "0.0.0.0:0")
	n.atFarEnd(func() {
		w.Bare("./reach tcp " + near4 + " " + confined).Fails().Prints("refused\n")
		w.Bare("./reach tcp " + near4 + " " + unconfined).OK().Prints("hello\n")
	})
	for range 2 {
		w.Bare("./reach tcp 127.0.0.1 " + confined).OK().Prints("hello\n")
	}
}

func TestNetworkLocalNeedsTheSupervisor(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, option := range []string{"--network=local", "--allow-host=example.com"} {
		w.Guarded("echo ran", "--level", "landlock", option).Exits(125).Prints("").Says("guardrun: hint: ")
	}
}

func TestAllowHosts(t *testing.T) {
	t.Parallel()
	const noProxy = "env -u http_proxy -u HTTP_PROXY -u https_proxy -u HTTPS_PROXY -u all_proxy -u ALL_PROXY "
	for tool, row := range map[string]struct{ line, prints string }{
		"curl": {"curl -fsS %s/greeting", "hello\n"},
		"git":  {`git clone -q %s/repo.git "$TMPDIR/$$" && cat "$TMPDIR/$$/README"`, "a project\n"},
		"npm":  {`npm view sample version --registry %s --fetch-retries 0 --no-update-notifier --cache "$TMPDIR/$$"`, "1.2.3\n"},
	} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.Need(tool, "git")
			w.Write(w.Outside+"/greeting", "hello\n")
			w.Write(w.Outside+"/sample", `{"name":"sample","dist-tags":{"latest":"1.2.3"},"versions":{"1.2.3":{"name":"sample","version":"1.2.3"}}}`)
			w.Bare(`git clone -q --bare . "$OUTSIDE/repo.git" && git -C "$OUTSIDE/repo.git" update-server-info`).OK()
			requests := newTestNetwork(t, w).serveWeb(w.Outside)

			const allow = "--allow-host=listed.example.com"
			for _, scheme := range []string{"http", "https"} {
				listed, other := fmt.Sprintf(row.line, scheme+"://listed.example.com"), fmt.Sprintf(row.line, scheme+"://other.example.com")
				w.Bare(other).OK().Prints(row.prints)
				w.Guarded(listed, allow).OK().Prints(row.prints)

				before := requests.Load()
				w.Guarded(other, allow).Prints("").Says("guardrun: ", "other.example.com", "allow_hosts")
				if r := w.Guarded(noProxy+other, allow).Prints(""); r.Status == 0 || requests.Load() != before {
					t.Errorf("%s reached the unlisted host: status %d", scheme, r.Status)
				}
			}
			if trail := w.Bare(`cat ~/.local/state/guardrun/decision/*`).OK().Stdout; !blockedIn(trail, "other.example.com:443") {
				t.Errorf("the audit trail lacks the blocked host:\n%s", trail)
			}
		})
	}
}

func blockedIn(trail, target string) bool {
	for line := range strings.Lines(trail) {
		if strings.Contains(line, `"kind":"blocked"`) && strings.Contains(line, target) {
			return true
		}
	}
	return false
}

// serveDNS answers at the far end that every name has that end's IPv4 address,
// and counts the queries for names that hold the word "other".
func (n testNetwork) serveDNS() *atomic.Int64 {
	n.w.must(unix.Mount(n.w.Write(n.w.Outside+"/resolv.conf", "nameserver "+far4+"\n"), "/etc/resolv.conf", "", unix.MS_BIND, ""))
	var conn net.PacketConn
	n.atFarEnd(func() {
		var err error
		conn, err = net.ListenPacket("udp", far4+":53")
		n.w.must(err)
	})
	n.w.tb.Cleanup(func() { _ = conn.Close() })
	others := new(atomic.Int64)
	go func() {
		const headerSize, typeA = 12, "\x00\x01"
		buffer := make([]byte, 1500)
		for size, from, err := conn.ReadFrom(buffer); err == nil; size, from, err = conn.ReadFrom(buffer) {
			name, rest, _ := strings.Cut(string(buffer[headerSize:size]), "\x00")
			others.Add(int64(strings.Count(name, "other")))
			count, answer := "\x00", ""
			if strings.HasPrefix(rest, typeA) {
				count, answer = "\x01", "\xc0\x0c"+rest[:4]+"\x00\x00\x00\x00\x00\x04"+string(net.ParseIP(far4).To4())
			}
			header := string(buffer[:2]) + "\x81\x80\x00\x01\x00" + count + "\x00\x00\x00\x00"
			_, _ = conn.WriteTo([]byte(header+name+"\x00"+rest[:4]+answer), from)
		}
	}()
	return others
}

func TestAllowHostsLooksUpOnlyListedNames(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("curl")
	w.Write(w.Outside+"/greeting", "hello\n")
	n := newTestNetwork(t, w)
	n.serveWeb(w.Outside)
	others := n.serveDNS()
	w.Guarded("curl -fs http://a.listed.example.com/greeting", "--allow-host", "*.listed.example.com").OK().Prints("hello\n")
	w.Guarded("curl -fs http://a.other.example.com/greeting", "--allow-host", "*.listed.example.com").Fails()
	if others.Load() != 0 {
		t.Error("the unlisted name was looked up")
	}
	w.Guarded("curl -fs http://a.other.example.com/greeting", "--allow-host", "*.example.com").OK().Prints("hello\n")
	if others.Load() == 0 {
		t.Error("the name server saw no query")
	}
}

func TestBackgroundJobKeepsItsProxy(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("curl")
	w.Write(w.Outside+"/greeting", "hello\n")
	newTestNetwork(t, w).serveWeb(w.Outside)
	w.Write("later", `#!/bin/bash
for ((i = 0; i < 1200; i++)); do [[ -e go ]] && break; sleep 0.05; done
for host in listed other; do curl -fs "https://$host.example.com/greeting" || echo refused; done >got.new
mv got.new got
`)
	w.Guarded("./later >/dev/null 2>&1 &", "--allow-host", "listed.example.com:443").OK()
	w.Write("go", "")
	w.Await("the job", func() bool { return w.Exists("got") })
	w.Bare("cat got").Prints("hello\nrefused\n")
	w.Bare("./later && cat got").OK().Prints("hello\nhello\n")
}
