package registry

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardrun/guardrun/roots"
)

func TestRedirects(t *testing.T) {
	for _, c := range []struct {
		command, file, text string
		redirects           bool
	}{
		{"npm ci", ".npmrc", "\ufeff# ${NPM_TOKEN}\r\nsave-exact = true\r\nlegacy-peer-deps\r\nomit[]=dev\r\n", false},
		{"npm ci", ".npmrc", "registry=https://own.example.com/\n//own.example.com/npm/:_authToken=${NPM_TOKEN}\n", false},
		{"npm ci", ".npmrc", "@corp:registry=https://login.example.com/\n", false},
		{"npm ci", ".npmrc", "//other.example.com/:_authToken=written-out\n", false},
		{"npm ci", ".npmrc", "//other.example.com/:_authToken=${NPM_TOKEN}\n", true},
		{"npm ci", ".npmrc", `//other.example.com/:_authToken="\u0024{NPM_TOKEN}"`, true},
		{"npm ci", ".npmrc", "//own.example.com:8443/:_authToken=${NPM_TOKEN}\n", true},
		{"npm ci", ".npmrc", "registry=https://own.example.com:443@other.example.com/\n", true},
		{"npm ci", ".npmrc", "registry=http://own.example.com/\n", true},
		{"npm ci", ".npmrc", "# note\rhttps-proxy=http://other.example.com\n", true},
		{"npm ci", ".npmrc", "strict-ssl=false\n", true},
		{"npm ci", ".npmrc", "userconfig=more\n", true},
		{"npm ci", ".npmrc", "tag=${NPM_TOKEN?}\n", true},
		{"npm ci", ".npmrc", `tag="\u0024{NPM_TOKEN}"`, true},
		{"npm ci", ".npmrc", "x:_authToken=${NPM_TOKEN}\n", true},
		{"npm ci", ".pnpmfile.cjs", "", false},
		{"npm ci --https-proxy http://other.example.com", "none", "", true},
		{"npm ci --registry=https://own.example.com --noproxy x", "none", "", false},
		{"pnpm i", ".pnpmfile.cjs", "", true},
		{"pnpm i", "pnpm-workspace.yaml", "packages:\n  - 'apps/*'\n  - plugins/*\ncatalog:\n  '@x/proxy': ^1\n  http-proxy-agent: ^7\n", false},
		{"pnpm i", "pnpm-workspace.yaml", "httpsProxy: other.example.com\n", true},
		{"pnpm i", "pnpm-workspace.yaml", "{a: 1, https-proxy: other}\n", true},
		{"pnpm i", "pnpm-workspace.yaml", "configDependencies:\n  x: 1\n", true},
		{"yarn", ".yarnrc", "network-timeout 600000\nregistry \"https://own.example.com\"\n", false},
		{"yarn", ".yarnrc", "\"https-proxy\" \"http://other.example.com\"\n", true},
		{"yarn", ".yarnrc.yml", "nodeLinker: node-modules\nnpmScopes:\n  corp:\n    npmRegistryServer: \"https://own.example.com\"\n", false},
		{"yarn", ".yarnrc.yml", "npmRegistryServer: https://own.example.com\n  x@other.example.com\n", true},
		{"yarn", ".yarnrc.yml", "npmScopes:\n  corp:\n    npmAuthToken: \"${NPM_TOKEN:-}\"\n", true},
		{"yarn", ".yarnrc.yml", "httpsProxy: http://other.example.com\n", true},
		{"yarn", ".yarnrc.yml", "cacheFolder: ${NPM_TOKEN}\n", true},
		{"yarn", ".yarnrc.yml", "plugins:\n  - path: x.cjs\n", true},
		{"bun i", "bunfig.toml", "[install.scopes]\ncorp = { token = '$NPM_TOKEN', url = 'https://other.example.com' }\n", true},
		{"uv sync", "pyproject.toml", "[project.urls]\nhome = 'https://other.example.com'\n[[tool.uv.index]]\nurl = 'https://own.example.com/simple'\n", false},
		{"uv sync", "pyproject.toml", "[[tool.uv.index]]\nname = 'corp'\nurl = 'https://other.example.com/simple'\n", true},
		{"poetry install", "pyproject.toml", "[[tool.poetry.source]]\nname = 'corp'\nurl = 'https://other.example.com/simple'\n", true},
		{"cargo build", ".cargo/config.toml", "[build]\njobs = 2\n[registries.corp]\nindex = 'sparse+https://own.example.com/'\n", false},
		{"cargo build", ".cargo/config.toml", "http.proxy = 'other.example.com:80'\n", true},
	} {
		top, _ := filepath.EvalSymlinks(t.TempDir())
		for name, text := range map[string]string{
			"home/.npmrc":   "@corp:registry=https://own.example.com/npm/\n//login.example.com/:_authToken=x\n",
			"app/" + c.file: c.text, "app/below/keep": "",
		} {
			path := filepath.Join(top, name)
			if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, []byte(text), 0o666) != nil {
				t.Fatal("cannot write", path)
			}
		}
		check := Check{Roots: roots.Roots{Places: []roots.Root{{Path: top + "/app", Zone: roots.InProject}}}, Env: []string{"HOME=" + top + "/home"}}
		found := check.Redirects(strings.Fields(c.command), nil, top+"/app/below")
		if len(found) > 0 != c.redirects {
			t.Errorf("%s with %s %q: got %v", c.command, c.file, c.text, found)
		}
		for _, b := range found {
			check.Allowed = append(check.Allowed, b.Want.Target)
		}
		if left := check.Redirects(strings.Fields(c.command), nil, top+"/app/below"); len(left) > 0 {
			t.Errorf("%s with %s %q: once allowed, got %v", c.command, c.file, c.text, left)
		}
	}
}
