//go:build unix

package screen

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/journal"
	"github.com/guardrun/guardrun/internal/review"
)

// A request is what a key has asked for. It takes one undo of the journal's or
// several, and each is planned, shown and confirmed in its turn.
type request struct {
	scope review.Scope
	redo  bool
	undos []review.Undo // those that are left
	made  int
}

func (r request) verb() string {
	if r.redo {
		return "redo"
	}
	return "undo"
}

func (r request) object() string {
	switch step := fmt.Sprint("step ", r.scope.Step.Number); {
	case r.scope.Since:
		return "all from " + step + " on"
	case r.scope.File != "":
		return r.scope.File + " in " + step
	default:
		return step
	}
}

func (m *model) begin(redo, since bool) {
	r := request{scope: review.Scope{Step: m.selected(), Since: since}, redo: redo}
	if r.scope.Step == nil {
		return
	}
	if file, chosen := m.file(); chosen && !since {
		r.scope.File = file.Path
	}
	if r.undos = m.session.Undos(r.scope); redo {
		r.undos = m.session.Redos(r.scope)
	}
	m.later("Planning…", func() { m.propose(r, "") })
}

// propose shows the plan of the request's next undo that has anything to do.
func (m *model) propose(r request, warning string) {
	for ; len(r.undos) > 0; r.undos = r.undos[1:] {
		plan, err := r.undos[0].Plan()
		if err != nil {
			m.page = errorPage(err)
			return
		}
		if !plan.Complete() || len(plan.Entries) > 0 && !plan.Already {
			m.page = m.planPage(r, plan, warning)
			return
		}
	}
	if r.made == 0 {
		m.message = "There is nothing to " + r.verb() + " of " + r.object() + "."
	}
}

func (m *model) planPage(r request, plan journal.Result, warning string) *page {
	p := &page{title: capital(r.verb()) + " " + r.object() + "?"}
	u := r.undos[0]
	if warning != "" {
		p.say(in(yellow), warning)
	}
	if len(r.undos) > 1 {
		p.say(faint(), "This is one part of it. After it comes the plan of the next.")
	}
	if u.Project() != m.session.Project {
		p.say(plain(), "In "+u.Project()+":")
	}
	if len(u.Along) > 0 {
		p.say(in(yellow), "These files were undone in one go with "+numbers(u.Along)+", whose changes to them come back too.")
	}
	again := func(change func(*review.Undo)) func() {
		return func() {
			r.undos = slices.Clone(r.undos)
			change(&r.undos[0])
			m.later("Planning…", func() { m.propose(r, "") })
		}
	}
	if len(plan.Conflicts) > 0 {
		p.title = "Cannot " + r.verb() + " " + r.object() + " as it is"
		p.sayProblems("conflict", plan.Conflicts, m.withNumbers)
		p.sayProblems("not kept", plan.NotKept, m.withNumbers)
		p.say(plain(), "")
		p.say(plain(), "Each of these keys shows its plan first:")
		offer := func(k key, what, meaning string, take func()) {
			p.choices, p.text = append(p.choices, choice{k, what, take}), append(p.text, line{say(bold(), "  "+string(k)+"  "), say(plain(), meaning)})
		}
		if plan.Since != "" && !r.redo && !r.scope.Since {
			offer("U", "undo all since", "undo the later steps too", func() { m.begin(false, true) })
		}
		offer("s", "skip", "leave these files as they are, and do the rest", again(func(u *review.Undo) { u.SkipConflicts = true }))
		if !u.Force {
			offer("f", "force", "replace them; what they hold now is kept, so you can get it back", again(func(u *review.Undo) { u.Force = true }))
		}
		return p
	}
	if u.Force {
		p.say(in(yellow), "Forced: later changes to these files are replaced, and kept.")
	}
	if m.describe(p, r, plan); len(plan.Entries) > 0 {
		p.choices = []choice{{"y", r.verb(), func() { m.later("Working…", func() { m.apply(r, plan) }) }}}
	}
	return p
}

// apply makes the request's next undo, unless its plan is no longer the one that was shown.
func (m *model) apply(r request, shown journal.Result) {
	if plan, err := r.undos[0].Plan(); err != nil || !reflect.DeepEqual(plan, shown) {
		m.propose(r, "Something has changed since the plan was shown. This is the new one.")
		return
	}
	made := r.undos[0]
	result, err := made.Apply()
	m.reload()
	if err != nil {
		m.page = errorPage(err)
		return
	}
	did := map[bool]string{false: "Undid ", true: "Redid "}[r.redo]
	if r.undos, r.made = r.undos[1:], r.made+1; !result.Complete() || len(r.undos) > 0 {
		did += "a part of "
	}
	if result.Redo != "" {
		m.message = did + r.object() + "."
		m.done = append(m.done, m.message+" To revert: "+made.Program()+" undo "+result.Redo)
	}
	if result.Complete() {
		m.propose(r, "")
		return
	}
	m.page = &page{title: cmp.Or(m.message, "Nothing was done.") + " This is left"}
	if m.sayLeft(m.page, result); len(r.undos) > 0 {
		m.page.choices = []choice{{"y", "go on", func() { m.later("Planning…", func() { m.propose(r, "") }) }}}
	}
}

// describe lists what will be left out, which must not be missed, and then what will be done.
func (m *model) describe(p *page, r request, plan journal.Result) {
	m.sayLeft(p, plan)
	for _, flag := range m.session.Flags {
		inScope := flag.Step == r.scope.Step || r.scope.Since && flag.Step.Number > r.scope.Step.Number
		if flag.Concern == review.Irreversible && inScope && !r.redo {
			p.say(in(yellow), fmt.Sprint("What step ", flag.Step.Number, " did beyond the project's files stays: ", firstLine(flag.Text)))
		}
	}
	for _, path := range plan.Merged {
		p.say(in(cyan), "Later edits of "+path+" stay.")
	}
	for _, path := range plan.Gone {
		p.say(in(cyan), path+" is gone already. If it was moved out of the project, it stays there.")
	}
	for _, stays := range plan.Stayed {
		p.say(in(cyan), stays.Path+" stays: "+m.withNumbers(stays.Reason))
	}
	for _, ref := range plan.Refs {
		p.say(in(cyan), "git: "+ref)
	}
	steps := map[string]*review.Step{}
	for _, step := range m.session.Steps {
		steps[step.ID] = step
	}
	for _, e := range plan.Entries {
		if len(p.text) > 0 {
			p.say(plain(), "")
		}
		if step := steps[e.ID]; step != nil {
			p.text = append(p.text, line{say(bold(), fmt.Sprint("Step ", step.Number, ": ")), say(plain(), display.Clip(display.Visible(firstLine(step.Text)), 64))})
		} else {
			p.say(bold(), "Take back the undo of "+e.At.Format("Jan 2 15:04:05")+":")
		}
		p.sayChanges(e)
	}
	if r.scope.Since && len(plan.Entries) > 1 {
		p.title += " (" + display.Count(len(plan.Entries), "step") + ")"
	}
}

func (p *page) sayChanges(e journal.Entry) {
	git := false
	for _, c := range e.Files {
		switch {
		case c.InGit():
			git = true
		case c.Kind == journal.Moved:
			p.text = append(p.text, line{say(in(cyan), "  move    "), say(plain(), c.Path+" → "+c.From)})
		case c.Kind == journal.Created:
			p.text = append(p.text, line{say(in(red), "  remove  "), say(plain(), c.Path)})
		default:
			p.text = append(p.text, line{say(in(green), "  restore "), say(plain(), c.Path)})
		}
	}
	if git && slices.ContainsFunc(e.Files, func(c journal.Change) bool {
		return c.Kind == journal.Created && strings.HasSuffix(c.Path, ".git/HEAD")
	}) {
		p.text = append(p.text, line{say(in(red), "  remove  "), say(plain(), "the repository that it made")})
	} else if git {
		p.text = append(p.text, line{say(in(green), "  restore "), say(plain(), "git's own files")})
	}
	if len(e.Rebuildable) > 0 {
		p.text = append(p.text, line{say(faint(), "  leave   "), say(plain(), strings.Join(e.Rebuildable, ", ")+", which can be rebuilt")})
	}
}

func (m *model) sayLeft(p *page, result journal.Result) {
	p.sayProblems("conflict", result.Conflicts, m.withNumbers)
	p.sayProblems("skipped", result.Skipped, m.withNumbers)
	p.sayProblems("not kept", result.NotKept, m.withNumbers)
	p.sayProblems("not taken back", result.Left, m.withNumbers)
	if result.JobsRun || len(result.Writing) > 0 {
		p.say(in(yellow), "A job is still writing here: guardrun jobs lists it, and guardrun jobs --kill ends it.")
	}
}

func (p *page) sayProblems(label string, problems []journal.Problem, reword func(string) string) {
	for _, problem := range problems {
		p.text = append(p.text, line{say(in(red), label+": "), say(bold(), problem.Path), say(plain(), ": "+reword(problem.Reason))})
	}
}

// withNumbers names the session's steps in a text as the screen does.
func (m *model) withNumbers(text string) string {
	words := strings.Split(text, " ")
	for i, word := range words {
		id := strings.Trim(word, "(),;:")
		if !strings.HasPrefix(id, "dec_") {
			continue
		}
		if at := slices.IndexFunc(m.session.Steps, func(step *review.Step) bool { return step.ID == id }); at >= 0 {
			words[i] = strings.Replace(word, id, fmt.Sprint("step ", at+1), 1)
		}
	}
	return strings.Join(words, " ")
}

func numbers(steps []*review.Step) string {
	if len(steps) == 1 {
		return fmt.Sprint("step ", steps[0].Number)
	}
	return fmt.Sprintf("%d steps from %d to %d", len(steps), steps[0].Number, steps[len(steps)-1].Number)
}

func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
