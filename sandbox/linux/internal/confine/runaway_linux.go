package confine

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/jobs/runaway"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// limitTerms returns the terms under which a policy's limits hold.
func limitTerms(p policy.Policy, services Services) runaway.Terms {
	return runaway.Terms{Limits: p.Limits, Record: func(cause policy.Blocked) {
		if p.Audit.Session != "" {
			services.Record(p.Audit, cause)
		}
	}}
}

// watch guards the limits and the machine, until the command's last job has ended.
func (s *supervisor) watch(p policy.Policy, command int) *runaway.Watch {
	terms := limitTerms(p, s.services)
	terms.Places = func() []string {
		places := []string{p.Roots.Project.Dir}
		for _, root := range p.Roots.Writable() {
			places = append(places, root.Path)
		}
		return append(places, s.report.streams...)
	}
	return runaway.Start(command, terms)
}

// preferForOOM raises the supervisor's score for its command to inherit. The supervisor itself
// should outlive its jobs, so the score is lowered again once started is closed. That takes
// another thread, since the calling one is confined.
func preferForOOM(supervisor int) (started chan<- struct{}) {
	raised, lower := make(chan struct{}), make(chan struct{})
	go func() {
		restore := runaway.PreferForOOM(supervisor)
		close(raised)
		<-lower
		restore()
	}()
	<-raised
	return lower
}

// runUnsupervised confines the calling thread and becomes the command. With limits,
// this process stays as its parent to hold it to them.
func (c *Plan) runUnsupervised(command policy.Command, confineThread func() error) (policy.Outcome, error) {
	if c.Limits == (vocab.Limits{}) {
		if err := confineThread(); err != nil {
			return policy.Outcome{}, err
		}
		return policy.Outcome{}, become(command)
	}
	if !c.nested {
		// One thread will share the command's Landlock domain, and could then be traced.
		if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
			return policy.Outcome{}, err
		}
	}
	return runaway.Run(command, limitTerms(c.Policy, c.services), func(run func() error) error {
		return onSpareThread(func() error {
			if err := confineThread(); err != nil {
				return err
			}
			err := run()
			if failed, ok := errors.AsType[*os.PathError](err); ok {
				failed.Op = "run"
			}
			return err
		})
	})
}
