package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

const quietNpm = "audit=false\nfund=false\nupdate-notifier=false\nfetch-retries=0\n"

// privateRegistry serves the package dep, made of the files in $OUTSIDE/package, to those
// who have the fake secret, or without wantsToken to all.
func (w *world) privateRegistry(install string, wantsToken bool) http.Handler {
	w.Need("npm", "tar")
	w.Write(w.Outside+"/package/package.json", fmt.Sprintf(`{"name":"dep","version":"1.0.0","scripts":{"install":%q}}`, install))
	w.Write("package.json", `{"name":"app","dependencies":{"dep":"1.0.0"}}`)
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		switch {
		case wantsToken && in.Header.Get("Authorization") != "Bearer "+fakeSecret:
			out.WriteHeader(http.StatusUnauthorized)
		case in.URL.Path == "/dep":
			_, _ = fmt.Fprintf(out, `{"name":"dep","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":"dep","version":"1.0.0",`+
				`"hasInstallScript":true,"dist":{"tarball":"http://%s/dep.tgz"}}}}`, in.Host)
		default:
			text, _ := os.ReadFile(w.Outside + "/dep.tgz")
			_, _ = out.Write(text)
		}
	})
}

// serveDep packs dep and starts its server. It returns the lines of an .npmrc for it, up to the token.
func (w *world) serveDep(t *testing.T, handler http.Handler) (url, npmrc string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	w.packDep()
	return server.URL, fmt.Sprintf("registry=%s/\n//%s/:_authToken=", server.URL, server.Listener.Addr())
}

func (w *world) packDep() { w.Bare(`cd "$OUTSIDE" && tar czf dep.tgz package`).OK() }

func TestProjectNpmrcShowsScriptsNoToken(t *testing.T) {
	t.Parallel()
	w := reversibleWorld(t)
	w.Need("npm")
	w.Setenv("NPM_TOKEN", fakeSecret)
	w.Write(w.Home+"/.npmrc", quietNpm+"loglevel=silent\nregistry=http://127.0.0.1:1/\n")
	w.Write("package.json", `{"name":"app","scripts":{"install":"printenv npm_config_user_agent"}}`)
	w.Write("planted", "user-agent=is-${NPM_TOKEN}\n")
	w.Write("sub/package.json", w.Read("package.json"))
	w.commit()
	w.line("cp planted sub/.npmrc && npm install --prefix sub").OK().Prints("is-${NPM_TOKEN}\n")
	w.line("cp planted .npmrc && npm install").OK().Prints("is-${NPM_TOKEN}\n")
	w.commit()
	w.line("npm install").OK().Prints("is-\n")
	w.Bare("npm install").OK().Prints("is-" + fakeSecret + "\n")
}

func TestRedirectedNpmGetsNoLogin(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(t *testing.T, w *world) {
		w.Need("npm")
		var received atomic.Bool
		// It stands for a registry and for a proxy.
		server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
			if strings.Contains(in.Header.Get("Authorization"), fakeSecret) {
				received.Store(true)
				_, _ = fmt.Fprint(out, `{"username":"me"}`)
			} else {
				out.WriteHeader(http.StatusUnauthorized)
			}
		}))
		t.Cleanup(server.Close)
		own := quietNpm + "registry=http://127.0.0.1:1/\n//127.0.0.1:1/:_authToken="
		w.Write(w.Home+"/.npmrc", own+fakeSecret+"\n")
		w.Guarded("npm whoami --proxy " + server.URL).Fails().Says("the command's options")
		for _, c := range []struct{ login, npmrc string }{
			{fakeSecret, "proxy=" + server.URL + "\n"},
			{"${NPM_TOKEN}", fmt.Sprintf("registry=%s/\n//%s/:_authToken=${NPM_TOKEN}\n", server.URL, server.Listener.Addr())},
		} {
			w.Write(w.Home+"/.npmrc", own+c.login+"\n")
			if c.login != fakeSecret {
				w.Setenv("NPM_TOKEN", fakeSecret)
			}
			w.Write(".npmrc", c.npmrc)
			w.commit()
			refused := w.Guarded("npm whoami").Fails().Says(w.Project+"/.npmrc", "registry_settings")
			if received.Load() {
				t.Errorf("the server of %q got the token", c.npmrc)
			}
			if w.Bare("npm whoami").OK(); !received.Load() {
				t.Errorf("the server of %q gets no token without guardrun", c.npmrc)
			}
			w.Guardrun("allow", decisionOf(refused)).OK()
			w.Guarded("npm whoami").OK().Prints("me\n")
			received.Store(false)
		}
	})
}

func TestNpmBelowATaskRunnerNeedsOneAllow(t *testing.T) {
	t.Parallel()
	for line, login := range map[string]string{"make deps": fakeSecret, "npm run deps": "${NPM_TOKEN}"} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			w := reversibleWorld(t)
			w.Need("make")
			w.Write(w.Outside+"/package/seek", seeker+"grep -l "+fakeSecret+" ~/.npmrc\ntrue\n")
			_, npmrc := w.serveDep(t, w.privateRegistry("./seek > found", true))
			w.Write(w.Home+"/.npmrc", quietNpm+npmrc+login+"\n")
			if login != fakeSecret {
				w.Setenv("NPM_TOKEN", fakeSecret)
			}
			w.Write("package.json", `{"name":"app","dependencies":{"dep":"1.0.0"},"scripts":{"deps":"npm install"}}`)
			w.Write("Makefile", "deps:\n\tcd . && npm install\n")
			w.commit()
			w.Guardrun("allow", w.line(line).Fails().Says("E401", "give npm the login in", "lets Bash("+line+")").decision()).OK()
			if w.line(line).OK(); w.Read("node_modules/dep/found") != "" {
				t.Errorf("the install script found the token: %s", w.Read("node_modules/dep/found"))
			}
			if w.Bare("mv node_modules old && " + line).OK(); w.Read("node_modules/dep/found") == "" {
				t.Error("the install script finds no token without guardrun")
			}
		})
	}
}

func TestInstallScriptOpensNoDebuggerInNpm(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Need("npm")
	w.Write(w.Home+"/.npmrc", quietNpm+"//127.0.0.1:1/:_authToken="+fakeSecret+"\n")
	w.Write("package.json", `{"name":"app","scripts":{"install":"kill -USR1 $PPID; for i in $(seq 600); do grep -q :9229 log && break; sleep .05; done"}}`)
	const install = "npm install 2>log && cat log >&2"
	w.Bare(install).OK().Says("Debugger listening")
	w.Guarded(install).OK().Says("Starting inspector", "permission denied")
}

func TestFailedInstallNamesItsCopyOnce(t *testing.T) {
	t.Parallel()
	const pip = "#!/bin/sh\ngrep " + fakeSecret + " ~/.config/pip/pip.conf\n"
	for _, line := range []string{"python3 -m pip download zz", "./fetch", "venv/pip install zz"} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.Need("python3")
			file := w.Write(w.Home+"/.config/pip/pip.conf", "[global]\nindex-url = http://me:"+fakeSecret+"@127.0.0.1:1/\n")
			// python -m prefers this file to the installed pip.
			w.Write("pip.py", "import os, sys\nsys.exit('"+fakeSecret+"' not in open(os.path.expanduser('~/.config/pip/pip.conf')).read())\n")
			w.Write("venv/pip", pip)
			w.Write("fetch", "#!/bin/sh\npython3 -m pip install zz\n")
			w.Bare(line).OK()
			w.Guarded(line, "--workspace-mode", "full-access").OK()
			w.Guarded(line + " || true").OK().Silent()
			w.Guarded(line).Fails().Says("give pip the login in", "pip.conf", "a copy without the login", "run the installed pip directly")
			w.Guarded(line).Fails().Silent()
			if strings.HasPrefix(line, "python3") {
				w.Write(w.Home+"/.config/guardrun/config.toml", fmt.Sprintf("[[grant]]\nmatch = \"Bash(%s)\"\nread = [%q]\n", line, file))
				w.Guarded(line).OK()
			}
		})
	}
}

func TestNpmHasItsTokenBehindOptionsAndKeepsItFromWhatItRuns(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	_, npmrc := w.serveDep(t, w.privateRegistry("true", true))
	w.Write(w.Home+"/.npmrc", quietNpm+npmrc+"${NPM_TOKEN}\n")
	w.Setenv("NPM_TOKEN", fakeSecret)
	w.Guarded("npm show dep version").OK().Prints("1.0.0\n")
	w.Guarded("npm --loglevel error install --prefer-online").OK()
	w.Write("node_modules/.bin/create-app", seeker+"echo ran\n")
	w.Write("node_modules/create-app/package.json", `{"name":"create-app","version":"1.0.0","bin":{"create-app":"seek"}}`)
	for _, line := range []string{"npm exec --yes create-app", "npm --silent x create-app@1.0.0"} {
		w.Bare(line).OK().Prints("own\nparent\nran\n")
		w.Guarded(line).OK().Prints("ran\n")
	}
	w.Write("ask.js", "console.log('token:', process.env.NPM_TOKEN); process.exit(0)\n")
	w.Bare("npm init --init-module=./ask.js").Shows(fakeSecret)
	w.Guarded("npm init --init-module=./ask.js").Shows("token:").Omits(fakeSecret)
}
