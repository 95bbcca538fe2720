//go:build unix

package review

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/quote"
	"github.com/guardrun/guardrun/internal/journal/patch"
	"github.com/guardrun/guardrun/internal/policy/secret"
)

// Bounds that keep the report fit for a log.
const (
	maxInline    = 120 // columns of a command outside its block
	maxLineWidth = 400
	maxFiles     = 10 // of one step
	maxDiffLines = 1000
)

// WriteMarkdown writes the session as a report. Every text that a command could have chosen
// is code there. A report is passed on, so it masks secrets, and has no content of a private file or
// of one that hiddenIn its project reports.
func (s *Session) WriteMarkdown(to io.Writer, hiddenIn func(project string) func(path string) bool) error {
	out := bufio.NewWriter(to)
	fmt.Fprintf(out, "# Session %s\n\n", code(s.ID))
	about := slices.DeleteFunc([]string{code(s.Agent), code(s.Place()), s.Span()}, func(text string) bool { return text == "" })
	if len(about) > 0 {
		fmt.Fprintf(out, "%s\n\n", strings.Join(about, ", "))
	}
	fmt.Fprintf(out, "%s, %s.\n", display.Count(len(s.Steps), "step"), strings.Join(s.Counts(), ", "))
	if len(s.Flags)+len(s.Problems) > 0 {
		fmt.Fprint(out, "\n## Worth a look\n\n")
	}
	for _, problem := range s.Problems {
		fmt.Fprintf(out, "- **Missing from this report:** %s\n", code(problem))
	}
	for _, flag := range s.Flags {
		writeFlag(out, flag)
	}
	if len(s.Steps) > 0 {
		fmt.Fprint(out, "\n## Steps\n\n")
	}
	for _, step := range s.Steps {
		writeStep(out, step)
	}
	for _, p := range s.projects {
		s.writeDiff(out, p, hiddenIn(p.Project))
	}
	return out.Flush()
}

func writeFlag(out io.Writer, f Flag) {
	label, _ := f.Label()
	label = map[Concern]string{
		Refused: strings.ToUpper(label[:1]) + label[1:], Blocked: "Blocked", Irreversible: "Cannot be taken back",
		NotKept: "Not kept for undo", DeletedNotInGit: "Deleted, and not in git",
	}[f.Concern]
	fmt.Fprintf(out, "- **%s** (step %d", label, f.Step.Number)
	if f.Repeats > 0 {
		fmt.Fprintf(out, " and %d more", f.Repeats)
	}
	if f.Restored() {
		fmt.Fprint(out, ", restored since")
	}
	fmt.Fprintf(out, "): %s%s\n", code(headline(secret.Mask(f.Text))), f.Rest())
}

func writeStep(out io.Writer, step *Step) {
	status, _ := step.Status()
	if step.Undone() {
		status += ", undone"
	} else if step.PartlyUndone() {
		status += ", partly undone"
	}
	command := secret.Mask(step.Text)
	lead, line := fmt.Sprint(step.Number, ". "), headline(command)
	indent := strings.Repeat(" ", len(lead))
	when := strings.TrimSuffix(step.At.Format(time.TimeOnly)+", "+step.Duration(), ", ")
	if step.Entry != nil {
		when += ", " + code(step.ID)
	}
	fmt.Fprintf(out, "%s**%s** %s (%s)\n", lead, status, code(line), when)
	if line != display.Visible(command) {
		// The prompts keep a line from starting with what a CI runner obeys.
		var lines []string
		prompt := "$ "
		for text := range strings.SplitSeq(strings.TrimRight(command, "\n"), "\n") {
			lines, prompt = append(lines, prompt+Printable(text)), "> "
		}
		writeBlock(out, indent, "console", lines)
	}
	for _, note := range step.Notes() {
		if note.Quotes {
			note.Text = code(secret.Mask(note.Text))
		}
		fmt.Fprintf(out, "%s- %s: %s\n", indent, note.Label, display.Visible(note.Text))
	}
	files, git := step.Files()
	for _, file := range files[:min(len(files), maxFiles)] {
		fmt.Fprintf(out, "%s- %s %s", indent, file.Kind, code(file.Name()))
		if file.NotInGit {
			fmt.Fprint(out, ", not in git")
		}
		if file.Undone && !step.Undone() {
			fmt.Fprint(out, ", undone")
		}
		fmt.Fprintln(out)
	}
	if len(files) > maxFiles {
		fmt.Fprintf(out, "%s- and %d more\n", indent, len(files)-maxFiles)
	}
	if git {
		fmt.Fprintf(out, "%s- changed the repository\n", indent)
	}
}

func (s *Session) writeDiff(out io.Writer, p *project, hidden func(string) bool) {
	var text firstLines
	isPrivate := p.privateFiles()
	hides := func(path string) bool { return text.cut || isPrivate(path) || hidden(path) }
	err := p.history.ShowSession(patch.NewWriter(&text, patch.Terminal), hides)
	if len(text.lines) == 0 && err == nil {
		return
	}
	if fmt.Fprint(out, "\n## Changes"); len(s.projects) > 1 {
		fmt.Fprint(out, " in ", code(p.Project))
	}
	fmt.Fprint(out, "\n\n")
	if err != nil {
		fmt.Fprintf(out, "They cannot be shown: %s\n", code(err.Error()))
		return
	}
	lines := strings.Split(secret.Mask(strings.Join(text.lines, "\n")), "\n")
	if writeBlock(out, "", "diff", lines); text.cut {
		fmt.Fprintf(out, "\nThat is the start. %s prints it all.\n", code("guardrun diff --session "+quote.Word(s.ID)))
	}
}

// firstLines keeps the start of what is written to it.
type firstLines struct {
	lines []string
	rest  []byte
	cut   bool
}

func (f *firstLines) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		if f.cut = len(f.lines) == maxDiffLines; f.cut {
			break
		}
		if f.rest = append(f.rest, part...); part[len(part)-1] == '\n' {
			f.lines, f.rest = append(f.lines, display.Clip(string(f.rest[:len(f.rest)-1]), maxLineWidth)), f.rest[:0]
		}
	}
	return len(data), nil
}

// Printable returns one line of a file or a script as it is safe to show.
func Printable(line string) string { return display.Visible(strings.ReplaceAll(line, "\t", "    ")) }

// headline returns the start of a text, on one line.
func headline(text string) string {
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if first = display.Clip(display.Visible(first), maxInline); rest != "" {
		first += " …"
	}
	return first
}

// code returns text as a span of code, in which neither Markdown nor HTML has a meaning.
func code(text string) string {
	if text = display.Visible(text); text == "" {
		return ""
	}
	ticks := strings.Repeat("`", longestTicks(text)+1)
	if len(ticks) > 1 || text[0] == ' ' && text[len(text)-1] == ' ' {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

func writeBlock(out io.Writer, indent, language string, lines []string) {
	fence := strings.Repeat("`", max(longestTicks(strings.Join(lines, "\n"))+1, 3))
	for _, line := range slices.Concat([]string{fence + language}, lines, []string{fence}) {
		fmt.Fprintln(out, indent+line)
	}
}

func longestTicks(text string) (longest int) {
	run := 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}
