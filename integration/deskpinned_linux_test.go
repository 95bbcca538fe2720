//go:build toolchains

package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const (
	pnpm9  = npmArchives + "/pnpm-9.15.9.tgz"
	pnpm10 = npmArchives + "/pnpm-10.18.0.tgz"
)

// serveFolder starts a mirror that serves a new folder.
func (d desk) serveFolder() (dir, url string) {
	dir = d.Outside + "/mirror"
	d.Mkdir(dir)
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	d.tb.Cleanup(server.Close)
	return dir, server.URL
}

// cannotWrite shows that the project's code cannot add to a folder of the person's.
func (d desk) cannotWrite(folder string) {
	d.tb.Helper()
	d.Write("plant", "#!/bin/sh\necho started\nmkdir -p '"+folder+"/planted'\n")
	d.Bare("git add plant && git commit -qm plant").OK()
	if !*unguarded {
		d.Guardrun("-c", "./plant").Fails().Prints("started\n")
	}
	d.Bare("./plant").OK()
}

func (d desk) pinManager(manager string) {
	d.Write("package.json", strings.Replace(d.Read("package.json"), "{", `{"packageManager": "`+manager+`", `, 1))
}

// usePnpm installs pnpm 10 and writes a project. It returns pnpm's own folder.
func (d desk) usePnpm(login string) string {
	d.useNVM()
	own := d.Home + "/.local/share/pnpm"
	d.Setenv("PNPM_HOME", own)
	d.prepend(own)
	d.serveRegistry(login, isNumber, pnpm9)
	d.Bare("npm install --global " + pnpm10).OK()
	d.writeNodeApp("is-number", "^7")
	return own
}

func TestHeavyPnpmSharesThePersonsStore(t *testing.T) {
	d := newDesk(t)
	own := d.usePnpm(registryToken)
	d.works("pnpm install && pnpm store path", 0).Shows(own + "/store")
	d.Bare("pnpm add is-number").OK()
}

func TestHeavyPinnedPnpm(t *testing.T) {
	d := newDesk(t)
	own := d.usePnpm("")
	d.pinManager("pnpm@9.15.9")
	d.works("pnpm install && pnpm test", 0).Shows("using pnpm v9.15.9", "pass 1")
	if d.Exists(own+"/.tools") != *unguarded {
		t.Error("the pinned version is among the person's")
	}
	d.Bare("pnpm add is-number").OK()
	d.cannotWrite(own + "/.tools/pnpm/9.15.9")
}

// Any command can change the copy in the store, so only the person's copy gets their token.
func TestHeavyPinnedPnpmWithALogin(t *testing.T) {
	d := newDesk(t)
	d.usePnpm(registryToken)
	d.pinManager("pnpm@9.15.9")
	d.Guardrun("-c", "pnpm install").Fails().Shows("401").Says("pnpm --version")
	d.Bare("pnpm --version").OK()
	d.works("pnpm install", 0).Shows("using pnpm v9.15.9")
}

func TestHeavyPinnedCorepack(t *testing.T) {
	for name, version := range map[string]string{"pnpm": "9.15.9", "yarn": "4.9.2"} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.useNVM()
			registry := d.serveRegistry("", isNumber, pnpm9, npmArchives+"/yarnpkg-cli-dist-4.9.2.tgz")
			d.Env = append(d.Env, "COREPACK_NPM_REGISTRY="+registry, "COREPACK_INTEGRITY_KEYS=0", "COREPACK_DEFAULT_TO_LATEST=0")
			d.Write(d.Home+"/.yarnrc.yml", fmt.Sprintf("npmRegistryServer: %q\nunsafeHttpWhitelist: [127.0.0.1]\nenableTelemetry: false\n", registry))
			d.Bare("npm install --global " + npmArchives + "/corepack-0.34.0.tgz").OK()
			d.writeNodeApp("is-number", "^7")
			d.pinManager(name + "@" + version)
			d.works(name+" --version", 0).Prints(version + "\n")
			d.works(name+" install && "+name+" test", 0).Shows("pass 1")
			own := d.Home + "/.cache/node/corepack"
			if d.Exists(own) != *unguarded {
				t.Error("the pinned version is among the person's")
			}
			d.Bare(name + " --version").OK()
			d.works(name+" --version && echo ${COREPACK_HOME-own}", 0).Prints(version + "\nown\n")
			d.cannotWrite(own + "/v1/" + name + "/" + version)
		})
	}
}

// Corepack loads the copy in the store into the process that would have the token.
func TestHeavyPinnedCorepackWithALogin(t *testing.T) {
	d := newDesk(t)
	d.useNVM()
	d.Env = append(d.Env, "COREPACK_NPM_REGISTRY="+d.serveRegistry("", pnpm9), "COREPACK_INTEGRITY_KEYS=0", "COREPACK_DEFAULT_TO_LATEST=0")
	d.serveRegistry(registryToken, isNumber)
	d.Bare("npm install --global " + npmArchives + "/corepack-0.34.0.tgz").OK()
	d.writeNodeApp("is-number", "^7")
	d.pinManager("pnpm@9.15.9")
	d.Guardrun("-c", "pnpm install").Fails().Shows("401").Says("pnpm --version")
	d.Bare("pnpm --version").OK()
	d.works("pnpm install", 0).Shows("using pnpm v9.15.9")
}

// The mirror's release holds one program, since rustup does not look inside.
func TestHeavyPinnedRust(t *testing.T) {
	d := newDesk(t)
	d.useRustup()
	dir, url := d.serveFolder()
	d.Setenv("RUSTUP_DIST_SERVER", url)
	d.Write(dir+"/rustc/rust-installer-version", "3\n")
	d.Write(dir+"/rustc/components", "rustc\n")
	d.Write(dir+"/rustc/rustc/manifest.in", "file:bin/rustc\n")
	d.Write(dir+"/rustc/rustc/bin/rustc", "#!/bin/sh\necho rustc 1.80.0\n")
	sum := d.Bare("cd " + dir + " && tar czf rustc.tar.gz rustc && sha256sum rustc.tar.gz").OK().Stdout[:64]
	target := fmt.Sprintf("target.%s = { available = true, url = '%s/rustc.tar.gz', hash = '%s'", rustHost(), url, sum)
	d.Write(dir+"/dist/channel-rust-1.80.0.toml", fmt.Sprintf(`manifest-version = "2"
date = "2024-07-25"
profiles.minimal = ["rustc"]
[pkg.rustc]
version = "1.80.0"
%s }
[pkg.rust]
version = "1.80.0"
%[1]s, components = [{ pkg = "rustc", target = "%s" }], extensions = [] }
`, target, rustHost()))
	d.Bare("cd " + dir + "/dist && sha256sum *.toml > channel-rust-1.80.0.toml.sha256").OK()
	d.Write("rust-toolchain.toml", "[toolchain]\nchannel = '1.80.0'\n")
	d.commit()
	d.works("rustc --version", 0).Prints("rustc 1.80.0\n")
	d.works("cargo +stable --version", 0).Shows("cargo 1.")
	if d.Exists(d.Home+"/.rustup/toolchains/1.80.0-"+rustHost()) != *unguarded {
		t.Error("the pinned version is among the person's")
	}
	d.cannotWrite(d.Home + "/.rustup/toolchains")
}

// The download is a file: the Python that useUV set up, which the person then lacks.
func TestHeavyPinnedPython(t *testing.T) {
	d := newDesk(t)
	python, dir := d.useUV(), d.Outside
	d.Bare("tar -C " + python + " --exclude site-packages/* --exclude __pycache__ --transform 's|^|python/|S' -c bin lib/python3.12 | gzip -1 > " + dir + "/python.tar.gz").OK()
	name := python[strings.LastIndex(python, "/")+1:]
	version := strings.Split(name, "-")[1]
	d.Write(dir+"/downloads.json", fmt.Sprintf(`{%q: {"name": "cpython", "arch": {"family": %q}, "os": "linux", "libc": "gnu",
"major": 3, "minor": 12, "patch": %s, "prerelease": "", "url": "file://%s/python.tar.gz"}}`,
		name, strings.Split(rustHost(), "-")[0], strings.TrimPrefix(version, "3.12."), dir))
	d.Setenv("UV_PYTHON_DOWNLOADS_JSON_URL", dir+"/downloads.json")
	d.Bare("rm -r " + python).OK()
	d.Write(".python-version", "3.12\n")
	d.Write("pyproject.toml", uvProject("app", ""))
	d.Write("src/app/__init__.py", "ANSWER = 42\n")
	d.Write("test_app.py", pythonTest)
	d.commit(".venv", "__pycache__")
	d.works("uv run python -m unittest", 0).Says("Ran 1 test")
	if d.Exists(python) != *unguarded {
		t.Error("the pinned version is among the person's")
	}
	d.cannotWrite(d.Home + "/.local/share/uv/python")
}

func TestHeavyPinnedGradleWrapper(t *testing.T) {
	d := newDesk(t)
	d.useJava()
	d.useCandidate("gradle", "share/gradle-*")
	dir, url := d.serveFolder()
	d.Write("settings.gradle", "")
	d.Bare("cd ~/.sdkman/candidates/gradle && jar -c0Mf " + dir + "/gradle-bin.zip 1.0").OK()
	d.Bare("gradle --no-daemon -q wrapper --gradle-distribution-url " + url + "/gradle-bin.zip && rm -r ~/.gradle").OK()
	d.commit(".gradle")
	// The mirror is on loopback, and only the project names it.
	d.works("./gradlew --version", 1).Shows("Gradle ")
	d.usesOwnCopyLater("./gradlew --version", d.Home+"/.gradle/wrapper", dir)
	d.Write(d.Home+"/.gradle/gradle.properties", "greeting=hello\n")
	d.Write("build.gradle", "println greeting\n")
	d.works("./gradlew --no-daemon -q help", 0).Shows("hello")
}

// usesOwnCopyLater shows that a guarded wrapper has left the person's folder alone, and runs
// what they then install there, with no mirror and no store.
func (d desk) usesOwnCopyLater(line, own, mirror string) {
	d.tb.Helper()
	if d.Exists(own) != *unguarded {
		d.tb.Error("the pinned version is among the person's")
	}
	d.Bare(line + " && rm -rf " + mirror + " ~/.cache/guardrun-versions").OK()
	d.works(line+" >&2", 0)
	d.cannotWrite(own + "/dists")
}

// Neither Debian nor conda-forge has Maven's wrapper. JHipster's package holds Apache's script.
func TestHeavyPinnedMavenWrapper(t *testing.T) {
	d := newDesk(t)
	d.useJava()
	d.useCandidate("maven", "opt/maven")
	dir, url := d.serveFolder()
	d.Bare("cd " + dir + " && cp -rL ~/.sdkman/candidates/maven/current apache-maven-3.9 && python3 -m zipfile -c apache-maven-3.9-bin.zip apache-maven-3.9").OK()
	d.Bare("tar -xOf " + npmArchives + "/generator-jhipster-9.4.0.tgz --wildcards '*/templates/mvnw' > mvnw && chmod +x mvnw").OK()
	d.Write(".mvn/wrapper/maven-wrapper.properties", "distributionUrl="+url+"/apache-maven-3.9-bin.zip\n")
	d.commit()
	d.works("./mvnw --version", 1).Shows("Apache Maven")
	d.usesOwnCopyLater("./mvnw --version", d.Home+"/.m2/wrapper", dir)
}
