package journal

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/guardrun/guardrun/internal/base/bytesize"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/git/gitfile"
)

// repository returns the git directory in which a change lies, or "".
func (c Change) repository() string {
	if dir, inside, _ := gitfile.Dir("/" + c.Path); inside != "" {
		return dir[1:]
	}
	return ""
}

// Counts says in a few words what the entry changed.
func (e Entry) Counts() string {
	counts, git := map[Kind]int{}, false
	for _, change := range e.Files {
		if change.repository() != "" {
			git = true
		} else {
			counts[change.Kind]++
		}
	}
	var words []string
	for _, kind := range []Kind{Created, Modified, Deleted, Moved} {
		if counts[kind] > 0 {
			words = append(words, fmt.Sprintf("%d %s", counts[kind], kind))
		}
	}
	if git {
		words = append(words, ".git")
	}
	if len(e.NotKept) > 0 {
		words = append(words, fmt.Sprintf("%d not kept", len(e.NotKept)))
	}
	if len(words) == 0 {
		return "nothing kept"
	}
	return strings.Join(words, ", ")
}

// Summary is Counts with the first few paths.
func (e Entry) Summary() string {
	const shown = 5
	var names []string
	for _, change := range e.Files {
		if change.repository() == "" && len(names) <= shown {
			names = append(names, change.Path)
		}
	}
	if len(names) == 0 {
		return e.Counts()
	}
	if len(names) > shown {
		names[shown] = "..."
	}
	return e.Counts() + ": " + strings.Join(names, ", ")
}

func (e Entry) notes() string {
	var notes []string
	for _, note := range []struct {
		holds bool
		word  string
	}{
		{e.Undone, "undone"}, {e.PartlyUndone, "partly undone"}, {e.Running, "running"}, {e.Killed, "killed"}, {e.Partial, "partial"},
		{e.FollowUp, "background"}, {e.Incomplete, "incomplete"}, {e.Expired, "expired"},
	} {
		if note.holds {
			notes = append(notes, note.word)
		}
	}
	if len(notes) == 0 {
		return ""
	}
	return " (" + strings.Join(notes, ", ") + ")"
}

func (e Entry) line() string {
	const width = 72
	line := []rune(display.Visible(e.Command))
	if len(line) > width {
		return string(line[:width-3]) + "..."
	}
	return string(line)
}

// List writes a table of the entries.
func List(out io.Writer, entries []Entry) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSESSION\tTIME\tCHANGES\tKEPT\tCOMMAND")
	for _, e := range entries {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s%s\t%s\t%s\n", display.Visible(e.ID), display.Visible(e.Session), e.At.Format("Jan _2 15:04:05"), e.Counts(), e.notes(), bytesize.Format(e.Bytes), e.line())
	}
	return table.Flush()
}

// Print says what the undo did or would do on out, and what it could not on problems.
func (r Result) Print(out, problems io.Writer, dryRun bool) {
	switch {
	case len(r.Conflicts) > 0:
		printProblems(problems, "conflict", r.Conflicts)
		printProblems(problems, "not kept, so even --force cannot restore it", r.NotKept)
		fmt.Fprintln(problems, "guardrun: nothing was undone")
		r.offerSince(problems)
		fmt.Fprintln(problems, "hint: --skip-conflicts undoes the rest; --force undoes it all anyway, and keeps what it replaces")
		return
	case len(r.Entries) == 0 && r.Redo == "" && r.Complete():
		fmt.Fprintln(out, "Nothing to undo.")
	case r.Already:
		fmt.Fprintf(out, "Nothing to undo: %s has been undone already.\n", r.Entries[0].ID)
	default:
		for _, e := range r.Entries {
			e.printUndone(out, dryRun)
		}
	}
	for _, ref := range r.Refs {
		fmt.Fprintln(out, "  git: "+display.Visible(ref))
	}
	for _, path := range r.Merged {
		fmt.Fprintf(out, "Other edits of %s stay.\n", display.Visible(path))
	}
	if len(r.Gone) > 0 {
		fmt.Fprintf(out, "Gone already: %s. What was moved out of the project stays where it is.\n", few(r.Gone))
	}
	for _, p := range r.Stayed {
		fmt.Fprintf(out, "Left %s in place: %s.\n", display.Visible(p.Path), display.Visible(p.Reason))
	}
	if r.Redo != "" {
		fmt.Fprintf(out, "To redo: guardrun undo %s\n", r.Redo)
	}
	printProblems(problems, "not kept, so not restored", r.NotKept)
	printProblems(problems, "not taken back", r.Left)
	printProblems(problems, "conflict, skipped", r.Skipped)
	r.offerSince(problems)
}

func (r Result) offerSince(out io.Writer) {
	if r.Since != "" {
		fmt.Fprintf(out, "hint: guardrun undo --since %s also takes back the later commands of its session\n", display.Visible(r.Since))
	}
}

// few names the first of a list.
func few(names []string) string {
	if len(names) > 5 {
		names = append(names[:4:4], fmt.Sprintf("%d more", len(names)-4))
	}
	return display.Visible(strings.Join(names, ", "))
}

func printProblems(out io.Writer, label string, list []Problem) {
	for _, p := range list {
		fmt.Fprintf(out, "guardrun: %s: %s: %s\n", label, display.Visible(p.Path), display.Visible(p.Reason))
	}
}

func (e Entry) printUndone(out io.Writer, dryRun bool) {
	const maxLines = 40
	title, verbs := "Undid", map[Kind]string{Created: "removed", Modified: "restored", Deleted: "restored", Moved: "moved back"}
	if dryRun {
		title, verbs = "Would undo", map[Kind]string{Created: "remove", Modified: "restore", Deleted: "restore", Moved: "move back"}
	}
	fmt.Fprintf(out, "%s %s: %s\n", title, e.ID, e.line())
	var lines []string
	repositories := map[string]bool{}
	for _, change := range e.Files {
		switch dir := change.repository(); {
		case dir == "" && change.Kind == Moved:
			lines = append(lines, verbs[Moved]+" "+change.Path+" to "+change.From)
		case dir == "":
			lines = append(lines, verbs[change.Kind]+" "+change.Path)
		case !repositories[dir]:
			kind := Modified
			if slices.Contains(e.Files, Change{Path: dir + "/HEAD", Kind: Created}) {
				kind = Created
			}
			lines, repositories[dir] = append(lines, verbs[kind]+" "+dir), true
		}
	}
	if len(lines) > maxLines && !dryRun {
		lines = append(lines[:maxLines-1], fmt.Sprintf("and %d more", len(lines)-maxLines+1))
	}
	for _, line := range lines {
		fmt.Fprintln(out, "  "+display.Visible(line))
	}
	if len(e.Rebuildable) > 0 {
		fmt.Fprintf(out, "  Not kept, as they can be rebuilt: %s\n", few(e.Rebuildable))
	}
	if e.Partial {
		fmt.Fprintln(out, "  This entry is partial: it has only the paths that were known before the command ran.")
	}
}
