//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/base/quote"
	"github.com/guardrun/guardrun/internal/jobs"
	"github.com/guardrun/guardrun/internal/journal"
	"github.com/guardrun/guardrun/internal/pipeline"
)

func undo(c *cli.Context, caller *pipeline.Caller, chosen selection) error {
	s, j, err := openJournal(c, caller)
	if err != nil {
		return err
	}
	o := journal.Options{
		DryRun: slices.Contains(chosen.switches, "--dry-run"), Force: slices.Contains(chosen.switches, "--force"),
		SkipConflicts: slices.Contains(chosen.switches, "--skip-conflicts"),
		Session:       s.Session, Command: quote.Words(append([]string{"guardrun", "undo"}, chosen.words...)...),
	}
	switch {
	case o.DryRun:
	case caller == nil:
		if o.ID = s.DecideUndo(o.Command); term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd())) {
			o.Confirm = confirmEarlierSession
		}
	case s.Settings.Workspace == config.WorkspaceReadOnly:
		return exit.With(exit.Refused, hint.Wrap(errors.New("refused: the workspace is read-only"), "ask the user to run guardrun undo"))
	default:
		o.ID = caller.Decision
	}
	journals, missing, err := journalsFor(j, chosen)
	if err != nil {
		return err
	}
	debug.SetGCPercent(200) // nearly all that an undo allocates lives until its end
	if len(journals) > 1 && !o.DryRun {
		// A conflict in one project stops the undo of all.
		trial := o
		trial.DryRun = true
		for _, one := range journals {
			if result, err := one.Undo(chosen.Selection, trial); err != nil {
				return err
			} else if len(result.Conflicts) > 0 {
				printUndo(result, one, j, true)
				return exit.Status(1)
			}
		}
	}
	complete, id := len(missing) == 0, o.ID
	for i, one := range journals {
		if i > 0 {
			o.ID = id + "." + strconv.Itoa(i+1)
		}
		result, err := one.Undo(chosen.Selection, o)
		if errors.Is(err, journal.ErrDeclined) {
			return exit.With(1, err)
		} else if err != nil {
			return err
		}
		printUndo(result, one, j, o.DryRun)
		complete = complete && result.Complete()
	}
	if len(missing) > 0 {
		journal.Result{NotKept: missing}.Print(os.Stdout, os.Stderr, o.DryRun)
	}
	if !complete {
		return exit.Status(1)
	}
	return nil
}

// printUndo says what was done in a project, to someone who is in here.
func printUndo(result journal.Result, in, here journal.Journal, dryRun bool) {
	if in.Project != here.Project {
		fmt.Printf("In %s:\n", display.Visible(in.Project))
	}
	if result.Print(os.Stdout, os.Stderr, dryRun); len(result.Entries) == 0 && result.Complete() {
		notice.Say("", lookAbove(in))
	}
	if result.JobsRun || len(result.Writing) > 0 {
		nameJobs(in.Project, result.Writing)
	}
}

// nameJobs tells of the jobs that have one of the files open, or else of all in the project.
func nameJobs(project string, files []string) {
	all, _ := jobs.List(project)
	writers := slices.DeleteFunc(slices.Clone(all), func(job jobs.Job) bool {
		descriptors, _ := filepath.Glob("/proc/" + strconv.Itoa(job.Pid) + "/fd/*")
		return !slices.ContainsFunc(descriptors, func(descriptor string) bool {
			path, _ := os.Readlink(descriptor)
			return slices.Contains(files, strings.TrimSuffix(path, " (deleted)"))
		})
	})
	if len(writers) == 0 {
		writers = all
	}
	for _, job := range writers {
		notice.Say(fmt.Sprintf("the job %d is still writing: %s", job.Pid, display.Clip(display.Visible(quote.Words(job.Args...)), 72)),
			fmt.Sprintf("end it with kill %d, and then undo again; guardrun jobs lists all", job.Pid))
	}
}

func confirmEarlierSession(e journal.Entry) bool {
	fmt.Fprintf(os.Stderr, "guardrun: the latest session has nothing left to undo. The next entry is of the session %s, from %s:\n  %s\nguardrun: undo it? [y/N] ",
		display.Visible(e.Session), e.At.Format("Jan _2 15:04"), display.Clip(display.Visible(e.Command), 200))
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}
