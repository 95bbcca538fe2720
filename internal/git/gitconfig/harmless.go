package gitconfig

import (
	"slices"
	"strings"
)

// inert lists, by section, the names that run no program and redirect nothing,
// as of git 2.56. A name that is not listed counts as harmful, so a key that a
// later git adds does too.
var inert = []struct{ sections, names string }{
	{"user author committer advice color column i18n log status feature index pack push pull fetch rebase rerere", "*"},
	{"branch blame grep checkout clean apply am add stash tag format versionsort worktree maintenance notes", "*"},
	{"bitmappseudomerge commitgraph completion fastimport fsck lsrefs mailinfo mailmap pretty reftable remotes repack", "*"},
	{"revert showbranch sparse transfer uploadpackfilter", "*"},
	{"core", `autocrlf eol safecrlf filemode symlinks ignorecase precomposeunicode quotepath whitespace abbrev commentchar
		commentstring logallrefupdates repositoryformatversion sparsecheckout sparsecheckoutcone untrackedcache preloadindex
		compression loosecompression longpaths trustctime commitgraph multipackindex splitindex sharedrepository excludesfile
		bigfilethreshold checkstat checkroundtripencoding configlocktimeout createobject deltabasecachelimit filesreflocktimeout
		fscache fsync fsyncmethod fsyncobjectfiles fsmonitor hidedotfiles lockfilepid maxtreedepth notesref packedgitlimit
		packedgitwindowsize packedrefstimeout usereplacerefs warnambiguousrefs`},
	{"commit", "gpgsign cleanup verbose status template"},
	{"init", "defaultbranch defaultobjectformat defaultrefformat"},
	{"clone", "defaultremotename filtersubmodules rejectshallow"},
	{"remote", `url pushurl fetch push tagopt prune prunetags mirror promisor partialclonefilter pushdefault skipfetchall
		skipdefaultupdate followremotehead negotiationinclude negotiationrestrict serveroption gh-resolved glab-resolved
		lfsurl lfspushurl`},
	{"submodule", "url active branch ignore shallow recurse fetchjobs fetchrecursesubmodules update propagatebranches alternateerrorstrategy"},
	{"diff", `algorithm renames renamelimit context colormoved colormovedws mnemonicprefix noprefix submodule ignoresubmodules
		autorefreshindex dirstat srcprefix dstprefix indentheuristic interhunkcontext orderfile relative statgraphwidth
		statnamewidth suppressblankempty wordregex wserrorhighlight xfuncname binary cachetextconv trustexitcode`},
	{"merge", `ff conflictstyle renames renamelimit log autostash branchdesc defaulttoupstream directoryrenames renormalize stat
		suppressdest verbosity verifysignatures name`},
	{"difftool mergetool", "prompt trustexitcode guidefault hideresolved keepbackup keeptemporaries writetotemp layout"},
	{"gc", `auto autodetach autopacklimit writecommitgraph aggressivedepth aggressivewindow bigpackthreshold cruftpacks logexpiry
		maxcruftsize packrefs reflogexpire reflogexpireunreachable pruneexpire worktreepruneexpire rerereresolved rerereunresolved`},
	{"splitindex", "maxpercentchange"},
	{"gpg", "format mintrustlevel"},
	{"gui", "gcwarning blamehistoryctx commitmsgwidth copyblamethreshold diffcontext displayuntracked encoding fastcopyblame wmstate geometry"},
	{"http", `postbuffer version lowspeedlimit lowspeedtime maxrequests minsessions maxretries maxretrytime retryafter useragent
		keepalivecount keepaliveidle keepaliveinterval noepsv`},
	{"protocol", "version"},
	{"promisor", "quiet"},
	{"interactive", "singlekey"},
	{"credential", "usehttppath username interactive"},
	{"trailer", "key where ifexists ifmissing separators"},
	{"tar", "umask"},
	{"receive", `denycurrentbranch denynonfastforwards denydeletes denydeletecurrent advertiseatomic advertisepushoptions autogc
		fsckobjects hiderefs keepalive maxinputsize unpacklimit updateserverinfo`},
	{"uploadpack", "allowfilter allowanysha1inwant allowreachablesha1inwant allowtipsha1inwant allowrefinwant hiderefs keepalive"},
	{"extensions", "worktreeconfig partialclone relativeworktrees"},
	{"lfs", `repositoryformatversion url pushurl access locksverify fetchinclude fetchexclude concurrenttransfers dialtimeout tlstimeout
		activitytimeout keepalive basictransfersonly forceprogress largefilewarning skipdownloaderrors maxretries maxretrydelay`},
}

// Harmless reports whether the entry is Inert, and does not make git lose history later.
func (e Entry) Harmless() bool { return e.Inert() && !e.Forgets() }

// Inert reports whether adding or removing the entry can neither make git run a
// program other than git-lfs, nor send it to another place for its files.
func (e Entry) Inert() bool {
	switch e.Section + "." + e.Name {
	case "core.bare", "core.fsmonitor":
		return e.Value == "false"
	case "filter.clean", "filter.smudge", "filter.process", "filter.required":
		return e.isLFSFilter()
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
	if e.Section == "remotes" && strings.Contains(e.Value, "::") {
		return false
	}
	for _, row := range inert {
		if slices.Contains(strings.Fields(row.sections), e.Section) {
			return row.names == "*" || slices.Contains(strings.Fields(row.names), e.Name)
		}
	}
	return false
}

// Forgets reports whether the entry makes a later, ordinary git command expire,
// prune or overwrite history, or stop recording it.
func (e Entry) Forgets() bool {
	value := strings.ToLower(e.Value)
	switch e.Section + "." + e.Name {
	case "gc.reflogexpire", "gc.reflogexpireunreachable", "gc.pruneexpire", "gc.worktreepruneexpire", "gc.rerereresolved", "gc.rerereunresolved":
		return e.Value != "never" && e.Value != "false"
	case "core.logallrefupdates":
		return !slices.Contains([]string{"true", "yes", "on", "1", "always"}, value)
	case "fetch.prunetags", "remote.prunetags", "remote.mirror":
		return !slices.Contains([]string{"false", "no", "off", "0"}, value)
	case "remote.fetch":
		// With pruning, a pattern deletes refs even if it is not forced.
		return ReachesOwnRefs(e.Value) && strings.ContainsAny(e.Value, "+*")
	case "remote.push":
		return strings.HasPrefix(e.Value, "+") || len(e.Value) > 1 && e.Value[0] == ':'
	}
	return false
}

// ReachesOwnRefs reports whether a refspec to fetch stores into the user's own
// branches, tags or stash, as opposed to copies of the remote's.
func ReachesOwnRefs(refspec string) bool {
	_, target, _ := strings.Cut(refspec, ":")
	kind, _, _ := strings.Cut(strings.TrimPrefix(target, "refs/"), "/")
	if !strings.HasPrefix(target, "refs/") {
		return target != "" && kind != "remotes"
	}
	return kind == "heads" || kind == "tags" || kind == "stash" || strings.Contains(kind, "*")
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
