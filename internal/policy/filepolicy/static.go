package filepolicy

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/git/gitconfig"
	"github.com/guardrun/guardrun/internal/policy/rule"
)

// A Ban refuses changes by the path's name alone, for a kernel that takes its
// rules in advance. Its patterns are in the syntax of rule.PathRegexps.
type Ban struct {
	Ops           []Op
	Paths, Except []string
	OnlyFolders   bool
	GitMay        bool // it does not bind the real git
	LFSMay        bool // nor the real git-lfs
}

// GitBans returns as much of the policy for a git directory as names can say.
// Such a kernel does not know who added a file, so the bans spare whatever might
// be a program's own. They spare new references too, which the lock protocol
// brings in place.
func (p *Policy) GitBans(dir string) []Ban {
	const (
		below = "(/.*)?"
		hex   = "[0-9a-f]"
	)
	top := "^" + rule.QuoteRegexp(dir) + "/"
	nested := top + "(modules|worktrees)/.+/"
	each := top + "((modules|worktrees)/.+/)?"
	// A branch may be called hooks or config.
	refs := []string{top + "(refs|logs)/", nested + "refs/(heads|tags|remotes)/"}
	lock, inLFS := `\.lock$`, top+"(modules/.+/)?lfs/objects"

	// Where not all in a vital folder is history, these say what is.
	content := map[string]string{
		"objects": "(/pack|/" + hex + hex + "(/" + hex + `+)?|/pack/[^./][^/]*\.(pack|idx))?`,
		"lfs":     "(/objects(/" + hex + hex + below + ")?)?",
		"logs":    "(/HEAD|/refs" + below + ")?",
		"modules": "",
	}
	var vital []string
	for _, name := range Vital() {
		inner, partly := content[name]
		if !partly {
			inner = below
		}
		vital = append(vital, name+inner)
	}
	kept := []string{each + oneOf(vital) + "$"}
	redirects := []string{top + "(.+/)?" + anyCase("commondir") + "$"}

	bans := []Ban{
		{Ops: []Op{Delete}, Paths: kept, Except: []string{lock, inLFS}, GitMay: true},
		{Ops: []Op{Delete, Overwrite}, Paths: []string{inLFS + "(/" + hex + hex + below + ")?$"}, Except: []string{lock}, GitMay: true, LFSMay: true},
		// An append cannot be told from any other write.
		{Ops: []Op{Overwrite}, Paths: kept, Except: []string{lock, inLFS, each + "logs/(HEAD$|refs/)"}, GitMay: true},
		// With a folder, all the history in it would go.
		{Ops: []Op{Delete}, Paths: []string{top + "(modules|worktrees)" + below + "$"}, Except: []string{lock}, OnlyFolders: true, GitMay: true},
		{Ops: []Op{Overwrite}, Paths: []string{each + `config(\.worktree)?$`}, Except: refs, GitMay: true},
		{Ops: []Op{Create, Overwrite, Delete}, Paths: redirects, Except: refs, GitMay: true},
		{Ops: []Op{Create, Overwrite, Delete}, Paths: redirects, Except: append([]string{each + "worktrees/[^/]+/commondir$"}, refs...)},
	}
	if p.AllowGitHooks {
		return bans
	}
	folder := anyCase("hooks")
	topHooks, nestedHooks := top+folder+below+"$", nested+folder+"/"+anyCase(hookNames...)+"$"
	all := []Op{Create, Overwrite, MakeRunnable, Delete}
	sample := `\.sample$`
	spared := slices.Clone(refs)
	for _, id := range p.GitHooks {
		if strings.Contains(id, "/") {
			spared = append(spared, top+rule.QuoteRegexp(id)+`(\.[^/]*)?$`)
		} else {
			spared = append(spared, top+"hooks/"+rule.QuoteRegexp(id)+`(\.[^/]*)?`+below+"$")
		}
	}
	// A name cannot tell the stock hook, so the real git-lfs is trusted to write that.
	ofLFS := each + "hooks/" + oneOf(gitconfig.LFSHooks()) + "$"
	writes := []Op{Create, Overwrite, MakeRunnable}
	return append(bans,
		Ban{Ops: all, Paths: []string{topHooks, nestedHooks, nested + folder + "$"}, Except: append([]string{ofLFS}, spared...), GitMay: true},
		// Git makes the folder and its samples for each submodule.
		Ban{Ops: writes, Paths: []string{topHooks, nestedHooks}, Except: append([]string{sample, ofLFS}, spared...)},
		Ban{Ops: writes, Paths: []string{ofLFS}, Except: spared, LFSMay: true},
		Ban{Ops: []Op{Delete}, Paths: []string{ofLFS}, Except: spared, GitMay: true, LFSMay: true},
	)
}

func oneOf(patterns []string) string { return "(" + strings.Join(patterns, "|") + ")" }

// anyCase matches the names that one of the globs does, in any letter case.
func anyCase(globs ...string) string {
	var patterns []string
	for _, glob := range globs {
		patterns = append(patterns, rule.NameRegexp(glob))
	}
	return oneOf(patterns)
}
