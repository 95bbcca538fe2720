//go:build unix

package darwin

import (
	"testing"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/atomicfile"
	"github.com/guardrun/guardrun/internal/base/paths"
)

func TestHomeIsPrivate(t *testing.T) {
	home := paths.Real(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("PATH", home+"/.tool/bin")
	for name, text := range map[string]string{
		".tool/bin/x": "", ".tool/lib/x": "", ".tool/credentials": "", ".editorconfig": "", ".npmrc": "_authToken=dummy\n",
		".ssh/config": "", "src/Makefile": "", "src/.env": "", "src/lib/x": "", "data/x": "",
	} {
		if err := atomicfile.Write(home+"/"+name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	p := sample(home, config.WorkspaceWrite)
	p.Reads.Read, p.Reads.Named.Code = []string{home + "/src/lib"}, []string{home + "/data/x"}
	expect(t, p, `
		allow file-read-data @/README
		allow file-read-data ~/Library/Caches/x
		allow file-read-data ~/.tool/lib/x
		allow file-read-data ~/.editorconfig
		allow file-read-data ~/.ssh/config
		allow file-read-data ~/src/Makefile
		allow file-read-data ~/src/lib/x
		allow file-read-data ~/data/x
		allow file-read-data /etc/hosts
		deny file-read-data ~/data/y
		deny file-read-data ~/.tool/credentials
		deny file-read-data ~/.npmrc
		deny file-read-data ~/src/.env
		deny file-read-data ~/.ssh/id_ed25519
		deny file-read-data ~/Documents/x
		deny file-clone ~/Documents/x
		deny file-link ~/Documents/x
		allow file-read-metadata ~/Documents/x
		allow file-read-metadata ~/.ssh/id_ed25519`)
	if !modelOf(t, p).allows(act{operation: "file-read-data", target: home + "/Documents", folder: true}) {
		t.Error("a folder cannot be listed")
	}
	p.Reads.Read = []string{home}
	expect(t, p, "allow file-read-data ~/Documents/x\ndeny file-read-data ~/.ssh/id_ed25519")
}
