package gitplan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/git/gitrefs"
)

// short abridges a ref's value.
func short(value string) string {
	if target := (gitrefs.Ref{Value: value}).Target(); target != "" {
		return refWords(target)
	}
	return value[:min(len(value), 7)]
}

func refWords(name string) string {
	checkout, inside := split(name)
	for _, short := range [][2]string{{"refs/heads/", ""}, {"refs/remotes/", ""}, {"refs/tags/", "tag "}, {stash, "the stash"}} {
		if rest, ok := strings.CutPrefix(inside, short[0]); ok {
			return short[1] + rest
		}
	}
	return inside + inWorktree(checkout)
}

func inWorktree(checkout string) string {
	if checkout == "" {
		return ""
	}
	return " of the worktree " + strings.Split(checkout, "/")[1]
}

func indexWords(checkout string) string { return "the index" + inWorktree(checkout) }

// some names the first few of a list.
func some(list []string) string {
	const shown = 5
	if len(list) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(list[:shown], ", "), len(list)-shown)
	}
	return strings.Join(list, ", ")
}

// Describe says what happens to the ref, in words that fit a dry run too.
func (c RefChange) Describe() string {
	switch name := refWords(c.Name); {
	case c.From == "":
		return fmt.Sprintf("%s created at %s", name, short(c.To))
	case c.To == "":
		return fmt.Sprintf("%s deleted (was %s)", name, short(c.From))
	case followsHead(c.Name):
		return fmt.Sprintf("%s switched from %s to %s", name, short(c.From), short(c.To))
	default:
		return fmt.Sprintf("%s moved from %s to %s", name, short(c.From), short(c.To))
	}
}

// leave notes a problem, with the keys of rows of the commands that it is about.
func (p *planner) leave(what, why string, keys ...int) {
	p.Remains = append(p.Remains, keys...)
	if problem := (Problem{what, why}); !slices.Contains(p.Left, problem) {
		p.Left = append(p.Left, problem)
	}
}

// problem says why a ref stays, and names the command's commits that remain.
func (d *delta) problem(name, why string) Problem {
	change := d.refs[name]
	switch commits := d.commits(name); {
	case change.unknown, why == pruned, change.after.Value == "", change.after.Target() != "":
		if change.before.Value != "" {
			why += "; before the command it was at " + short(change.before.Value)
		}
	case len(commits) == 0:
		why += "; the command left it at " + short(change.after.Value)
	default:
		why += "; " + remainWords(commits)
	}
	return Problem{refWords(name), why}
}

func remainWords(commits []commit) string {
	var names []string
	for _, c := range commits {
		names = append(names, fmt.Sprintf("%s (%s)", short(c.id), c.subject))
	}
	if len(names) == 1 {
		return "the commit " + names[0] + " remains"
	}
	return "the commits " + strings.Join(names, ", ") + " remain"
}

// Describe says what the work did in the git directory at dir, as a person would.
func Describe(dir string, work []Entry) (words []string) {
	v := openView(dir)
	defer v.close()
	refs, other := map[string]RefChange{}, map[string]bool{}
	var dropped, added []gitrefs.LogEntry
	for _, d := range slices.Backward(deltas(work)) {
		if d.compare(v) != nil {
			other["refs changed"] = true
		}
		for name, change := range d.refs {
			net, seen := refs[name]
			if !seen {
				net = RefChange{Name: name, From: change.before.Value}
			}
			if net.To = change.after.Value; change.unknown {
				net.To = "?"
			}
			refs[name] = net
		}
		for name, log := range d.logs {
			if removed := without(log.before, log.after); name == stash {
				dropped, added = append(dropped, removed...), append(added, d.added(name)...)
			} else if _, moved := d.refs[name]; len(removed) > 0 && !moved {
				other["reflog entries removed"] = true
			}
		}
		for _, row := range d.rows {
			other[rowWords(row)] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		if change := refs[name]; name == "HEAD" && (change.From == "") != (change.To == "") {
			words = append(words, map[bool]string{true: "repository created", false: "repository deleted"}[change.From == ""])
		} else if change.From != change.To && name != stash && (!quiet(name) || !followsHead(name)) {
			words = append(words, change.Describe())
		}
	}
	delete(other, "")
	words = slices.Concat(words, stashWords(without(dropped, added), "dropped"), stashWords(without(added, dropped), "added"), slices.Sorted(maps.Keys(other)))
	if len(words) == 0 {
		return []string{"only git's own records changed"}
	}
	return words
}

func stashWords(stashes []gitrefs.LogEntry, verb string) []string {
	switch len(stashes) {
	case 0:
		return nil
	case 1:
		return []string{"1 stash " + verb}
	}
	return []string{fmt.Sprintf("%d stashes %s", len(stashes), verb)}
}

func rowWords(row Row) string {
	switch top, _, _ := strings.Cut(row.Path, "/"); {
	case top == "index", top == "config":
		return "the " + top + " changed"
	case top == "hooks", top == "worktrees":
		return top + " changed"
	case top == "objects" && row.Before.isFile() && !row.After.Exists:
		return "objects packed or pruned"
	}
	return ""
}
