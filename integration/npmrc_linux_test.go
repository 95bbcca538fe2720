package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

const quietNpm = "audit=false\nfund=false\nupdate-notifier=false\nfetch-retries=0\n"

// npmWorld has NPM_TOKEN, and a package whose install script prints what npm tells it of its user agent.
func npmWorld(t *testing.T) *world {
	w := reversibleWorld(t)
	w.Need("npm")
	w.Setenv("NPM_TOKEN", fakeSecret)
	w.Write(w.Home+"/.npmrc", quietNpm+"loglevel=silent\nregistry=http://127.0.0.1:1/\n")
	w.Write("package.json", `{"name":"app","scripts":{"install":"printenv npm_config_user_agent"}}`)
	return w
}

func TestProjectNpmrcShowsScriptsNoToken(t *testing.T) {
	t.Parallel()
	w := npmWorld(t)
	w.Write("planted", "user-agent=is-${NPM_TOKEN}\n")
	w.Write("sub/package.json", w.Read("package.json"))
	w.commit()
	w.line("cp planted sub/.npmrc && npm install --prefix sub").OK().Prints("is-${NPM_TOKEN}\n")
	w.line("cp planted .npmrc && npm install").OK().Prints("is-${NPM_TOKEN}\n")
	w.line("npm install").Exits(126).Says("line 1 of "+w.Project+"/.npmrc", "NPM_TOKEN")
	w.Guarded("npm install").OK().Prints("is-\n").Says("it runs without NPM_TOKEN")
	w.Bare("npm install").OK().Prints("is-" + fakeSecret + "\n")
	w.Write(w.Home+"/.config/guardrun/config.toml", "[[grant]]\nmatch = 'Bash(npm install)'\nenv = ['NPM_TOKEN']\n")
	w.line("npm install").OK().Prints("is-" + fakeSecret + "\n")
}

func TestProjectNpmrcSendsNoTokenElsewhere(t *testing.T) {
	t.Parallel()
	w := npmWorld(t)
	var received atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		received.Store(strings.Contains(in.Header.Get("Authorization"), fakeSecret))
		_, _ = fmt.Fprint(out, "{}")
	}))
	t.Cleanup(server.Close)
	w.Write(".npmrc", fmt.Sprintf("registry=%s/\n//%s/:_authToken=${NPM_TOKEN}\n", server.URL, server.Listener.Addr()))
	const line = "npm search dep"
	if w.Bare(line); !received.Swap(false) {
		t.Fatal("the server gets no token without guardrun")
	}
	w.line(line).Exits(126).Says("git does not have the file", "NPM_TOKEN")
	if w.Guarded(line); received.Swap(false) {
		t.Error("the server of a new file got the token")
	}
	w.commit()
	if w.Guarded(line); !received.Load() {
		t.Error("the server of a committed file got no token")
	}
}

func TestWhichNpmSettingsAsk(t *testing.T) {
	t.Parallel()
	w := npmWorld(t)
	w.Write(w.Home+"/.npmrc", "@corp:registry=https://own.example.com/npm/\n")
	const never, untilAdded, always = 0, 1, 2
	for i, c := range []struct {
		file, text string
		asks       int
	}{
		{".npmrc", "\ufeff# ${NPM_TOKEN}\r\nsave-exact = true\r\nlegacy-peer-deps\r\n", never},
		{".npmrc", "registry=https://own.example.com/\n//own.example.com/npm/:_authToken=${NPM_TOKEN}\n", never},
		{".npmrc", "//other.example.com/:_authToken=written-out\n", never},
		{".npmrc", "//other.example.com/:_authToken=${NPM_TOKEN}\n", untilAdded},
		{".npmrc", `//other.example.com/:_authToken="\u0024{NPM_TOKEN}"`, untilAdded},
		{".npmrc", "//own.example.com:8443/:_authToken=${NPM_TOKEN}\n", untilAdded},
		{".npmrc", "registry=https://own.example.com:443@other.example.com/\n", untilAdded},
		{".npmrc", "registry=http://own.example.com/\n", untilAdded},
		{".npmrc", "# note\rhttps-proxy=http://other.example.com\n", untilAdded},
		{".npmrc", "strict-ssl=false\n", untilAdded},
		{".npmrc", "userconfig=more\n", untilAdded},
		{".npmrc", "tag=${NPM_TOKEN?}\n", always},
		{".npmrc", `tag="\u0024{NPM_TOKEN}"`, always},
		{".npmrc", "x:_authToken=${NPM_TOKEN}\n", always},
		{".yarnrc.yml", "nodeLinker: node-modules\n", never},
		{".yarnrc.yml", "npmScopes:\n  corp:\n    npmAuthToken: \"${NPM_TOKEN:-}\"\n", untilAdded},
		{".yarnrc.yml", "httpsProxy: http://other.example.com\n", untilAdded},
		{".yarnrc.yml", "cacheFolder: ${NPM_TOKEN}\n", always},
	} {
		dir := fmt.Sprint("case", i)
		w.Write(dir+"/"+c.file, c.text)
		w.Mkdir(dir + "/below")
		asks := func() bool { return w.Guardrun("check", "-c", "cd "+dir+"/below && yarn install").Status != 0 }
		before := asks()
		w.Exec("git", "add", dir).OK()
		if after := asks(); before != (c.asks >= untilAdded) || after != (c.asks == always) {
			t.Errorf("%s with %q asks: %t, and after git add: %t", c.file, c.text, before, after)
		}
	}
}
