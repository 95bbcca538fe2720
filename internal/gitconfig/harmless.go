package gitconfig

import (
	"slices"
	"strings"
)

// harmless lists, by section, the names that run no program and redirect
// nothing. A name that is not listed counts as harmful, so a key that a later
// git adds is too.
var harmless = []struct{ sections, names string }{
	{"user author committer advice color column i18n log status feature index pack push pull fetch rebase rerere", "*"},
	{"branch blame grep checkout clean apply am add stash tag format versionsort worktree maintenance notes", "*"},
	{"core", "autocrlf eol safecrlf filemode symlinks ignorecase precomposeunicode quotepath whitespace abbrev commentchar " +
		"logallrefupdates repositoryformatversion sparsecheckout sparsecheckoutcone untrackedcache preloadindex compression " +
		"longpaths trustctime commitgraph multipackindex splitindex sharedrepository excludesfile bigfilethreshold"},
	{"commit", "gpgsign cleanup verbose status template"},
	{"init", "defaultbranch"},
	{"remote", "url pushurl fetch push tagopt prune prunetags mirror promisor partialclonefilter pushdefault " +
		"skipfetchall followremotehead gh-resolved glab-resolved"},
	{"submodule", "url active branch ignore shallow recurse fetchjobs fetchrecursesubmodules update"},
	{"diff", "algorithm renames renamelimit context colormoved mnemonicprefix noprefix submodule ignoresubmodules"},
	{"merge", "ff conflictstyle renames renamelimit log autostash"},
	{"gc", "auto autodetach autopacklimit writecommitgraph reflogexpire reflogexpireunreachable"},
	{"gpg", "format"},
	{"http", "postbuffer version lowspeedlimit lowspeedtime"},
	{"receive", "denycurrentbranch denynonfastforwards denydeletes"},
	{"extensions", "worktreeconfig partialclone relativeworktrees"},
	{"lfs", "repositoryformatversion access locksverify fetchinclude fetchexclude"},
}

// Harmless reports whether adding or removing the entry can neither make git
// run a program nor send it to another place for its files.
func (e Entry) Harmless() bool {
	switch e.Section + "." + e.Name {
	case "core.bare":
		return e.Value == "false"
	case "submodule.update":
		return !strings.HasPrefix(e.Value, "!")
	case "remote.url", "remote.pushurl", "submodule.url", "branch.remote", "branch.pushremote", "remote.pushdefault":
		// "helper::address" runs a helper, and ext:: any command.
		helper, _, found := strings.Cut(e.Value, "::")
		return !found || strings.ContainsAny(helper, "[/")
	case "pull.twohead", "pull.octopus", "branch.mergeoptions", "format.outputdirectory":
		// A merge strategy is the name of a program.
		return false
	}
	for _, row := range harmless {
		if slices.Contains(strings.Fields(row.sections), e.Section) {
			return row.names == "*" || slices.Contains(strings.Fields(row.names), e.Name)
		}
	}
	return false
}

// Changed returns an entry that was added, removed or moved between two
// configs, apart from those that are free to change.
func Changed(before, after []Entry, free func(Entry) bool) (Entry, bool) {
	before, after = slices.DeleteFunc(slices.Clone(before), free), slices.DeleteFunc(slices.Clone(after), free)
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after = before[1:], after[1:]
	}
	switch {
	case len(after) > 0 && len(after) >= len(before):
		return after[0], true
	case len(before) > 0:
		return before[0], true
	}
	return Entry{}, false
}
