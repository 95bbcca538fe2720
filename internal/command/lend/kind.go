package lend

import (
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/shell"
)

// Launch returns the command of the line that a process with a badge belongs to, with the
// kind and the reach of that process.
func (l *Lender) Launch(packed vocab.Badge) vocab.Launch {
	b := unpack(packed)
	launch := l.launchOf(b)
	switch launch.Kind = b.kind; b.role {
	case line, runner:
		launch.Kind = min(b.kind, l.launches.Shell)
	case inline:
		launch.Kind = min(b.kind, vocab.KindProject)
	case tool, keeper:
		// A signer must reach the user's key agent, even below a git that counts as new code.
		launch.Unlimited = launch.Unlimited || b.loans&l.kinds[vocab.LoanSigning] != 0 && b.narrow
	case stranger, carrier:
	}
	launch.Unlimited = launch.Unlimited || launch.Kind == vocab.KindTool && !launch.Submits
	return launch
}

func (l *Lender) launchOf(b badge) vocab.Launch {
	if b.launch == 0 {
		return vocab.Launch{}
	}
	return l.launches.List[b.launch-1]
}

// launched returns the badge, with no role and no loans yet, of a program that the line
// starts. Of the launches that fit, the one with the most known words counts.
func (l *Lender) launched(from badge, start vocab.Start) (badge, vocab.Launch) {
	best, known := -1, -1
	for i, launch := range l.launches.List {
		words := len(launch.Words)
		if !launch.More {
			words++
		}
		if words > known && fits(launch, start) {
			best, known = i, words
		}
	}
	if best < 0 || best >= math.MaxUint8 {
		b := badge{kind: min(from.kind, l.launches.Unseen), launch: from.launch}
		return b, vocab.Launch{Unlimited: l.launchOf(b).Unlimited}
	}
	launch := l.launches.List[best]
	return badge{kind: min(from.kind, launch.Kind), launch: uint8(best + 1)}, launch
}

func fits(launch vocab.Launch, start vocab.Start) bool {
	count := len(launch.Words)
	return launch.Words[0] == filepath.Base(start.Path) && (len(start.Args) == count || launch.More && len(start.Args) > count) &&
		slices.Equal(launch.Words[1:], start.Args[1:count])
}

// versionManagers start a tool with "NAME exec TOOL ..." or "NAME-exec TOOL ...".
const versionManagers = "asdf mise pyenv rbenv nodenv"

// commandsBehind returns the commands that an installed program may stand for: itself,
// the installed script that it interprets, or the tool that it starts as a shim.
func (l *Lender) commandsBehind(start vocab.Start) (forms [][]string) {
	own := slices.Concat([]string{start.Path}, start.Args[1:])
	candidates := [][]string{own}
	if len(own) > 1 && l.roots.IsFixed(own[1]) {
		candidates = append(candidates, own[1:])
	}
	for _, form := range candidates {
		if manager, dashed := strings.CutSuffix(filepath.Base(form[0]), "-exec"); shell.Listed(versionManagers, manager) {
			if dashed && len(form) > 1 {
				form = form[1:]
			} else if len(form) > 2 && form[1] == "exec" {
				form = form[2:]
			}
		}
		name := filepath.Base(form[0])
		if name == "corepack" && len(form) > 1 {
			tool, _, _ := strings.Cut(form[1], "@")
			forms = append(forms, slices.Concat([]string{tool}, form[2:]))
		}
		stem := strings.TrimSuffix(strings.TrimSuffix(name, filepath.Ext(name)), "-cli") // npm-cli.js
		forms = append(forms, slices.Concat([]string{name}, form[1:]), slices.Concat([]string{stem}, form[1:]))
	}
	return forms
}

func (l *Lender) isSameCommand(launch vocab.Launch, start vocab.Start) bool {
	return slices.ContainsFunc(l.commandsBehind(start), func(form []string) bool { return fits(launch, vocab.Start{Path: form[0], Args: form}) })
}
