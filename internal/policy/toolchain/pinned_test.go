//go:build linux

package toolchain

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// scratchHome makes a home with a cache, a folder app/src and these files.
func scratchHome(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	for name := range strings.FieldsSeq(`XDG_CACHE_HOME XDG_DATA_HOME XDG_CONFIG_HOME PNPM_HOME RUSTUP_HOME UV_PYTHON_INSTALL_DIR
		JAVA_HOME VOLTA_HOME npm_config_store_dir NPM_CONFIG_STORE_DIR pnpm_config_store_dir`) {
		t.Setenv(name, "")
	}
	files[".cache/keep"], files["app/src/keep"] = "", ""
	for name, text := range files {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	return dir
}

func namesSet(home string, writable bool) string {
	var names []string
	use := Use{Dir: home + "/app/src", Writable: func(string) bool { return writable }}
	for _, entry := range (Installed{"pnpm", "rustup", "uv", "volta"}).Variables(use) {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

func TestOnlyAMissingVersionMovesItsTool(t *testing.T) {
	const (
		stores  = "npm_config_store_dir pnpm_config_store_dir"
		pnpm    = "\ufeff{\"packageManager\": \"pnpm@9.1.0+sha512.00\"}"
		volta   = `{"volta": {"node": "20.1.0"}}`
		rust    = "app/rust-toolchain.toml"
		nightly = ".rustup/toolchains/nightly-x86_64-unknown-linux-gnu/lib/rustlib/components"
		python  = ".local/share/uv/python/cpython-3.12.1-linux-x86_64-gnu/bin/python"
	)
	type files = map[string]string
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"no pin":            {files{"app/package.json": "{}"}, ""},
		"pnpm missing":      {files{"app/package.json": pnpm, "app/pnpm-lock.yaml": ""}, stores + " PNPM_HOME"},
		"pnpm, no lock":     {files{"app/package.json": pnpm}, stores + " PNPM_HOME"},
		"pnpm present":      {files{"app/package.json": pnpm, ".local/share/pnpm/.tools/pnpm/9.1.0/bin": ""}, stores},
		"own pnpm store":    {files{"app/pnpm-lock.yaml": "", ".npmrc": "store-dir=/store\n"}, ""},
		"Volta present":     {files{"app/package.json": volta, ".volta/tools/image/node/20.1.0/bin": ""}, ""},
		"Volta missing":     {files{"app/package.json": volta, "app/src/package.json": "{}", ".volta/tools/image/node/22.0.0/bin": ""}, "VOLTA_HOME"},
		"Rust present":      {files{rust: "[toolchain]\nchannel = 'nightly'\ncomponents = ['clippy']", nightly: "clippy-preview"}, ""},
		"target missing":    {files{rust: "[toolchain]\nchannel = 'nightly'\ntargets = ['wasm32-wasip1']", nightly: "rustc"}, "RUSTUP_HOME"},
		"another date":      {files{"app/rust-toolchain": "nightly\r\n", ".rustup/toolchains/nightly-2024-01-01-x86_64/bin": ""}, "RUSTUP_HOME"},
		"a path as channel": {files{rust: "[toolchain]\nchannel = '../../x'"}, ""},
		"Python present":    {files{"app/.python-version": "# ours\r\n3.12\r\n", python: ""}, ""},
		"Python missing":    {files{"app/.python-version": "3.1\n", python: ""}, "UV_PYTHON_INSTALL_DIR"},
		"any Python":        {files{"app/pyproject.toml": "", python: ""}, ""},
		"no Python":         {files{"app/pyproject.toml": ""}, "UV_PYTHON_INSTALL_DIR"},
	} {
		t.Run(name, func(t *testing.T) {
			home := scratchHome(t, c.files)
			if got := namesSet(home, false); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if got := namesSet(home, true); got != "" {
				t.Errorf("with the tool's folder open: got %q", got)
			}
		})
	}
}

func TestAPinCountsWhereTheLineGoes(t *testing.T) {
	home := scratchHome(t, map[string]string{"app/web/package.json": `{"packageManager": "yarn@4.0.0"}`, ".cache/node/corepack/v1/yarn/1.22.0/bin": ""})
	t.Setenv("COREPACK_HOME", "")
	for line, moves := range map[string]bool{"yarn": false, "cd web && yarn": true, "yarn --cwd=web": true} {
		use := Use{Dir: home + "/app", Args: []string{"sh", "-c", line}, Writable: func(string) bool { return false }}
		if got := (Installed{"corepack"}).Variables(use); len(got) > 0 != moves {
			t.Errorf("%s: got %q", line, got)
		}
	}
}

func TestWrappersFollowThePersonsDistributions(t *testing.T) {
	const dist = "/wrapper/dists/gradle-9-bin/hash/"
	home := scratchHome(t, map[string]string{".gradle" + dist + "zip.ok": "", ".gradle" + dist + "zip.lck": ""})
	t.Setenv("GRADLE_USER_HOME", "")
	linked := func() string {
		entries := (Installed{"java"}).Variables(Use{Dir: home + "/app", Writable: func(string) bool { return false }})
		return strings.Join(namesIn(strings.TrimPrefix(entries[0], "GRADLE_USER_HOME=")+dist), " ")
	}
	if got := linked(); got != "zip.ok" {
		t.Errorf("the store has %q", got)
	}
	if err := os.RemoveAll(home + "/.gradle/wrapper"); err != nil {
		t.Fatal(err)
	}
	if got := linked(); got != "" {
		t.Errorf("after the person's is gone, the store has %q", got)
	}
}

func TestAPlantedLinkLeadsNoWriteOutOfTheCache(t *testing.T) {
	home := scratchHome(t, map[string]string{"app/rust-toolchain": "1.80.0", "private/keep": ""})
	if err := os.Symlink("../private", home+"/.cache/"+storeName); err != nil {
		t.Fatal(err)
	}
	if got, made := namesSet(home, false), namesIn(home+"/private"); got != "" || len(made) != 1 {
		t.Errorf("set %q, and the folder holds %q", got, made)
	}
}
