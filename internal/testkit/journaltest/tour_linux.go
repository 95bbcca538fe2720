package journaltest

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// PrepareTour makes the files that Tour needs.
func (p Player) PrepareTour() (err error) {
	for _, path := range []string{
		p.Root + "/edited", p.Root + "/replaced", p.Root + "/deleted/f", p.Root + "/leaves/f",
		p.Elsewhere + "/arrives/inner/f", p.Elsewhere + "/arrives/g", p.Elsewhere + "/swapped/f",
	} {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(path), 0o644))
	}
	return err
}

// Tour makes one call of each kind that is recorded in a way of its own.
func (p Player) Tour() {
	at := func(name string) string { return p.Root + "/" + name }
	p.write(at("edited"), unix.O_TRUNC)
	p.removeAll(at("deleted"))
	p.rename(Rename, p.Elsewhere+"/arrives", at("deleted"))
	p.rename(Exchange, p.Elsewhere+"/swapped", at("leaves"))
	p.call(MakeDir, at("made"), "", func() error { return unix.Mkdir(at("made"), 0o755) })
	p.write(at("made/f"), 0)
	p.rename(Rename, at("made/f"), at("replaced"))
	p.call(Link, at("edited"), at("made/link"), func() error { return unix.Link(at("edited"), at("made/link")) })
	p.call(Chmod, at("edited"), "", func() error { return unix.Chmod(at("edited"), 0o600) })
	p.rename(Exchange, at("edited"), at("made"))
}
