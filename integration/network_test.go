//go:build unix

package integration

import (
	"io"
	"net"
	"strings"
	"testing"
)

// reachScript prints what the greeter at PROTOCOL HOST PORT says, or "refused".
// A connection that merely hangs gives "timed out".
const reachScript = `#!/usr/bin/env python3
import socket, sys

protocol, host, port = sys.argv[1:]
try:
    s = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET,
                      socket.SOCK_STREAM if protocol == "tcp" else socket.SOCK_DGRAM)
    s.settimeout(30)
    if protocol == "tcp":
        s.connect((host, int(port)))
    else:
        s.sendto(b"?", (host, int(port)))
    print(s.recv(99).decode())
except OSError as error:
    print("timed out" if "timed out" in str(error) else "refused")
    sys.exit(1)
`

// greeter starts a server that says hello, and returns its port.
func greeter(t *testing.T, protocol, address string) (port string) {
	t.Helper()
	if protocol == "udp" {
		conn, err := net.ListenPacket(protocol, address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		go func() {
			for _, from, err := conn.ReadFrom(make([]byte, 1)); err == nil; _, from, err = conn.ReadFrom(make([]byte, 1)) {
				_, _ = conn.WriteTo([]byte("hello"), from)
			}
		}()
		_, port, _ = net.SplitHostPort(conn.LocalAddr().String())
		return port
	}
	listener, err := net.Listen(protocol, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.WriteString(conn, "hello")
			_ = conn.Close()
		}
	}()
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	return port
}

// serveScript says hello to two clients at HOST, and names its port in a file.
const serveScript = `#!/usr/bin/env python3
import os, socket, sys

host = sys.argv[1]
server = socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
server.settimeout(120)
with open("port.new", "w") as file:
    print(server.getsockname()[1], file=file)
os.rename("port.new", "port")
for _ in range(2):
    with server.accept()[0] as client:
        client.sendall(b"hello")
`

// startLocalServer starts serveScript under network = "local".
func startLocalServer(w *world, host string) (port string) {
	w.tb.Helper()
	w.Need("python3")
	w.Write("serve", serveScript)
	w.Write("reach", reachScript)
	w.Guarded("./serve "+host+" >/dev/null 2>serve.log &", "--network", "local").OK()
	w.Await("the server", func() bool { return w.Exists("port") || w.Exists("serve.log") && w.Read("serve.log") != "" })
	w.Bare("cat serve.log").Prints("")
	return strings.TrimSpace(w.Read("port"))
}

func TestSandboxNetworkLocalKeepsLoopback(t *testing.T) {
	t.Parallel()
	for _, host := range []string{"127.0.0.1", "::1"} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			probe, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
			if err != nil {
				unavailable(t, "the address "+host)
			}
			_ = probe.Close()
			w := newWorld(t)
			line := "./reach tcp " + host + " " + startLocalServer(w, host)
			w.Guarded(line, "--network", "local").OK().Prints("hello\n")
			w.Bare(line).OK().Prints("hello\n")

			usersOwn := greeter(t, "tcp", net.JoinHostPort(host, "0"))
			w.Guarded("./reach tcp "+host+" "+usersOwn, "--network", "local").OK().Prints("hello\n")
		})
	}
}
