package proxy

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/sandbox/policy"
)

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s %s %d", r.Method, r.Host, r.RequestURI, len(body))
}

func TestRealClient(t *testing.T) {
	plain, secure := httptest.NewServer(http.HandlerFunc(echo)), httptest.NewTLSServer(http.HandlerFunc(echo))
	defer plain.Close()
	defer secure.Close()
	r := newRig(t, map[string]string{
		"192.0.2.1:80": plain.Listener.Addr().String(), "192.0.2.1:443": secure.Listener.Addr().String(),
	}, []string{"example.com"})
	client := secure.Client()
	transport := client.Transport.(*http.Transport)
	transport.DialContext, transport.Proxy = nil, http.ProxyURL(&url.URL{Scheme: "http", Host: r.listener.Addr().String()})

	large := strings.Repeat("x", 3<<20)
	for _, scheme := range []string{"http", "https"} {
		// A reader of unknown length is sent in chunks.
		for _, body := range []io.Reader{strings.NewReader(large), io.MultiReader(strings.NewReader(large))} {
			response, err := client.Post(scheme+"://example.com/@a%2fb?q=1", "text/plain", body)
			if err != nil {
				t.Fatal(err)
			}
			got, _ := io.ReadAll(response.Body)
			response.Body.Close()
			if want := fmt.Sprint("POST example.com /@a%2fb?q=1 ", len(large)); string(got) != want {
				t.Errorf("%s: got %q, want %q", scheme, got, want)
			}
		}
	}
	if _, err := client.Get("https://example.org/"); err == nil || !strings.Contains(err.Error(), "example.org:443: it is not in allow_hosts") {
		t.Errorf("an unlisted host gave %v", err)
	}
}

func TestRefusalExplains(t *testing.T) {
	r := newRig(t, nil, []string{"example.com:443"})
	for request, target := range map[string]string{
		"CONNECT example.org:443 HTTP/1.1\r\nHost: example.com:443\r\n\r\n":                  "example.org:443",
		"GET http://example.com/ HTTP/1.1\r\n\r\n":                                           "example.com:80",
		"GET http://example.com:443@example.org/ HTTP/1.1\r\n\r\n":                           "example.org:80",
		"CONNECT 192.0.2.1:443 HTTP/1.0\r\n\r\n":                                             "192.0.2.1:443",
		"PUT http://localhost/ HTTP/1.1\nContent-Length: 9\n\n" + strings.Repeat("x", 1<<20): "localhost:80",
	} {
		want := policy.Blocked{
			Act: "connect", Target: target, Reason: "it is not in allow_hosts",
			Hint: `to allow it, add "` + target + `" to allow_hosts under [sandbox]`,
			Want: vocab.Want{Kind: vocab.WantHost, Target: target},
		}
		if reply := r.send(t, request); !strings.HasPrefix(reply, "HTTP/1.1 403 ") || !strings.HasSuffix(reply, "guardrun: hint: "+want.Hint+"\n") {
			t.Errorf("%s: got %q", target, reply)
		}
		if looked, dialled, refusals := r.history(); len(looked)+len(dialled) > 0 || !reflect.DeepEqual(refusals, []policy.Blocked{want}) {
			t.Errorf("%s: looked up %v, dialled %v, reported %v", target, looked, dialled, refusals)
		}
	}
}

func TestDialsOnlyCheckedAddresses(t *testing.T) {
	for _, row := range []struct {
		allow, host string
		dialled     []string
		says        string
	}{
		{"*.example.com", "www.example.com", []string{"192.0.2.1:443"}, "no route"},
		{"*.example.com", "mixed.example.com", []string{"192.0.2.1:443"}, "no route"},
		{"*.example.com", "inner.example.com", nil, `add "10.0.0.5:443" to allow_hosts`},
		{"*.example.com 10.0.0.5:80", "inner.example.com", nil, "the private address 10.0.0.5"},
		{"*.example.com 10.0.0.5", "inner.example.com", []string{"10.0.0.5:443"}, "no route"},
		{"10.0.0.5", "inner.example.com", nil, `add "inner.example.com:443"`},
		{"*.example.com", "loop.example.com", nil, "the loopback address"},
		{"*.example.com", "missing.example.com", nil, "no such host"},
		{"localhost", "localhost", []string{"127.0.0.1:443"}, "no route"},
	} {
		r := newRig(t, nil, strings.Fields(row.allow))
		reply := r.send(t, "CONNECT "+row.host+":443 HTTP/1.1\r\n\r\n")
		if _, dialled, _ := r.history(); !slices.Equal(dialled, row.dialled) || !strings.Contains(reply, row.says) {
			t.Errorf("%s with %s: dialled %v and answered %q", row.host, row.allow, dialled, reply)
		}
	}
}

func TestTunnelSkipsDeadAddresses(t *testing.T) {
	address, heard := recorder(t, "hello")
	r := newRig(t, map[string]string{"[2001:db8::1]:22": silent, "192.0.2.1:22": address}, []string{"*.example.com"})
	reply := r.send(t, "CONNECT several.example.com:22 HTTP/1.1\r\n\r\nearly")
	if want := "HTTP/1.1 200 Connection established\r\n\r\nhello"; reply != want {
		t.Fatalf("got %q, want %q", reply, want)
	}
	if got := <-heard; got != "early" {
		t.Errorf("the server heard %q", got)
	}
}

func TestWhatIsPassedOn(t *testing.T) {
	const (
		second = "GET http://example.org/ HTTP/1.1\r\nHost: example.org\r\n\r\n"
		own    = "http_proxy=http://me:p%40ss@proxy.example.com:3128"
		auth   = "Proxy-Authorization: Basic bWU6cEBzcw==\r\n"
	)
	for name, row := range map[string]struct{ env, request, want string }{
		"second request": {
			"", "GET http://example.com?q HTTP/1.1\r\nHost: example.org\r\nProxy-Connection: keep-alive\r\nx-a: 1\r\n\r\n" + second,
			"GET /?q HTTP/1.1\r\nHost: example.com\r\nx-a: 1\r\nConnection: close\r\n\r\n",
		},
		"second request after a body": {
			own, "PUT http://example.com/ HTTP/1.1\r\nContent-Length: 2\r\nProxy-Authorization: other\r\n\r\nab" + second,
			"PUT http://example.com/ HTTP/1.1\r\nHost: example.com\r\nContent-Length: 2\r\nConnection: close\r\n" + auth + "\r\nab",
		},
		"second request after chunks": {
			own, "PUT http://example.com/ HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n02;x\nab\n0\r\nSum: 1\r\n\r\n" + second,
			"PUT http://example.com/ HTTP/1.1\r\nHost: example.com\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n" + auth +
				"\r\n2\r\nab\r\n0\r\nSum: 1\r\n\r\n",
		},
		"tunnel to a name that only the user's proxy knows": {
			"HTTPS_PROXY=me:p%40ss@proxy.example.com:3128", "CONNECT missing.example.com:443 HTTP/1.1\r\n\r\nearly",
			"CONNECT missing.example.com:443 HTTP/1.1\r\nHost: missing.example.com:443\r\n" + auth + "\r\nearly",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address, heard := recorder(t, "HTTP/1.1 200 OK\r\nConnection: keep-alive\r\n\r\n")
			r := newRig(t, map[string]string{"192.0.2.1:80": address, "192.0.2.2:80": address, "proxy.example.com:3128": address},
				[]string{"example.com", "*.example.com"}, row.env)
			if reply := r.send(t, row.request); !strings.HasPrefix(reply, "HTTP/1.1 200 ") || strings.Contains(reply, "keep-alive") {
				t.Fatalf("got %q", reply)
			}
			if diff := cmp.Diff(row.want, <-heard); diff != "" {
				t.Error(diff)
			}
			if _, dialled, _ := r.history(); len(dialled) != 1 {
				t.Errorf("dialled %v", dialled)
			}
		})
	}
}

func TestContinue(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(echo))
	defer server.Close()
	conn := newRig(t, map[string]string{"192.0.2.1:80": server.Listener.Addr().String()}, []string{"example.com"}).connect(t)
	in := bufio.NewReader(conn)
	for _, step := range [][2]string{{"PUT http://example.com/ HTTP/1.1\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n", "100"}, {"ab", "200"}} {
		fmt.Fprint(conn, step[0])
		if response, err := readHead(in); err != nil || response.status() != step[1] {
			t.Fatalf("got %q, %v; want %s", response.line, err, step[1])
		}
	}
}

func TestChoiceOfOwnProxy(t *testing.T) {
	const own, direct = "proxy.example.com:80", "192.0.2.1:443"
	for _, row := range []struct{ env, host, want string }{
		{"https_proxy=proxy.example.com HTTPS_PROXY=other.example.com", "www.example.com", own},
		{"https_proxy= ALL_PROXY=proxy.example.com", "www.example.com", own},
		{"http_proxy=proxy.example.com", "www.example.com", direct},
		{"all_proxy=proxy.example.com no_proxy=example.org,example.com", "www.example.com", direct},
		{"all_proxy=proxy.example.com NO_PROXY=.example.com:443", "www.example.com", direct},
		{"all_proxy=proxy.example.com no_proxy=*", "www.example.com", direct},
		{"all_proxy=proxy.example.com no_proxy=ample.com,example.com:80", "www.example.com", own},
		{"all_proxy=proxy.example.com no_proxy=192.0.2.0/24", "192.0.2.1", direct},
		{"all_proxy=proxy.example.com", "localhost", "127.0.0.1:443"},
		{"all_proxy=proxy.example.com", "inner.example.com", ""},
		{"all_proxy=proxy.example.com no_proxy=*", "example.org", ""},
	} {
		r := newRig(t, nil, []string{"*.example.com", "192.0.2.1", "localhost"}, strings.Fields(row.env)...)
		r.send(t, "CONNECT "+row.host+":443 HTTP/1.1\r\n\r\n")
		if _, dialled, _ := r.history(); strings.Join(dialled, " ") != row.want {
			t.Errorf("%s with %s: dialled %v, want %q", row.host, row.env, dialled, row.want)
		}
	}
}

func TestOwnProxyRefuses(t *testing.T) {
	address, _ := recorder(t, "HTTP/1.1 407 Who are you\r\n\r\n")
	r := newRig(t, map[string]string{"proxy.example.com:80": address}, []string{"example.com"}, "https_proxy=proxy.example.com")
	if reply := r.send(t, "CONNECT example.com:443 HTTP/1.1\r\n\r\n"); !strings.Contains(reply, `your own proxy: it answered "HTTP/1.1 407`) {
		t.Errorf("got %q", reply)
	}
}

func TestStartRejects(t *testing.T) {
	if _, err := Start([]string{"https://example.com"}, nil, nil); err == nil {
		t.Error("a URL was taken for a host")
	}
	_, err := Start(nil, []string{"ALL_PROXY=socks5://me:secret@proxy.example.com"}, nil)
	if err == nil || !strings.Contains(hint.Of(err), "ALL_PROXY") || strings.Contains(err.Error(), "secret") {
		t.Errorf("a SOCKS proxy gave %v", err)
	}
}

func badRequests() []string {
	const put = "PUT http://example.com/ HTTP/1.1\r\n"
	return []string{
		"\x16\x03\x01",
		"GET / HTTP/1.1\r\nHost: example.com\r\n\r\n",
		"GET https://example.com/ HTTP/1.1\r\n\r\n",
		"GET http://example.com/ HTTP/2\r\n\r\n",
		"GET http://example.com/\tx HTTP/1.1\r\n\r\n",
		"GET http://example.com#.example.org/ HTTP/1.1\r\n\r\n",
		"CONNECT example.com HTTP/1.1\r\n\r\n",
		put + "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
		put + "Content-Length: 1\r\nContent-Length: 2\r\n\r\n",
		put + "Content-Length: +1\r\n\r\n",
		put + "Content-Length : 1\r\n\r\n",
		put + "Transfer-Encoding: gzip, chunked\r\n\r\n",
		put + "A: b\r\n c\r\n\r\n",
		put + "A: b\rHost: example.org\r\n\r\n",
	}
}

func TestBadRequests(t *testing.T) {
	r := newRig(t, nil, []string{"example.com"})
	const get = "GET http://example.com/ HTTP/1.1\r\n"
	for _, request := range append(badRequests(), get+strings.Repeat("A: b\r\n", maxHead)+"\r\n", get+"A: "+strings.Repeat("b", maxHead)+"\r\n\r\n") {
		if reply := r.send(t, request); !strings.HasPrefix(reply, "HTTP/1.1 400 ") {
			t.Errorf("%.80q: got %q", request, reply)
		}
	}
}

func TestEnv(t *testing.T) {
	r := newRig(t, nil, nil)
	address := "http://" + r.listener.Addr().String()
	want := []string{
		"A=b", "NODE_USE_ENV_PROXY=1", "http_proxy=" + address, "HTTP_PROXY=" + address, "https_proxy=" + address, "HTTPS_PROXY=" + address,
		"all_proxy=" + address, "ALL_PROXY=" + address, "no_proxy=" + loopback, "NO_PROXY=" + loopback,
	}
	if diff := cmp.Diff(want, r.Env([]string{"Https_Proxy=x", "A=b", "NO_PROXY=example.com", "NPM_CONFIG_PROXY=x"})); diff != "" {
		t.Error(diff)
	}
}

func TestCloseEndsTunnels(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(echo))
	defer server.Close()
	r := newRig(t, map[string]string{"192.0.2.1:80": server.Listener.Addr().String()}, []string{"example.com"})
	conn := r.connect(t)
	fmt.Fprint(conn, "CONNECT example.com:80 HTTP/1.1\r\n\r\n")
	in := bufio.NewReader(conn)
	if _, err := readHead(in); err != nil {
		t.Fatal(err)
	}
	r.Close()
	if rest, err := io.ReadAll(in); err != nil || len(rest) > 0 {
		t.Errorf("got %q, %v", rest, err)
	}
}
