package proxy

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/internal/policy/hostpattern"
)

const (
	httpPort = 80
	// chunked is the length of a body that comes in chunks.
	chunked = -1
)

// request is what a client asks of the proxy.
type request struct {
	head
	method, version string
	host            hostpattern.Host
	path            string // with the query
	length          int64  // of the body
}

func (r request) tunnels() bool { return r.method == "CONNECT" }

func readRequest(in *bufio.Reader) (request, error) {
	h, err := readHead(in)
	if err != nil {
		return request{}, err
	}
	words := strings.Split(h.line, " ")
	if len(words) != 3 || !isToken(words[0]) || strings.Contains(h.line, "\t") || words[2] != "HTTP/1.1" && words[2] != "HTTP/1.0" {
		return request{}, errors.New("it is not HTTP/1")
	}
	r := request{head: h, method: words[0], version: words[2]}
	authority := words[1]
	if !r.tunnels() {
		if authority, r.path, err = splitURL(words[1]); err != nil {
			return request{}, err
		}
	}
	if r.host, err = hostpattern.ParseHost(authority); err != nil {
		return request{}, fmt.Errorf("its host is not valid: %w", err)
	}
	if r.tunnels() && r.host.Port == 0 {
		return request{}, errors.New("CONNECT needs a port")
	}
	r.host.Port = cmp.Or(r.host.Port, httpPort)
	r.length, err = r.bodyLength()
	return r, err
}

// splitURL leaves the path as the client wrote it.
func splitURL(url string) (authority, path string, err error) {
	scheme, rest, _ := strings.Cut(url, "://")
	if !strings.EqualFold(scheme, "http") {
		return "", "", errors.New("it needs a whole http:// URL, or CONNECT for anything else")
	}
	if i := strings.IndexAny(rest, "/?"); i >= 0 {
		rest, path = rest[:i], rest[i:]
	}
	return rest[strings.LastIndexByte(rest, '@')+1:], "/" + strings.TrimPrefix(path, "/"), nil
}

func (r request) bodyLength() (int64, error) {
	lengths, codings := r.values("Content-Length"), r.values("Transfer-Encoding")
	switch {
	case len(lengths)+len(codings) == 0:
		return 0, nil
	case len(lengths)+len(codings) > 1:
	case len(lengths) == 1:
		if length, err := strconv.ParseUint(lengths[0], 10, 63); err == nil {
			return int64(length), nil
		}
	case strings.ToLower(codings[0]) == "chunked" && len(codings[0]) == len("chunked") && r.version == "HTTP/1.1":
		return chunked, nil
	}
	return 0, errors.New("the length of its body is not clear")
}

// outgoing returns the head to send to the host, or to via. It names the host
// that was checked, whatever Host field the client sent.
func (r request) outgoing(via *upstream) head {
	host := r.host
	if r.tunnels() {
		return head{"CONNECT " + host.String() + " HTTP/1.1", slices.Concat([]field{{"Host", host.String()}}, via.credentials)}
	}
	if host.Port == httpPort {
		host.Port = 0
	}
	target, fields := r.path, slices.Concat([]field{{"Host", host.String()}}, r.passedOn("host"))
	if via != nil {
		target, fields = "http://"+host.String()+r.path, append(fields, via.credentials...)
	}
	return head{r.method + " " + target + " " + r.version, fields}
}

// copyBody passes on the request's body and not a byte more.
func (r request) copyBody(out io.Writer, in *bufio.Reader) error {
	if r.length != chunked {
		_, err := io.CopyN(out, in, r.length)
		return err
	}
	for {
		line, err := readLine(in, maxHead)
		if err != nil {
			return err
		}
		digits, _, _ := strings.Cut(line, ";")
		size, err := strconv.ParseUint(strings.TrimRight(digits, " \t"), 16, 63)
		if err != nil {
			return err
		}
		if size == 0 {
			trailer, err := readFields(in, maxHead)
			if err != nil {
				return err
			}
			return head{"0", trailer}.write(out)
		}
		if err := copyChunk(out, in, int64(size)); err != nil {
			return err
		}
	}
}

func copyChunk(out io.Writer, in *bufio.Reader, size int64) error {
	if _, err := fmt.Fprintf(out, "%x\r\n", size); err != nil {
		return err
	}
	if _, err := io.CopyN(out, in, size); err != nil {
		return err
	}
	if end, err := readLine(in, len("\r")); err != nil || end != "" {
		return errors.New("a chunk is longer than it says")
	}
	_, err := io.WriteString(out, "\r\n")
	return err
}
