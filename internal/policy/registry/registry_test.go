//go:build unix

package registry_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/guardrun/guardrun/internal/policy/registry"
)

func TestHosts(t *testing.T) {
	home := t.TempDir()
	for name, text := range map[string]string{
		".npmrc":                    "\ufeffregistry=http://me:word@npm.example.com:4873/\r\n; registry=http://old.example.com:1/\r\n",
		".m2/settings.xml":          "<proxy><host>maven.example.com</host>\n<port>8080</port></proxy><url>https://nexus.example.com:8443</url>",
		".gradle/gradle.properties": "systemProp.https.proxyHost = gradle.example.com\nsystemProp.https.proxyPort = 3129\ndb=postgres://db.example.com:5432\n",
		".gitconfig":                "[http]\nproxy = socks5h://[::1]\n",
	} {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var got []string
	for _, host := range registry.Hosts([]string{
		"HOME=" + home, "https_proxy=127.0.0.1:3128", "GOPROXY=http://a.example.com:81,http://b.example.com|direct", "DATABASE_URL=postgres://db.example.com:5432",
	}) {
		got = append(got, host.String())
	}
	for _, want := range []string{
		"npm.example.com:4873", "maven.example.com:8080", "nexus.example.com:8443", "gradle.example.com:3129", "[::1]:1080",
		"127.0.0.1:3128", "a.example.com:81", "b.example.com:80",
	} {
		if !slices.Contains(got, want) {
			t.Errorf("%s is not among %q", want, got)
		}
	}
	if slices.Contains(got, "db.example.com:5432") || slices.Contains(got, "old.example.com:1") {
		t.Errorf("a database or a comment counts: %q", got)
	}
}

func TestOnlyRegistriesAndProxiesCount(t *testing.T) {
	home := t.TempDir()
	for name, text := range map[string]string{
		".m2/settings.xml": "<url>http://localhost:8081/maven</url>\n<db.url>jdbc:postgresql://localhost:5432/app</db.url>\n",
		".gradle/gradle.properties": "corpRepoUrl=https://example.com:8443/jars\napp.url=http://localhost:3000/repo\n" +
			"reportUrl=http://localhost:3001\nrepo.db=jdbc:mysql://localhost:3306/app\n",
	} {
		path := filepath.Join(home, name)
		if os.Mkdir(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	var ports []uint16
	for _, host := range registry.Hosts([]string{"HOME=" + home}) {
		if host.Port != 443 { // the machine's own settings may name a registry
			ports = append(ports, host.Port)
		}
	}
	if want := []uint16{8081, 8443}; !slices.Equal(ports, want) {
		t.Errorf("got the ports %v, want %v", ports, want)
	}
}
