package program

import (
	"path"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
)

const (
	discards   = "it discards work"
	mayDiscard = "it may discard work"
	// gitMessage are the options of the commands that record a message.
	gitMessage = "-m --message --author --date -C -c --fixup --squash --trailer --cleanup -X -s --strategy --strategy-option"
)

var git = []entry{{
	names: "git", class: Unknown, why: "guardrun does not know this git command", busy: true, chdir: "-C",
	values: "-c --git-dir --work-tree --namespace --config-env --attr-source", read: readGit,
	subs: []entry{
		{
			names: `status rev-parse rev-list ls-files ls-tree cat-file describe merge-base name-rev show-ref for-each-ref
				shortlog count-objects check-ignore check-attr check-ref-format check-mailmap cherry show-branch var version
				verify-commit verify-tag verify-pack stripspace patch-id merge-tree show-index column get-tar-commit-id`,
			class: GitReader, writes: "--output", read: gitReads,
		},
		{
			names: "log show diff blame annotate whatchanged diff-tree diff-index diff-files range-diff", class: GitReader,
			values: "-n -S -G -L --grep --author --since --until", writes: "--output", operands: Mention, read: gitReads,
		},
		{names: "grep", class: GitReader, values: "-e -A -B -C -m", reads: "-f", operands: Mention, skip: 1, read: func(c *call) { gitRuns(c, "-O --open-files-in-pager") }},
		{names: "ls-remote", class: GitReader, online: true, read: func(c *call) { gitRuns(c, "-u --upload-pack --exec") }},
		{names: "help", class: GitReader, read: func(c *call) { gitRuns(c, "-w --web") }},
		{names: "fsck", read: func(c *call) { gitVariant(c, !c.has("--lost-found"), false) }},
		{names: "archive", class: GitReader, writes: "-o --output", read: func(c *call) { gitRuns(c, "--exec") }},
		{names: "add stage write-tree commit-tree mktree update-index pack-refs rerere commit-graph", class: Git, read: gitWrites},
		{names: "mv", class: Git, risky: "-f --force", then: Discards, because: "it may overwrite a file", read: gitWrites},
		{names: "repack", class: Git, read: func(c *call) {
			gitVariant(c, false, c.has("-a") && c.has("-d") && !c.has("-k --keep-unreachable --cruft"))
		}},
		{names: "commit", class: Git, values: "-m --message --author --date -C -c --fixup --squash --trailer", reads: "-F --file -t --template", read: gitWrites},
		{names: "merge cherry-pick revert am", class: Git, values: gitMessage, reads: "-F --file", read: gitWrites},
		{names: "apply", risky: "--unsafe-paths", operands: Read, read: func(c *call) {
			gitVariant(c, c.has("--check --stat --numstat --summary") && !c.has("--apply"), c.has("-R --reverse") && !c.has("--cached"))
		}},
		{names: "interpret-trailers", class: GitReader, values: "--trailer", risky: "--in-place", then: Git, because: "it edits a message", operands: Read},
		{names: "bundle", read: func(c *call) {
			if gitVariant(c, shell.Listed("verify list-heads", c.operand(0)), false); c.operand(0) == "create" {
				c.add(Write, c.from(1)[:min(1, len(c.from(1)))]...)
			}
		}},
		{names: "hash-object", class: Git, operands: Read},
		{names: "format-patch", class: Git, writes: "-o --output-directory --output", read: gitWrites},
		{names: "fetch pull", class: Git, online: true, values: "--refmap --depth -j", read: readGitFetch},
		{names: "rebase", class: Git, values: "-x --exec -s -X --onto", read: readGitRebase},
		{
			names: "clone", class: Git, online: true, read: readGitCreate,
			values: "-b -o -c -u -j --branch --origin --depth --config --upload-pack --template --reference --filter --jobs --separate-git-dir",
		},
		{names: "init", class: Git, values: "-b --initial-branch --template --separate-git-dir", read: readGitCreate},
		{names: "push send-pack send-email", class: Irreversible, why: "it publishes commits", read: readGitPush},
		{names: "reset", class: Git, risky: "--hard --merge", then: Discards, because: discards, read: gitWrites},
		{names: "rm", class: Git, risky: "-f --force", then: Discards, because: discards, read: gitWrites},
		{names: "read-tree checkout-index", class: Git, risky: "-u -f --reset --force", then: Discards, because: discards, read: gitWrites},
		{names: "switch", class: Git, values: "-c --create", risky: "-f -C --force --discard-changes --force-create", then: Discards, because: mayDiscard, read: gitWrites},
		{
			names: "checkout", class: Git, values: "-b -B --orphan --conflict", then: Discards, because: mayDiscard, read: readGitCheckout,
			risky: "-f -p -B --force --patch --ours --theirs --pathspec-from-file",
		},
		{names: "restore", values: "-s --source", read: func(c *call) {
			gitVariant(c, false, !c.has("-S --staged") || c.has("-W --worktree"))
		}},
		{names: "clean", values: "-e --exclude", read: func(c *call) { gitVariant(c, c.has("-n --dry-run"), true) }},
		{names: "stash", values: "-m --message", writes: "--output", read: func(c *call) {
			gitVariant(c, shell.Listed("list show", c.operand(0)), shell.Listed("drop clear", c.operand(0)))
		}},
		{names: "branch", values: "--sort --format -u --set-upstream-to", read: func(c *call) {
			lists := len(c.operands) == 0 && !c.has("-u --set-upstream-to --unset-upstream --edit-description") ||
				c.has("-l --list --contains --no-contains --merged --no-merged --points-at") && !c.has("-d -D --delete")
			gitVariant(c, lists, c.has("-D -M -C -f --force"))
		}},
		{names: "tag", values: "-m -u --message --sort --format", reads: "-F --file", read: func(c *call) {
			lists := len(c.operands) == 0 || c.has("-l -n -v --list --verify --contains --merged --no-merged --points-at")
			gitVariant(c, lists, c.has("-d -f --delete --force"))
		}},
		{names: "remote", read: func(c *call) {
			gitVariant(c, c.operand(0) == "" || shell.Listed("show get-url", c.operand(0)), c.has("--mirror"))
		}},
		{names: "reflog", writes: "--output", read: func(c *call) { gitVariant(c, !c.anyOperand("expire delete drop"), true) }},
		{names: "notes sparse-checkout", values: "-m", read: func(c *call) {
			gitVariant(c, c.operand(0) == "" || shell.Listed("list show", c.operand(0)), shell.Listed("remove prune set init reapply clean", c.operand(0)) || c.has("-f --force"))
		}},
		{names: "symbolic-ref", read: func(c *call) { gitVariant(c, len(c.operands) < 2 && !c.has("-d --delete"), false) }},
		{names: "gc", class: Git, risky: "--prune", then: Discards, because: discards, read: gitWrites},
		{names: "lfs", read: readGitLFS},
		{names: "filter-branch filter-repo update-ref replace prune", class: Discards, why: "it rewrites history", read: gitWrites},
		{names: "difftool mergetool credential daemon instaweb", class: Risky, why: "it runs another program"},
		{names: "subtree svn p4", class: Unknown, why: "guardrun does not know this git command", read: func(c *call) {
			if c.anyOperand("push dcommit submit") {
				c.raise(Irreversible, "it publishes commits")
			}
		}},
		{names: "bisect submodule", values: "-b --branch --name --depth -j --jobs", read: readGitRunner},
		{names: "worktree", values: "-b -B --reason", read: readGitWorktree},
		{names: "config", values: "-f --file --type --default --blob", read: readGitConfig},
	},
}}

// readGit reads the options before the subcommand.
func readGit(c *call) {
	if len(c.options) > 0 {
		c.Plain = slices.Concat(c.words[:1], c.operands)
	}
	for _, setting := range c.valuesOf("-c") {
		if key, value, _ := strings.Cut(setting.Value, "="); shell.Listed("core.pager core.editor sequence.editor", strings.ToLower(key)) && shell.Listed("cat true :", value) ||
			strings.EqualFold(key, "core.hooksPath") && value == "/dev/null" {
			continue
		} else if entry := gitconfig.NewEntry(key, value); entry.Inert() && entry.Forgets() {
			c.raise(Discards, forgets)
		} else if !harmlessSetting(key, value) {
			gitSteered(c)
		}
	}
	if c.has("--exec-path --config-env") {
		gitSteered(c)
	}
	if others := c.valuesOf("--git-dir --work-tree"); len(others) > 0 {
		c.Steered = true // that repository's settings may name programs
		c.add(List, others...)
		c.Repositories = c.valuesOf("--git-dir")
	}
}

const forgets = "the setting may make git lose history"

func harmlessSetting(key, value string) bool {
	return shell.Listed("safe.directory protocol.file.allow", strings.ToLower(key)) || gitconfig.NewEntry(key, value).Harmless()
}

func readGitFetch(c *call) {
	gitRuns(c, "--upload-pack")
	forced, prunes := c.has("-f --force"), c.has("-p --prune")
	overwrites := slices.ContainsFunc(append(c.valuesOf("--refmap"), c.from(1)...), func(refspec shell.Word) bool {
		return gitconfig.ReachesOwnRefs(refspec.Value) && (forced || prunes || strings.HasPrefix(refspec.Value, "+"))
	})
	if overwrites || c.has("-P") || slices.Contains(shell.Values(c.args), "--prune-tags") || forced && c.has("-t --tags") {
		c.raise(Discards, "it may overwrite or delete local branches or tags")
	}
}

func readGitPush(c *call) {
	gitRuns(c, "--receive-pack --exec")
	aimPush(c)
	host, _, colon := strings.Cut(strings.TrimPrefix(c.operand(0), "file://"), ":")
	if c.Remote = colon && len(host) > 1 && !strings.Contains(host, "/") || c.sub == "send-email"; c.Remote {
		host, _ = hostOf(c.operand(0))
		c.Remote = !isLoopback(host)
	} else if strings.Contains(host, "/") {
		c.Repositories = append(c.Repositories, c.operands[0].With(host))
	}
}

func gitSteered(c *call) {
	c.Steered = true
	c.raise(Risky, "an option or setting may make git run a program")
}

func gitReads(c *call) {
	if c.add(List, shell.Word{Value: "."}); c.has("--no-index") {
		c.add(Read, c.operands...)
	}
}

func gitWrites(c *call) { c.add(Work, shell.Word{Value: "."}) }

// gitRuns is for a command with options that name a program.
func gitRuns(c *call, options string) {
	if c.Class == GitReader {
		gitReads(c)
	} else if c.sub != "push" {
		gitWrites(c)
	}
	if c.distrust(c.operands); c.has(options) || c.anyOperand("ext::*") {
		gitSteered(c)
	}
}

func readGitRebase(c *call) {
	gitRuns(c, "")
	for _, text := range c.valuesOf("-x --exec") {
		c.Steered = true
		c.raise(Unknown, "it runs a command on the files of each commit")
		c.script("sh", text, nil)
	}
}

// gitVariant is for a command that only reads in one form, and discards in another.
func gitVariant(c *call, reads, discarding bool) {
	if reads {
		c.raise(GitReader, "")
		gitReads(c)
		return
	}
	if c.raise(Git, ""); discarding && shell.Listed("stash restore clean", c.sub) {
		c.raise(Discards, discards)
	} else if discarding {
		c.raise(Discards, mayDiscard)
	}
	gitWrites(c)
}

func readGitCheckout(c *call) {
	gitWrites(c)
	if c.dashes >= 0 && c.dashes < len(c.operands) || len(c.operands) > 1 {
		c.raise(Discards, discards)
	}
	if len(c.operands) != 1 || c.has("-b -B -t --orphan --detach --track") {
		return
	}
	// One operand is a branch or a file. Branches have no extension of letters.
	name := c.operands[0]
	extension := strings.TrimPrefix(path.Ext(name.Value), ".")
	if name.Vague() || strings.ContainsAny(name.Value, "*?[:") || strings.HasSuffix(name.Value, "/") || strings.HasPrefix(name.Value, ".") ||
		extension != "" && extension != "x" && extension[0] >= 'A' && !strings.Contains(extension, "-") {
		c.raise(Discards, "its operand may be a file, whose changes it would discard")
	}
	c.add(Discard, name)
}

func readGitCreate(c *call) {
	target, dirs := shell.Word{Value: "."}, c.operands
	if c.sub == "clone" && len(dirs) > 0 {
		target, dirs = dirs[0].With(strings.TrimSuffix(path.Base(dirs[0].Value), ".git")), dirs[1:]
	}
	c.add(Work, append(slices.Clone(dirs), target)[0])
	c.add(Work, c.valuesOf("--separate-git-dir")...)
	if c.distrust(c.operands); c.has("-u -c --upload-pack --config --template") || c.anyOperand("ext::*") {
		gitSteered(c)
	}
}

// readGitRunner reads bisect and submodule, which can run a command.
func readGitRunner(c *call) {
	verb := c.operand(0)
	gitVariant(c, verb == "" || shell.Listed("status summary log", verb), verb == "deinit" || c.has("-f --force"))
	if shell.Listed("run foreach", verb) {
		gitSteered(c)
	}
	if i := slices.IndexFunc(c.args, func(w shell.Word) bool { return w.Value == "run" }); verb == "run" {
		c.start(Inner{Words: c.args[i+1:]})
	}
}

func readGitWorktree(c *call) {
	verb := c.operand(0)
	gitVariant(c, verb == "list", c.has("-B"))
	if verb == "remove" && c.has("-f --force") {
		c.raise(Discards, discards)
	} else if verb == "remove" {
		c.raise(Discards, "it deletes the worktree with any ignored files in it")
	}
	if c.noteWorktree(verb); len(c.operands) > 1 && shell.Listed("add remove move", verb) {
		c.add(Work, c.operands[1])
	}
}

func readGitConfig(c *call) {
	operands := c.operands
	reads := c.has("-l --list --get*") || shell.Listed("get list", c.operand(0))
	changes := c.has("-e --edit --unset* --remove-section --rename-section")
	if shell.Listed("set unset edit remove-section rename-section", c.operand(0)) {
		operands, changes = operands[1:], true
	}
	if reads || len(operands) < 2 && !changes {
		gitVariant(c, true, false)
		c.add(Read, c.valuesOf("-f --file")...)
		return
	}
	c.raise(Git, "")
	switch files := c.valuesOf("-f --file"); {
	case c.has("--global --system"):
		c.needs(Need{Why: "it changes git's settings outside the project", Locked: gitSettings(c)})
	case len(files) > 0:
		c.add(Work, files...)
	default:
		if gitWrites(c); len(operands) == 2 && !shell.Join(operands).Unknown && !c.has("-e --edit --unset* --remove-section --rename-section --type --bool --int --path") &&
			(!changes || c.operand(0) == "set") {
			c.Sets = []gitconfig.Entry{gitconfig.NewEntry(operands[0].Value, operands[1].Value)}
		}
	}
	if len(operands) == 0 || !harmlessSetting(operands[0].Value, shell.Join(operands[1:]).Value) {
		c.raise(Risky, "guardrun does not know that setting to be harmless")
	}
}

// gitSettings returns the files that git config writes for the user or the system.
func gitSettings(c *call) []string {
	if c.has("--system") {
		c.Privilege = Root
		return []string{"/etc/gitconfig"}
	}
	return []string{"$GIT_CONFIG_GLOBAL|~/.gitconfig?|$XDG_CONFIG_HOME/git/config?|~/.config/git/config?|~/.gitconfig"}
}
