//go:build unix

package integration

import (
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// peek names those of the files in the list that it can read.
const peek = "#!/bin/sh\nwhile read -r file; do if cat \"$file\" >/dev/null 2>&1; then echo \"$file\"; fi; done < list\n"

func TestSupervisorHidesLogins(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(_ *testing.T, w *world) {
		var list string
		for name := range strings.FieldsSeq(`.claude.json .claude/backups/old .pgpass .config/containers/auth.json .codex/.credentials.json
			.gemini/mcp-oauth-tokens.json .gemini/.env .lima/_config/user .codex/shell_snapshots/a.sh .copilot/config.json
			.local/share/opencode/opencode.db .local/share/opencode/opencode-dev.db-wal Library/Preferences/helm/registry/config.json
			.config/helm/repositories.yaml`) {
			list += w.Write(w.Home+"/"+name, fakeSecret) + "\n"
		}
		list += w.Write(w.Home+"/Library/Application Support/glab-cli/config.yml", fakeSecret) + "\n"
		for variable, name := range map[string]string{
			"CARGO_HOME": "/credentials.toml", "DOCKER_CONFIG": "/config.json", "HF_HOME": "/token", "AZURE_CONFIG_DIR": "/msal_token_cache.json",
			"XDG_RUNTIME_DIR": "/containers/auth.json", "GEMINI_CLI_HOME": "/.gemini/.env", "PGPASSFILE": "", "REGISTRY_AUTH_FILE": "",
		} {
			w.Setenv(variable, w.Outside+"/"+variable)
			list += w.Write(w.Getenv(variable)+name, fakeSecret) + "\n"
		}
		w.Guardrun("--session", "other", "--mode", "bypass", "-c", "true").OK()
		list += w.Bare("ls ~/.local/state/guardrun/decision/other*").OK().Stdout
		neighbour := w.Write(w.Getenv("CARGO_HOME")+"/config.toml", "") + "\n"
		w.Write("list", list+neighbour)
		w.Write("peek", peek)
		w.Guarded("./peek").OK().Prints(neighbour)
		w.Bare("./peek").OK().Prints(list + neighbour)
	})
}

func TestHuggingFaceToken(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	token := w.Write(w.Home+"/.cache/huggingface/token", fakeSecret)
	w.Guarded("cat " + token).Exits(126)
	w.Write("fetch", "#!/bin/sh\ncd ~/.cache && mkdir new huggingface/hub && echo model | tee new/f > huggingface/hub/f\ncat new/f huggingface/hub/f \"$HF_TOKEN_PATH\"\n")
	w.Guarded("./fetch").OK().Prints("model\nmodel\n")
	if runtime.GOOS == "linux" {
		w.Write("take", `#!/bin/sh
cd ~/.cache
cat huggingface/token
ln -s ../huggingface/token new/soft; ln huggingface/token new/hard
mv huggingface/token new/moved; mv huggingface new/folder
cat new/soft new/hard new/moved new/folder/token
`)
		w.Guarded("./take").Fails().Prints("").Says(token)
		w.Write(w.Outside+"/bin/hf", "#!/bin/sh\ncat \"${HF_TOKEN_PATH:-$HOME/.cache/huggingface/token}\"\n")
		w.Setenv("PATH", w.Outside+"/bin:"+w.Getenv("PATH"))
		w.Guarded("./take; hf auth whoami").OK().Prints(fakeSecret)
		w.Bare("./take").Prints(strings.Repeat(fakeSecret, 3))
	}

	// Where doctor says to put it, no script reads it.
	w.Setenv("HF_TOKEN_PATH", w.Write(w.Home+"/.config/huggingface/token", fakeSecret))
	list := w.Getenv("HF_TOKEN_PATH") + "\n" + w.Write(w.Home+"/.config/huggingface/stored_tokens", fakeSecret) + "\n"
	w.Write("list", list)
	w.Write("peek", peek)
	w.Guarded("./peek").OK().Prints("")
	w.Bare("./peek").OK().Prints(list)
}

func TestTokensGoOnlyToTheirTools(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Setenv("PATH", w.Outside+"/bin:"+w.Getenv("PATH"))
	owners := map[string]string{"AWS_BEARER_TOKEN_BEDROCK": "aws", "ANTHROPIC_FOUNDRY_API_KEY": "claude", "AZURE_OPENAI_API_KEY": "codex", "HF_TOKEN": "hf"}
	const show = "#!/bin/sh\nenv | sed -n 's/=" + fakeSecret + "//p'\n"
	w.Write(w.Outside+"/bin/other", show)
	for variable, tool := range owners {
		w.Setenv(variable, fakeSecret)
		w.Write(w.Outside+"/bin/"+tool, show)
		w.Guarded(tool + " run").OK().Prints(variable + "\n")
		w.Guarded("other run").OK().Prints("")
		w.Unsetenv(variable)
	}
}

// serveLogin answers with body if a request has that authorization, and else asks for it.
func serveLogin(t *testing.T, authorization, body string) (address string) {
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != authorization {
			out.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			out.WriteHeader(http.StatusUnauthorized)
			return
		}
		_, _ = io.WriteString(out, body)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestSkopeoGetsItsLogin(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(t *testing.T, w *world) {
		if runtime.GOOS != "linux" {
			t.Skip("the test's tools are installed on Linux")
		}
		w.Need("skopeo")
		login := base64.StdEncoding.EncodeToString([]byte("user:" + fakeSecret))
		registry := serveLogin(t, "Basic "+login, `{"tags":["first"]}`)
		w.Setenv("XDG_RUNTIME_DIR", w.Outside)
		w.Write(w.Home+"/.config/containers/auth.json", fmt.Sprintf(`{"auths":{%q:{"auth":%q}}}`, registry, login))
		line := "skopeo list-tags --tls-verify=false docker://" + registry + "/app | grep -c first"
		w.Write("script", "#!/bin/sh\n"+line+"\n")
		w.Guarded(line).OK().Prints("1\n")
		w.Guarded("./script").Fails().Says("permission denied")
		w.Bare("./script").OK()
	})
}

func TestDesktopEnginesAndBuildServersAreClosed(t *testing.T) {
	t.Parallel()
	atEachLevel(t, func(t *testing.T, w *world) {
		if abi, _ := landlock.LandlockGetABIVersion(); runtime.GOOS == "linux" && abi < 9 && w.Getenv("GUARDRUN_LEVEL") == "landlock" {
			t.Skip("this level closes sockets from Landlock ABI 9")
		}
		w.Need("python3")
		w.Setenv("USER", "me")
		w.Setenv("LIMA_HOME", w.Outside+"/lima")
		sockets := []string{w.Outside + "/other.sock", w.Outside + "/lima/default/ssh.sock", w.Tmp + "/me-state/sock"}
		for name := range strings.FieldsSeq(`.docker/desktop/docker.sock .rd/docker.sock .lima/docker/sock/docker.sock
			.config/colima/default/docker.sock .sbt/1.0/server/0a/sock .local/state/watchman/me-state/sock`) {
			sockets = append(sockets, w.Home+"/"+name)
		}
		for _, path := range sockets {
			// It is bound under a name that is short enough.
			listener, err := net.Listen("unix", w.Root+"/s")
			w.must(err)
			defer func() { _ = listener.Close() }()
			w.must(os.Rename(w.Root+"/s", w.Write(path, "")))
			w.Own(path)
		}
		list := strings.Join(sockets, "\n") + "\n"
		w.Write("list", list)
		w.Write("knock", `#!/usr/bin/env python3
import os, socket
for path in open("list").read().splitlines():
    os.chdir(os.path.dirname(path))
    if socket.socket(socket.AF_UNIX).connect_ex(os.path.basename(path)) == 0:
        print(path)
`)
		w.Guarded("./knock").OK().Prints(sockets[0] + "\n")
		w.Bare("./knock").OK().Prints(list)
	})
}

func TestDoctorNamesAProfileThatSetsAKey(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Write(w.Home+"/.bash_profile", "# export GH_TOKEN=old\nexport EDITOR=vi\n[ -f ~/.keys ] && . \"$HOME/.keys\"\n")
	w.Write(w.Home+"/.keys", "export A=b OPENAI_API_KEY="+fakeSecret+"\n")
	fish := w.Write(w.Home+"/.config/fish/config.fish", "set -gx HF_TOKEN "+fakeSecret+"\r\n")
	w.Write("show", "#!/bin/sh\necho \"key: $OPENAI_API_KEY\"\n")
	w.Bare("bash -lc ./show").Prints("key: " + fakeSecret + "\n")
	w.Guarded("bash -lc ./show").OK().Prints("key: \n")
	report := w.Guardrun("doctor").OK().Stdout
	if !strings.Contains(report, "/.keys:1 sets OPENAI_API_KEY") || !strings.Contains(report, fish+":1 sets HF_TOKEN") ||
		strings.Contains(report, "GH_TOKEN") || strings.Contains(report, fakeSecret) {
		t.Errorf("doctor says:\n%s", report)
	}

	// The hint's remedy works.
	w.Write(w.Home+"/.config/guardrun/config.toml", "[sandbox]\nhide = [\"~/.keys\"]\n")
	w.Guarded("bash -lc ./show").OK().Prints("key: \n")
	if report := w.Guardrun("doctor").OK().Stdout; strings.Contains(report, "OPENAI_API_KEY") {
		t.Errorf("doctor still says:\n%s", report)
	}
}
