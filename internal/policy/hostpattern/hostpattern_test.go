package hostpattern

import (
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	for _, row := range []struct {
		pattern, host string
		want          bool
	}{
		{"example.com", "example.com:443", true},
		{"example.com", "EXAMPLE.com.:80", true},
		{" Example.COM. ", "example.com:22", true},
		{"example.com", "www.example.com:443", false},
		{"example.com", "example.com.example.org:443", false},
		{"example.com:443", "example.com:443", true},
		{"example.com:443", "example.com:80", false},
		{"*.example.com", "a.b.example.com:443", true},
		{"*.example.com", "example.com:443", false},
		{"*.example.com", "notexample.com:443", false},
		{"*.example.com:443", "a.example.com:8443", false},
		{"*.example.com", "192.0.2.1:443", false},
		{"192.0.2.1", "192.0.2.1:80", true},
		{"192.0.2.1", "[::ffff:192.0.2.1]:80", true},
		{"192.0.2.1", "192.0.2.10:80", false},
		{"2001:db8::1", "[2001:DB8:0::1]:80", true},
		{"[2001:db8::1]:443", "[2001:db8::1]:80", false},
		{"localhost", "127.0.0.1:80", false},
	} {
		pattern, err := Parse(row.pattern)
		if err != nil {
			t.Fatal(err)
		}
		host, err := ParseHost(row.host)
		if err != nil {
			t.Fatal(err)
		}
		if got := pattern.Match(host); got != row.want {
			t.Errorf("%q matches %q: got %v", row.pattern, row.host, got)
		}
		if again, err := ParseHost(host.String()); err != nil || again != host {
			t.Errorf("%q does not read back from %q: %v", row.host, host, err)
		}
	}
}

func TestBadPatterns(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "empty",
		":":                              "port",
		":80":                            "empty",
		"a..example.com":                 "empty",
		strings.Repeat("a", 64) + ".com": "too long",
		"https://example.com":            "no scheme",
		"192.0.2.0/24":                   "address range",
		"*":                              "start of a name",
		"*example.com":                   "start of a name",
		"a.*.example.com":                "start of a name",
		"*.192.0.2.1":                    "start of a name",
		"example.com:0":                  "port",
		"example.com:65536":              "port",
		"example.com:https":              "port",
		"example.com, example.org":       "ASCII",
		"\u212a.example.com":             "ASCII", // the Kelvin sign, whose lower case is k
		"[example.com]":                  "ASCII",
		"[fe80::1%eth0]":                 "ASCII",
		"127.1":                          "four decimal",
		"0x7f000001":                     "four decimal",
		"0177.0.0.1":                     "four decimal",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want an error with %q", text, err, want)
		}
	}
}
