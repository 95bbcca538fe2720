package jobs

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/guardrun/guardrun/internal/base/process"
)

// End ends jobs that List has returned, with all that they have started: with TERM, and
// then with KILL. It returns them with those descendants.
func End(project string, chosen []Job) ([]Job, error) {
	family := process.Table{}
	for _, job := range chosen {
		family[job.Pid] = process.Stat{Started: job.SinceBoot}
	}
	list := func() process.Table {
		all := process.Table{}
		for _, pid := range Pids(project) {
			if stat, found := process.ReadStat(pid); found && pid != os.Getpid() && Has(project, pid) {
				all[pid] = stat
			}
		}
		found := all.Family(family.Has)
		maps.Copy(family, found) // they stay known when their parents are gone
		return found
	}
	ended, err := List(project)
	if err != nil {
		return nil, err
	}
	process.Terminate(list)
	left := process.Kill(list, 0)
	ended = slices.DeleteFunc(ended, func(job Job) bool {
		stat := process.Stat{Started: job.SinceBoot}
		return !family.Has(job.Pid, stat) || left.Has(job.Pid, stat)
	})
	if len(left) > 0 {
		err = fmt.Errorf("these processes are still running: %v", slices.Sorted(maps.Keys(left)))
	}
	return ended, err
}
