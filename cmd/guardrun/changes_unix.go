//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/journal"
	"github.com/guardrun/guardrun/internal/journal/patch"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/sandbox"
)

// openJournal returns the journal as the caller, or a person, may see it.
func openJournal(c *cli.Context, caller *pipeline.Caller) (*pipeline.Setup, journal.Journal, error) {
	switch {
	case state.Dir() == "":
		return nil, journal.Journal{}, state.ErrNoHome
	case caller != nil:
		j := journalOf(caller.Setup)
		j.Session, j.Hides, j.Except = caller.Session, caller.HiddenFromCommands, caller.Entry
		return caller.Setup, j, nil
	case sandbox.Confined():
		return nil, journal.Journal{}, exit.With(exit.Refused, hint.Wrap(errors.New("refused: a command cannot reach the undo store"), pipeline.SpellItOut))
	}
	// A command may have broken the settings, and undo is how to repair them.
	s, err := pipeline.Load(readOptions(c))
	if err != nil {
		s, err = pipeline.Locate(readOptions(c))
	}
	if err != nil {
		return nil, journal.Journal{}, err
	}
	return s, journalOf(s), nil
}

func journalOf(s *pipeline.Setup) journal.Journal {
	parts, wholes := s.Kin()
	return journal.Journal{Store: s.Store(), Project: s.Project.Dir, Parts: parts, Wholes: wholes}
}

// otherJournal returns a function that opens another project's part of j's store.
func otherJournal(j journal.Journal) func(string) journal.Journal {
	return func(project string) journal.Journal {
		other := journal.Journal{Store: j.Store, Project: project}
		if s, err := pipeline.Locate(setting.Given{"project": {project}}); err == nil {
			other.Parts, other.Wholes = s.Kin()
		}
		return other
	}
}

// journalsFor returns the journals in which a selection lies, and the projects of it that cannot be found.
func journalsFor(j journal.Journal, chosen selection) ([]journal.Journal, []journal.Problem, error) {
	if chosen.Session == "" {
		return []journal.Journal{j}, nil, nil
	}
	return j.OfSession(chosen.Session, otherJournal(j))
}

func listChanges(c *cli.Context, caller *pipeline.Caller) error {
	if err := countArguments(c, 0, 0); err != nil {
		return err
	}
	s, j, err := openJournal(c, caller)
	if err != nil {
		return err
	}
	if j.Store.MaxSize > 0 && j.Store.Check() == nil {
		j.Store.Prune()
	}
	journals := []journal.Journal{j}
	session, err := namedSession(c.String("session"), caller)
	if err != nil {
		return err
	}
	if session != "" && caller == nil {
		if journals, _, err = j.OfSession(session, otherJournal(j)); err != nil {
			return err
		}
	}
	var entries []journal.Entry
	for _, j := range journals {
		found, failed := j.Entries(session)
		entries, err = append(entries, found...), errors.Join(err, failed)
	}
	slices.SortStableFunc(entries, func(a, b journal.Entry) int { return a.At.Compare(b.At) })
	out := bufio.NewWriter(os.Stdout)
	switch {
	case c.Bool("json"):
		lines := json.NewEncoder(out)
		lines.SetEscapeHTML(false)
		for _, entry := range entries {
			err = errors.Join(err, lines.Encode(entry))
		}
	case len(entries) > 0:
		err = errors.Join(err, journal.List(out, entries))
	case err == nil && !s.Settings.Undo && j.Store.MaxSize > 0:
		notice.Say("no changes are kept: undo is switched off", "set enabled = true under [undo]")
	case err == nil:
		notice.Say("no changes are kept for this project", lookAbove(j))
	}
	return errors.Join(err, out.Flush())
}

func forgetChanges(c *cli.Context, caller *pipeline.Caller) error {
	if caller != nil {
		return exit.With(exit.Refused, hint.Wrap(errors.New("refused: no command can forget changes"), "ask the user to do it"))
	}
	chosen := journal.Selection{ID: c.Args().First(), Session: c.String("session")}
	if ways := slices.DeleteFunc([]bool{chosen.ID != "", chosen.Session != "", c.Bool("all")}, func(given bool) bool { return !given }); len(ways) != 1 || c.NArg() > 1 {
		return usageError(c, errors.New("forget takes one ID, or --session ID, or --all"), false)
	}
	_, j, err := openJournal(c, nil)
	if err != nil {
		return err
	}
	if chosen.Session, err = namedSession(chosen.Session, nil); err != nil {
		return err
	}
	var forgotten, inUse int
	if c.Bool("all") {
		forgotten, inUse, err = j.Store.Empty()
	} else if forgotten, err = j.Store.Forget(chosen.ID, chosen.Session); err == nil && forgotten == 0 {
		return hint.Wrap(fmt.Errorf("no changes of %s are kept", chosen.ID+chosen.Session), "guardrun changes lists the entries")
	}
	fmt.Printf("Entries forgotten: %d\n", forgotten)
	if inUse > 0 {
		err = errors.Join(err, exit.With(1, fmt.Errorf("entries left, because their commands are still running: %d", inUse)))
	}
	return err
}

func showDiff(c *cli.Context, caller *pipeline.Caller, chosen selection) error {
	_, j, err := openJournal(c, caller)
	if err != nil {
		return err
	}
	style := patch.Plain
	if term.IsTerminal(int(os.Stdout.Fd())) {
		if style = patch.Coloured; os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" {
			style = patch.Terminal
		}
	}
	journals, missing, err := journalsFor(j, chosen)
	if err != nil {
		return err
	}
	debug.SetGCPercent(12) // the rows stay, and each file's text is garbage at once
	found := false
	for _, one := range journals {
		if one.Project != j.Project {
			fmt.Printf("# in %s\n", display.Visible(one.Project))
		}
		var out patch.Sink = patch.NewWriter(os.Stdout, style)
		if slices.Contains(chosen.switches, "--stat") {
			out = patch.NewStat(os.Stdout, style)
		}
		some, err := one.Show(out, chosen.Selection)
		if err != nil {
			return err
		}
		found = found || some
	}
	for _, project := range missing {
		err = errors.Join(err, fmt.Errorf("%s: %s", project.Path, project.Reason))
	}
	if !found && err == nil {
		notice.Say("there are no changes to show", lookAbove(j))
	}
	return err
}

// lookAbove returns the hint for someone who finds nothing, because the command
// ran in a project around this one.
func lookAbove(j journal.Journal) string {
	if dir := j.Enclosing(); dir != "" {
		return "this project is " + j.Project + "; for the commands that ran in " + dir + ", run it there"
	}
	return ""
}

// changesByDecision returns a function that says in a few words what the command
// of a decision changed, or "".
func changesByDecision() func(id string) string {
	kept := new(pipeline.Setup).Store()
	if kept.Dir == "" || sandbox.Confined() {
		return func(string) string { return "" }
	}
	return journal.Summaries(kept)
}
