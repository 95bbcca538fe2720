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
		npm_config_store_dir NPM_CONFIG_STORE_DIR pnpm_config_store_dir`) {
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
	for _, entry := range (Installed{"pnpm", "rustup", "uv"}).Variables(use) {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

func TestOnlyAMissingVersionMovesItsTool(t *testing.T) {
	const (
		stores  = "npm_config_store_dir pnpm_config_store_dir"
		pnpm    = "\ufeff{\"packageManager\": \"pnpm@9.1.0+sha512.00\"}"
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

func TestAPlantedLinkLeadsNoWriteOutOfTheCache(t *testing.T) {
	home := scratchHome(t, map[string]string{"app/rust-toolchain": "1.80.0", "private/keep": ""})
	if err := os.Symlink("../private", home+"/.cache/"+storeName); err != nil {
		t.Fatal(err)
	}
	if got, made := namesSet(home, false), namesIn(home+"/private"); got != "" || len(made) != 1 {
		t.Errorf("set %q, and the folder holds %q", got, made)
	}
}
