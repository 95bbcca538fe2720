//go:build linux

package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/state/audit"
)

const session = "bench"

var (
	//go:embed world.sh
	worldScript string
	//go:embed config.toml
	userConfig string
)

// A size holds what launch time must not depend on.
type size struct{ files, sessions, decisions, trusted int }

func usualSize() size { return size{files: 1000, sessions: 30, decisions: 1000, trusted: 20} }

// A world is a home with a trusted git project in it.
type world struct {
	site                 *site
	home, project, cache string
	env                  []string
}

func (s *site) newWorld(ctx context.Context, name string, n size) (*world, error) {
	home := filepath.Join(s.top, name)
	w := &world{site: s, home: home, project: filepath.Join(home, "project"), cache: filepath.Join(home, ".cache")}
	w.env = []string{
		"HOME=" + home,
		"PATH=" + systemPath + ":" + filepath.Join(s.goroot, "bin"),
		"GUARDRUN_SESSION=" + session,
		"CGO_ENABLED=0",
	}
	if err := os.MkdirAll(w.project, 0o755); err != nil {
		return nil, err
	}
	if err := s.handOver(w.home, w.project); err != nil {
		return nil, err
	}
	_, err := w.shell(ctx, worldScript, s.guardrun, userConfig,
		strconv.Itoa(n.files), strconv.Itoa(n.sessions), strconv.Itoa(n.decisions), strconv.Itoa(n.trusted))
	return w, err
}

func (w *world) command(ctx context.Context, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = w.project, w.env
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: w.site.user}
	return cmd
}

// A running is a guardrun that has been started, with pipes to its command.
type running struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out io.Reader
}

func (w *world) start(ctx context.Context, args ...string) (r running, err error) {
	r.cmd = w.command(ctx, append([]string{w.site.guardrun}, args...)...)
	r.cmd.Stderr = w.site.log
	if r.in, err = r.cmd.StdinPipe(); err != nil {
		return r, err
	}
	if r.out, err = r.cmd.StdoutPipe(); err != nil {
		return r, err
	}
	return r, r.cmd.Start()
}

// end closes the command's input, and waits for it.
func (r running) end() error { return errors.Join(r.in.Close(), r.cmd.Wait()) }

// shell runs a script in the project, unguarded, and returns what it printed.
func (w *world) shell(ctx context.Context, script string, args ...string) (string, error) {
	out, err := w.command(ctx, append([]string{w.site.bash, "-ec", script, "bench"}, args...)...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("preparing %s: %w\n%s", w.home, err, out)
	}
	return string(out), nil
}

// confirm returns an error unless the audit trail says that the last command ran
// at that level. Without it a fallback could pass for a fast supervisor.
func (w *world) confirm(level config.Level) error {
	trail, err := os.ReadFile(filepath.Join(w.home, ".local/state/guardrun/decision", session+".jsonl"))
	if err != nil {
		return err
	}
	var last audit.Record
	for text := range bytes.Lines(trail) {
		var record audit.Record
		if err := json.Unmarshal(text, &record); err != nil {
			return fmt.Errorf("the audit trail: %w", err)
		}
		if record.Kind == audit.KindDecision {
			last = record
		}
	}
	if last.Level != string(level) {
		return fmt.Errorf("%s ran at level %q, not %q", last.Principal, last.Level, level)
	}
	return nil
}
