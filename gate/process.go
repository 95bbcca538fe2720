package gate

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
)

// maxScans bounds how often one request lists the machine's processes.
const maxScans = 16

// signal judges the processes that a command signals.
func (s step) signal(target program.Target, dir string) {
	if s.ctx.IsJob != nil {
		pids := []int{target.Pid}
		if target.Pattern != "" {
			pids = s.processes(target)
		} else if target.File != "" {
			pids = s.pidsIn(shell.Abs(dir, target.File))
		}
		if len(pids) > 0 && !slices.ContainsFunc(pids, func(pid int) bool { return !s.ctx.IsJob(pid) }) {
			if s.ctx.InOtherSession != nil && slices.ContainsFunc(pids, s.ctx.InOtherSession) {
				s.note(risky, "it signals a job of another session")
			} else {
				s.note(routine, "it signals a job of this project")
			}
			return
		}
	}
	s.note(risky, "it signals processes that are not known to be jobs of this project")
}

// pidsIn returns the numbers in a pid file, or none if it holds anything else or
// the line has changed it.
func (j *judge) pidsIn(file string) (pids []int) {
	if j.scans++; j.scans > maxScans || file == "" {
		return nil
	}
	path := j.resolver.Resolve(file).Path
	if slices.ContainsFunc(j.changes, func(c Change) bool { return c.Unknown || paths.Within(path, c.Path) }) {
		return nil
	}
	for field := range strings.FieldsSeq(smallfile.Text(path)) {
		pid, err := strconv.Atoi(field)
		if err != nil {
			return nil
		}
		pids = append(pids, pid)
	}
	return pids
}

// processes returns those that pkill would pick, where /proc lists them.
func (j *judge) processes(target program.Target) (pids []int) {
	if j.scans++; j.scans > maxScans || len(target.Pattern) > maxPath {
		return nil
	}
	pattern, err := regexp.CompilePOSIX(target.Pattern)
	if err != nil {
		return nil
	}
	file := "/comm"
	if target.Full {
		file = "/cmdline"
	}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		// guardrun's own arguments hold the pattern.
		if pid, err := strconv.Atoi(entry.Name()); err == nil && pid != os.Getpid() {
			text, err := os.ReadFile("/proc/" + entry.Name() + file)
			if err == nil && pattern.MatchString(strings.TrimSpace(strings.ReplaceAll(string(text), "\x00", " "))) {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}
