//go:build toolchains

package integration

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const registryToken = "dummy-registry-token-5f3a9c"

func (d desk) putNode(folder string) string {
	return d.put(folder, condaSDKs, "bin/node", "bin/np[mx]", "lib/node_modules/npm", "lib/*.so*")
}

// useNVM sets up Node as nvm does.
func (d desk) useNVM() string {
	node := d.putNode(".nvm/versions/node/v22.0.0")
	d.Write(d.Home+"/.nvm/alias/default", "22\n")
	d.Env = append(d.Env, "NVM_DIR="+d.Home+"/.nvm", "NVM_BIN="+node+"/bin", "NVM_INC="+node+"/include/node")
	d.prepend(node + "/bin")
	return node
}

// manifestOf returns the fields of the package.json in an npm archive.
func manifestOf(t testing.TB, archive string) (fields map[string]json.RawMessage) {
	file, err := os.Open(archive)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	for entries := tar.NewReader(unzipped); err == nil && fields == nil; {
		var header *tar.Header
		if header, err = entries.Next(); err == nil && header.Name == "package/package.json" {
			err = json.NewDecoder(entries).Decode(&fields)
		}
	}
	if err != nil {
		t.Fatal(archive, err)
	}
	return fields
}

// serveRegistry starts an npm registry with one version of each package, and names
// it in ~/.npmrc. With a login, which is the text for that file, it wants registryToken.
func (d desk) serveRegistry(login string, archives ...string) (url string) {
	routes := http.NewServeMux()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if login != "" && r.Header.Get("Authorization") != "Bearer "+registryToken {
			http.Error(w, "log in", http.StatusUnauthorized)
			return
		}
		r.URL.RawPath = "" // a scope's slash comes escaped
		routes.ServeHTTP(w, r)
	}))
	d.tb.Cleanup(server.Close)
	serve := func(path, text string) {
		routes.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) })
	}
	for _, archive := range archives {
		fields, content := manifestOf(d.tb, archive), d.Read(archive)
		name, version := strings.Trim(string(fields["name"]), `"`), strings.Trim(string(fields["version"]), `"`)
		path, sum := fmt.Sprintf("/%s/-/%s-%s.tgz", name, filepath.Base(name), version), sha512.Sum512([]byte(content))
		fields["dist"] = fmt.Appendf(nil, `{"tarball": %q, "integrity": "sha512-%s"}`, server.URL+path, base64.StdEncoding.EncodeToString(sum[:]))
		manifest, err := json.Marshal(fields)
		d.must(err)
		serve(path, content)
		serve("/"+name+"/"+version, string(manifest))
		serve("/"+name, fmt.Sprintf(`{"name": %q, "dist-tags": {"latest": %[2]q}, "versions": {%[2]q: %s}}`, name, version, manifest))
	}
	settings := "registry=" + server.URL + "/\naudit=false\nfund=false\nupdate-notifier=false\nfetch-retries=0\n"
	if login != "" {
		settings += strings.TrimPrefix(server.URL, "http:") + "/:_authToken=" + login + "\n"
	}
	d.Write(d.Home+"/.npmrc", settings)
	return server.URL
}

const isNumber = npmArchives + "/is-number-7.0.0.tgz"

// writeNodeApp writes a package whose test wants true from a call of a dependency.
func (d desk) writeNodeApp(name, version string) {
	d.Write("package.json", fmt.Sprintf(`{"name": "app", "scripts": {"test": "node --test"}, "dependencies": {%q: %q}}`, name, version))
	d.Write("app.test.js", fmt.Sprintf(`require("node:test")("it", () => require("node:assert").ok(require(%q)(42)));`, name))
	d.commit("node_modules")
}

func TestHeavyHomeNVM(t *testing.T) {
	d := newDesk(t)
	node := d.useNVM()
	d.serveRegistry("", npmArchives+"/typescript-5.9.2.tgz")
	d.Write("package.json", `{"name": "app", "scripts": {"build": "tsc", "test": "node --test"}, "devDependencies": {"typescript": "^5"}}`)
	d.Write("tsconfig.json", `{"compilerOptions": {"outDir": "dist", "lib": ["es5"], "skipLibCheck": true}}`)
	d.Write("sum.ts", "export const sum = (a: number, b: number) => a + b;\n")
	d.Write("sum.test.js", `require("node:test")(process.execPath, () => require("node:assert").equal(require("./dist/sum").sum(1, 2), 3));`)
	d.commit("node_modules", "dist")
	d.works("npm install", 0)
	d.works("npm run build && npm test", 0).Shows(node, "pass 1")
	d.works("npx tsc --version", 0).Shows("5.9.2")
	d.staysPrivate()
}

func TestHeavyHomeMise(t *testing.T) {
	for _, form := range []string{"shims", "exec"} {
		t.Run(form, func(t *testing.T) {
			d := newDesk(t)
			node := d.putNode(".local/share/mise/installs/node/22.0.0")
			d.put(".local", filepath.Dir(extraTools), "bin/mise", "lib/*.so*")
			d.prepend(d.Home + "/.local/bin")
			d.Setenv("MISE_OFFLINE", "1")
			d.Write(d.Home+"/.config/mise/config.toml", "[settings]\nexperimental = true\n")
			d.Write("mise.toml", "[tools]\nnode = '22.0.0'\n[env]\nGREETING = 'hello'\n[tasks.test]\nrun = 'npm test && echo $GREETING && which node'\n")
			d.serveRegistry("", isNumber)
			d.writeNodeApp("is-number", "^7")
			d.Bare("mise trust && mise reshim").OK()
			if form == "shims" {
				d.prepend(d.Home + "/.local/share/mise/shims")
				d.works("npm install && npm test && node -p process.execPath", 0).Shows("pass 1", node)
			} else {
				d.works("mise exec -- npm install && mise run test", 0).Shows("pass 1", "hello", node)
			}
			d.staysPrivate()
		})
	}
}

func TestHeavyHomeMonorepo(t *testing.T) {
	d := newDeskAt(t, "code/mono")
	d.useNVM()
	d.serveRegistry("", isNumber)
	d.Write("package.json", `{"name": "mono", "workspaces": ["packages/*"]}`)
	d.Write("settings.json", `{"answer": 42}`)
	d.Write("packages/lib/package.json", `{"name": "lib", "version": "1.0.0", "dependencies": {"is-number": "^7"}}`)
	d.Write("packages/lib/index.js", `module.exports = require("is-number");`)
	d.Write("packages/app/package.json", `{"name": "app", "scripts": {"test": "node --test"}, "dependencies": {"lib": "*"}}`)
	d.Write("packages/app/app.test.js", `require("node:test")("it", () => require("node:assert").ok(require("lib")(require("../../settings.json").answer)));`)
	d.commit("node_modules")
	d.Dir = d.Path("packages/app")
	d.works("npm install && npm test", 0).Shows("pass 1")
	d.Dir = d.Project
	d.staysPrivate()
}

// The project is a repository of its own, and the workspace with its packages lies above it.
func TestHeavyHomeWorkspaceAbove(t *testing.T) {
	d := newDeskAt(t, "code/mono/packages/app")
	d.useNVM()
	d.serveRegistry("", isNumber)
	d.Write("../../package.json", `{"name": "mono", "workspaces": ["packages/*"]}`)
	d.writeNodeApp("is-number", "^7")
	d.Bare("npm install && test -d ../../node_modules/is-number").OK()
	d.works("npm test", 0).Shows("pass 1")
	d.staysPrivate()
}

func TestHeavyHomeNodeNeighbour(t *testing.T) {
	d := newDesk(t)
	d.useNVM()
	d.serveRegistry("")
	d.Write("../lib/package.json", `{"name": "lib", "version": "1.0.0", "main": "src/index.js"}`)
	d.Write("../lib/src/index.js", `module.exports = Number.isInteger;`)
	d.writeNodeApp("lib", "file:../lib")
	d.works("npm install", 0)
	d.works("npm test", 1).Shows("pass 1")
	d.staysPrivate()
}

func TestHeavyHomePrivateRegistry(t *testing.T) {
	for name, login := range map[string]string{"file": registryToken, "variable": "${NPM_TOKEN}"} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.useNVM()
			if name == "variable" {
				d.Setenv("NPM_TOKEN", registryToken)
			}
			d.Write(d.Outside+"/package/package.json", `{"name": "@corp/check", "version": "1.0.0", "scripts": {"postinstall": "cat ~/.npmrc > seen; env >> seen"}}`)
			d.Write(d.Outside+"/package/index.js", `module.exports = Number.isInteger;`)
			d.Bare(`cd "$OUTSIDE" && tar czf check.tgz package`).OK()
			d.serveRegistry(login, d.Outside+"/check.tgz")
			d.writeNodeApp("@corp/check", "^1")
			d.works("npm install", 0)
			if seen := d.Read("node_modules/@corp/check/seen"); strings.Contains(seen, registryToken) != *unguarded {
				t.Errorf("the install script saw:\n%s", seen)
			}
			d.works("npm test", 0).Shows("pass 1")
			d.Bare("rm -r ~/.npm/_cacache").OK()
			d.works("npm ci && npm view @corp/check version", 0).Shows("1.0.0")
			d.staysPrivate()
		})
	}
}

// The person's server needs one allow. One that the tests start needs none.
func TestHeavyHomePostgreSQL(t *testing.T) {
	d := newDesk(t)
	servers, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	d.prepend(servers...)
	d.Need("initdb")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	d.must(err)
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	d.must(listener.Close())
	d.Setenv("DATABASE_URL", "postgres://app:dummy@127.0.0.1:"+port+"/postgres")
	d.Write("server", "#!/bin/sh\ninitdb -NU app \"$1\" && pg_ctl -wD \"$1\" -l \"$1/log\" -o '-h 127.0.0.1 -p "+port+" -k \"\"' start\n")
	d.Write("test_db.py", `import os, unittest, psycopg2
class Test(unittest.TestCase):
    def test_rows(self):
        cursor = psycopg2.connect(os.environ["DATABASE_URL"]).cursor()
        cursor.execute("create temporary table t as select 42; select * from t")
        self.assertEqual(cursor.fetchall(), [(42,)])
`)
	d.Write("Makefile", "test:\n\tpython3 -m unittest\nalone:\n\t./server $$TMPDIR/db\n\tpython3 -m unittest\n\tpg_ctl -D $$TMPDIR/db stop\n")
	d.commit("__pycache__")
	d.works("make alone", 0).Says("Ran 1 test")
	d.Bare("./server ~/db").OK()
	defer d.Bare("pg_ctl -D ~/db stop")
	d.works("make test", 1).Says("Ran 1 test")
	if !*unguarded {
		d.Write("fix.py", "import unittest, test_db\nunittest.main(test_db)\n")
		d.Guardrun("-c", "python3 fix.py").Fails().Says("OperationalError")
	}
	d.staysPrivate()
}

// A task runner is the project's code, so the npm below it has a login only after an allow.
func TestHeavyHomePrivateRegistryBelowMake(t *testing.T) {
	for name, login := range map[string]string{"file": registryToken, "variable": "${NPM_TOKEN}"} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.useNVM()
			if name == "variable" {
				d.Setenv("NPM_TOKEN", registryToken)
			}
			d.serveRegistry(login, isNumber)
			d.Write("Makefile", "deps:\n\tnpm install\n")
			d.writeNodeApp("is-number", "^7")
			d.works("make deps", 1)
		})
	}
}
