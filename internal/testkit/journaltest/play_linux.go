package journaltest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Verb says what a call does.
type Verb string

// The verbs.
const (
	Create   Verb = "create"
	MakeDir  Verb = "mkdir"
	Write    Verb = "write"
	Chmod    Verb = "chmod"
	Unlink   Verb = "unlink"
	Rmdir    Verb = "rmdir"
	Rename   Verb = "rename"
	Exchange Verb = "exchange"
	Link     Verb = "link"
)

// Call is one call on files.
type Call struct {
	Verb     Verb
	Path, To string
	Make     func() error
}

// Player makes random calls on a few names below Root, so that they often meet.
// No path and no symlink leads out of Root and Elsewhere.
type Player struct {
	Root      string
	Elsewhere string // a folder that files are moved to and from
	Random    *rand.Rand
	// Around makes a call, and Shuts lets modes shut the owner out.
	Around func(Call) error
	Shuts  bool
}

// Play makes about n calls. Many fail, which is part of the game.
func (p Player) Play(n int) {
	for range n {
		p.step()
	}
}

func (p Player) name() string {
	return []string{"a", "b", "c", "d \xff\n"}[p.Random.IntN(4)]
}

// path returns a path that mostly leads through folders that exist.
func (p Player) path() string {
	path := filepath.Join(p.Root, p.name())
	for range 3 {
		if info, err := os.Stat(path); err != nil || !info.IsDir() || p.Random.IntN(4) == 0 {
			break
		}
		path = filepath.Join(path, p.name())
	}
	return path
}

func (p Player) call(verb Verb, path, to string, perform func() error) {
	if p.Around == nil {
		_ = perform()
		return
	}
	_ = p.Around(Call{verb, path, to, perform})
}

func (p Player) step() {
	path, to := p.path(), p.path()
	switch n := p.Random.IntN(40); {
	case n < 10:
		p.write(path, []int{unix.O_TRUNC, unix.O_APPEND, 0}[n%3])
	case n < 17:
		p.call(MakeDir, path, "", func() error { return unix.Mkdir(path, 0o755) })
	case n < 20:
		p.call(Unlink, path, "", func() error { return unix.Unlink(path) })
	case n < 21:
		p.call(Rmdir, path, "", func() error { return unix.Rmdir(path) })
	case n < 23:
		p.removeAll(path)
	case n < 29:
		p.rename(Rename, path, to)
	case n < 31:
		p.rename(Exchange, path, to)
	case n < 34:
		p.call(Link, path, to, func() error { return unix.Link(path, to) })
	case n < 35:
		if target := p.name(); p.Random.IntN(4) > 0 {
			p.call(Create, path, "", func() error { return unix.Symlink(target, path) })
		} else {
			p.call(Create, path, "", func() error { return unix.Mkfifo(path, 0o640) })
		}
	case n < 38:
		modes := []uint32{0o700, 0o755, 0o751, 0o777, 0o555, 0o644, 0o200, 0}
		if !p.Shuts {
			modes = modes[:5]
		}
		mode := modes[p.Random.IntN(len(modes))]
		p.call(Chmod, path, "", func() error { return unix.Chmod(path, mode) })
	case n < 39:
		p.rename(Rename, path, filepath.Join(p.Elsewhere, fmt.Sprint("gone", p.Random.Uint64())))
	default:
		newcomer := filepath.Join(p.Elsewhere, fmt.Sprint("new", p.Random.Uint64()))
		if p.Random.IntN(2) == 0 && os.Mkdir(newcomer, 0o755) == nil {
			_ = os.WriteFile(filepath.Join(newcomer, p.name()), []byte(newcomer), 0o644)
		} else {
			_ = os.WriteFile(newcomer, []byte(newcomer), 0o644)
		}
		p.rename([]Verb{Rename, Exchange}[(len(to)-len(p.Root))%2], newcomer, path)
	}
}

func (p Player) rename(verb Verb, from, to string) {
	flags := map[Verb]uint{Exchange: unix.RENAME_EXCHANGE}[verb]
	p.call(verb, from, to, func() error { return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, flags) })
}

func (p Player) write(path string, flags int) {
	text, verb := fmt.Sprint(p.Random.Uint64()>>p.Random.IntN(64)), Write
	if _, err := os.Lstat(path); err != nil {
		verb, flags = Create, unix.O_CREAT|unix.O_EXCL
	}
	fd := -1
	p.call(verb, path, "", func() (err error) {
		fd, err = unix.Open(path, flags|unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0o644)
		return err
	})
	if fd >= 0 {
		_, _ = unix.Write(fd, []byte(text))
		_ = unix.Close(fd)
	}
}

func (p Player) removeAll(path string) {
	if info, err := os.Lstat(path); err != nil || !info.IsDir() {
		p.call(Unlink, path, "", func() error { return unix.Unlink(path) })
		return
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		p.removeAll(filepath.Join(path, entry.Name()))
	}
	p.call(Rmdir, path, "", func() error { return unix.Rmdir(path) })
}
