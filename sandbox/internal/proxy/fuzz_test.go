package proxy

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/guardrun/guardrun/internal/testkit/fuzztest"
)

// tape is a connection in memory. It gives its text once ready is closed, and
// calls drained at the end of it.
type tape struct {
	net.Conn
	text    io.Reader
	ready   chan struct{}
	drained func()
	written bytes.Buffer
}

func (c *tape) Read(p []byte) (int, error) {
	if c.ready != nil {
		<-c.ready
	}
	n, err := c.text.Read(p)
	if err != nil && c.drained != nil {
		c.drained()
	}
	return n, err
}

func (c *tape) Write(p []byte) (int, error)   { return c.written.Write(p) }
func (*tape) Close() error                    { return nil }
func (*tape) SetDeadline(time.Time) error     { return nil }
func (*tape) SetReadDeadline(time.Time) error { return nil }

// FuzzRequest checks that any input gets an answer, that only the listed host is
// dialled, and that net/http finds at most one request in what is passed on.
func FuzzRequest(f *testing.F) {
	fuzztest.RequireLimits(f)
	const second = "GET http://example.org/ HTTP/1.1\r\n\r\n"
	for _, seed := range append(badRequests(),
		"CONNECT example.com:80 HTTP/1.1\r\n\r\nhello",
		"GET http://inner.example.com/ HTTP/1.0\r\n\r\n",
		"PUT http://example.com/a?b HTTP/1.1\r\nHost: example.org\r\nContent-Length: 2\r\n\r\nab"+second,
		"PUT http://example.com HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2;x\r\nab\r\n0\r\nA: b\r\n\r\n"+second,
	) {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	r := newRig(f, nil, []string{"example.com:80", "inner.example.com"})
	f.Fuzz(func(t *testing.T, input string, chained bool) {
		drained := make(chan struct{})
		client := &tape{text: strings.NewReader(input), drained: sync.OnceFunc(func() { close(drained) })}
		server := &tape{text: strings.NewReader("HTTP/1.1 200 OK\r\n\r\n"), ready: drained}
		s, want := &Server{allow: r.allow}, "192.0.2.1:80"
		if chained {
			want = "proxy.example.com:80"
			s.chain.plain = &upstream{address: want}
		}
		tunnels := strings.HasPrefix(input, "CONNECT ")
		s.network = network{r.lookup, func(_ context.Context, _, address string) (net.Conn, error) {
			if address != want && (!tunnels || address != "192.0.2.1:80") {
				t.Errorf("dialled %s", address)
			}
			return server, nil
		}}
		s.serve(t.Context(), client)
		r.history()

		if !strings.HasPrefix(client.written.String(), "HTTP/1.1 ") {
			t.Errorf("answered %q", client.written.String())
		}
		in := bufio.NewReader(&server.written)
		request, err := http.ReadRequest(in)
		if tunnels || err != nil {
			return
		}
		_, err = io.Copy(io.Discard, request.Body)
		if rest, _ := io.ReadAll(in); request.Host != "example.com" || err == nil && len(rest) > 0 {
			t.Errorf("passed on a request for %q, followed by %q", request.Host, rest)
		}
	})
}
