//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	nobody     = 65534
	systemPath = "/usr/bin:/bin"
)

// A site is the scratch folder of one run, and the programs that it compares.
type site struct {
	options
	top                   string
	guardrun, bash, bwrap string
	other                 string // the copy of the baseline, or ""
	goroot                string
	description           string
	user                  *syscall.Credential // nil unless bench runs as root
	log                   *os.File            // what the timed commands print
	usual                 *world
	app                   *world // nil until a row needs it
}

func newSite(ctx context.Context, o options) (*site, error) {
	s := &site{options: o}
	parent := os.Getenv("HOME")
	if os.Geteuid() == 0 {
		parent, s.user = "/srv", &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	if o.dir != "" {
		parent = o.dir
	}
	parent, err := filepath.Abs(parent)
	if err != nil {
		return nil, err
	}
	if s.top, err = os.MkdirTemp(parent, "guardrun-bench-"); err != nil {
		return nil, err
	}
	if err := s.furnish(ctx); err != nil {
		s.remove()
		return nil, err
	}
	return s, nil
}

func (s *site) furnish(ctx context.Context) (err error) {
	if s.bash, err = exec.LookPath("bash"); err != nil {
		return err
	}
	if s.bwrap, err = exec.LookPath("bwrap"); err != nil {
		return fmt.Errorf("%w; install bubblewrap", err)
	}
	goroot, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return fmt.Errorf("go env: %w", err)
	}
	s.goroot = strings.TrimSpace(string(goroot))

	if s.guardrun, err = s.install(s.binary, "measured"); err != nil {
		return err
	}
	if s.baseline != "" {
		if s.other, err = s.install(s.baseline, "baseline"); err != nil {
			return err
		}
	}
	if s.log, err = os.Create(filepath.Join(s.top, "log")); err != nil {
		return err
	}
	if err := s.handOver(s.top, s.log.Name()); err != nil {
		return err
	}
	if s.usual, err = s.newWorld(ctx, "usual", usualSize()); err != nil {
		return err
	}
	return s.describe(ctx)
}

// install copies a binary into the site, since the checkout may be closed to the
// unprivileged user.
func (s *site) install(source, folder string) (string, error) {
	binary, err := os.ReadFile(source)
	if err != nil {
		return "", err
	}
	path := filepath.Join(s.top, folder, "guardrun") // its name decides how it reads its arguments
	if err := os.Mkdir(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, binary, 0o755)
}

func (s *site) describe(ctx context.Context) error {
	versions, err := s.usual.shell(ctx, `"$1" --version; "$2" --version; echo "bash $BASH_VERSION"`, s.guardrun, s.bwrap)
	if err != nil {
		return err
	}
	var name unix.Utsname
	if err := unix.Uname(&name); err != nil {
		return err
	}
	s.description = fmt.Sprintf("%s, Linux %s, %d cores",
		strings.ReplaceAll(strings.TrimSpace(versions), "\n", ", "), unix.ByteSliceToString(name.Release[:]), runtime.NumCPU())
	return nil
}

// handOver makes the user that commands run as the owner of some paths.
func (s *site) handOver(paths ...string) error {
	if s.user == nil {
		return nil
	}
	for _, path := range paths {
		if err := os.Chown(path, nobody, nobody); err != nil {
			return err
		}
	}
	return nil
}

// logged returns the end of what the timed commands have printed.
func (s *site) logged() string {
	text, err := os.ReadFile(s.log.Name())
	if err != nil {
		return err.Error()
	}
	return string(text[max(0, len(text)-2000):])
}

func (s *site) remove() {
	if err := os.RemoveAll(s.top); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
	}
}
