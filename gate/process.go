package gate

import (
	"fmt"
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
	pids, known := s.signalled(target, dir)
	foreign := slices.IndexFunc(pids, func(pid int) bool { return !s.ctx.IsJob(pid) })
	switch {
	case foreign >= 0 && target.Ports != nil:
		name := strings.TrimSpace(smallfile.Text("/proc/" + strconv.Itoa(pids[foreign]) + "/comm"))
		s.note(risky, fmt.Sprintf("it signals %s (pid %d), which has that port and is no job of this project; a new server can take another port", name, pids[foreign]))
	case foreign >= 0 || !known:
		s.note(risky, "it signals processes that are not known to be jobs of this project")
	case s.ctx.InOtherSession != nil && slices.ContainsFunc(pids, s.ctx.InOtherSession):
		s.note(risky, "it signals a job of another session")
	default:
		s.note(routine, "it signals a job of this project")
	}
}

// signalled returns the processes that a target stands for.
func (j *judge) signalled(target program.Target, dir string) (pids []int, known bool) {
	switch {
	case j.ctx.IsJob == nil, target.Ports != nil && j.ctx.PortOwners == nil:
	case target.Ports != nil:
		// Of those who take the port later, the command sees only jobs.
		return j.ctx.PortOwners(*target.Ports), true
	case target.Pattern != "":
		pids = j.processes(target)
	case target.File != "":
		pids = j.pidsIn(shell.Abs(dir, target.File))
	default:
		pids = []int{target.Pid}
	}
	return pids, len(pids) > 0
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
