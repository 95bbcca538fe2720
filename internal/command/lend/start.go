package lend

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/git/gitconfig"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
	"github.com/guardrun/guardrun/internal/policy/rule"
	"github.com/guardrun/guardrun/roots"
)

// fromLine returns the badge of a program that the line's shell or a wrapper starts. For
// the loans it judges the real arguments, of which the gate may have seen only a part.
func (l *Lender) fromLine(from badge, start vocab.Start) badge {
	b, launch := l.launched(from, start)
	if !l.roots.IsFixed(absolute(start)) {
		return l.keep(b, stranger)
	}
	if l.loads(start.Env, loaderVariables) {
		b.kind = min(b.kind, l.launches.Unseen)
		return l.keep(b, stranger)
	}
	if b.kind == vocab.KindTool && l.loads(start.Env, moduleVariables) && isScript(start) {
		b.kind = vocab.KindProject
	}
	words := shell.Words(slices.Concat([]string{start.Path}, start.Args[1:])...)
	use := program.Describe(words, nil)
	if from.role == line && len(l.loans) > 0 {
		b.loans = l.loansOf(start, words, use)
	}
	if l.limited && b.kind == vocab.KindNew && !launch.Unlimited {
		b.loans &= l.kinds[vocab.LoanSigning]
	}
	switch {
	case b.loans != 0:
	case isShell(start) && len(use.Scripts) > 0,
		use.Class <= program.Neutral && slices.ContainsFunc(use.Inner, func(inner program.Inner) bool { return inner.Same || use.Name == "env" }):
		b.role = from.role
		return b
	case launch.Wraps:
		b.role = runner
		return b
	}
	return l.cast(b, start)
}

// loansOf returns the loans of a command that the line's shell starts.
func (l *Lender) loansOf(start vocab.Start, words []shell.Word, use program.Use) (loans uint32) {
	if use.Plain != nil {
		words = use.Plain
	}
	form := shell.Values(words)
	form[0] = filepath.Base(form[0])
	for i, loan := range l.loans {
		matches := slices.ContainsFunc(l.matches[i], func(r rule.Rule) bool { return r.MatchCommand(form) || r.MatchCommand(start.Args) })
		// However git is steered, it gets nothing out of a signing key but signatures.
		if matches && (loan.Kind == vocab.LoanSigning || !use.Steered && (loan.Vouched || !l.diverted(use.Name, start.Env))) {
			loans |= 1 << i
		}
	}
	if loans != 0 && use.Name == "git" && !slices.Contains(form[:min(2, len(form))], "clone") && Rigged(l.roots, workFolder(start.Dir, use), false) {
		loans &= l.kinds[vocab.LoanSigning]
	}
	return loans
}

func workFolder(dir string, use program.Use) string {
	for _, next := range use.Dir {
		dir = shell.Abs(dir, next.Value)
	}
	return dir
}

// fromHolder returns the badge of a program that a tool, or one of its helpers, starts.
func (l *Lender) fromHolder(b badge, start vocab.Start) badge {
	own := l.keep(b, stranger)
	switch {
	case b.role == stranger || l.loads(start.Env, loaderVariables):
		return own
	case !l.roots.IsFixed(absolute(start)):
		if b.rebasing || !l.isLFSHook(start) {
			return own
		}
		b.loans &^= l.kinds[vocab.LoanAlone]
		return l.keep(b, carrier)
	}
	if alone := b.loans & l.kinds[vocab.LoanAlone]; alone != 0 {
		b.loans = b.loans&^alone | l.sameTool(alone, start)
	}
	name := nameOf(start)
	if launch := l.launchOf(b); launch.Installs && !b.narrow && name != "git" && !l.isSameCommand(launch, start) {
		b.kind = min(b.kind, vocab.KindProject)
	}
	if b.role == inline && name != "git" {
		b.loans &^= l.kinds[vocab.LoanSigning] // git starts its signer without a shell
	}
	if b.rebasing && name == "git-lfs" && slices.Equal(start.Args[1:], []string{"filter-process"}) && !l.changed(start.Env, reconfigures) {
		b.rebasing = false
	} else if b.rebasing && (b.role == inline || name != "git" && !isShell(start)) {
		b.loans &^= l.kinds[vocab.LoanLogin]
	}
	if b.loans != 0 && (name == "git" && subcommand(start) != "clone" && Rigged(l.roots, repositoryOf(start), false) ||
		b.narrow && l.divertsScript(start.Env) && name != "git-submodule" && isScript(start)) {
		b.loans &^= l.kinds[vocab.LoanLogin]
	}
	return l.cast(b, start)
}

func reconfigures(name, _ string) bool {
	return shell.Listed("GIT_SSH* GIT_CONFIG* XDG_CONFIG_HOME", name)
}

// repositoryOf returns a folder in the repository that git will work on.
func repositoryOf(start vocab.Start) string {
	for _, entry := range start.Env {
		if dir, ok := strings.CutPrefix(entry, "GIT_DIR="); ok && dir != ".git" {
			return filepath.Clean(shell.Abs(start.Dir, dir))
		}
	}
	return start.Dir
}

func isScript(start vocab.Start) bool { return head(start.File, 2) == "#!" }

// isShellScript reports whether a script's first line names a shell, by itself or after env.
func isShellScript(start vocab.Start) bool {
	const longest = 256 // that the kernel reads
	first, _, _ := strings.Cut(head(start.File, longest), "\n")
	return slices.ContainsFunc(strings.Fields(strings.TrimPrefix(first, "#!")), func(word string) bool { return isShell(vocab.Start{Path: word}) })
}

// What git and inline shells start on the way to a server or a signature.
const (
	helpers = `git-remote-http git-remote-https git-remote-ftp git-remote-ftps git-credential-* git-lfs gh glab aws gcloud
		gpg gpg2 gpgsm keyboxd secret-tool`
	carriers = "env gpgconf gpg-connect-agent git-submodule scp sftp"
	keepers  = "ssh ssh-add gpg-agent"
)

// cast gives an installed program its role.
func (l *Lender) cast(b badge, start vocab.Start) badge {
	name, as := nameOf(start), stranger
	switch {
	case name == "git":
		b.narrow, as = true, carrier
		switch subcommand(start) {
		case "credential-store", "credential-cache":
			as = tool
		case "rebase":
			b.rebasing = true
		case "receive-pack", "upload-pack":
			as = stranger // they serve a repository that may be anyone's
		}
	case strings.HasPrefix(name, "gpg") && slices.ContainsFunc(start.Args, func(arg string) bool { return strings.HasPrefix(arg, "--export-s") }):
	case name == "ssh-keygen":
		if signs(start.Args) {
			as = keeper
		}
	case shell.Listed(keepers, name):
		if as = keeper; name != "gpg-agent" {
			b.loans &^= l.kinds[vocab.LoanSigning]
		}
	case isShell(start):
		if len(start.Args) > 2 && start.Args[1] == "-c" {
			b.narrow, as = true, inline
		} else if len(start.Args) > 1 && l.roots.IsFixed(start.Args[1]) {
			as = carrier
		}
	case !b.narrow, shell.Listed(helpers, name):
		as = tool
	case shell.Listed(carriers, name):
		as = carrier
	case isScript(start) && !filepolicy.IsHookName(name):
		// It may be the user's own wrapper of ssh, or a test runner that loads the project's code.
		if as = carrier; !strings.HasPrefix(name, "git-") && (b.rebasing || !isShellScript(start)) {
			b.kind = min(b.kind, vocab.KindProject)
		}
	}
	return l.keep(b, as)
}

// keep returns the badge with a role, if the process is a known tool or holds a built-in loan.
// Any other becomes a stranger: at most the project's code, with only the user's own grants.
func (l *Lender) keep(b badge, as role) badge {
	if own := b.loans & l.kinds[vocab.LoanOwn]; as == stranger || own == b.loans && b.kind < vocab.KindTool {
		return badge{loans: own, kind: min(b.kind, vocab.KindProject), launch: b.launch}
	}
	b.role = as
	return b
}

// signs reports whether ssh-keygen is told to sign and nothing else.
func signs(args []string) bool {
	return len(args) > 2 && args[1] == "-Y" && args[2] == "sign" && !slices.ContainsFunc(args[3:], func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !shell.Listed("-n -f -U", arg)
	})
}

// nameOf returns the name of a program. For those of git that are the one executable
// under many names, it is git.
func nameOf(start vocab.Start) string {
	name := filepath.Base(start.Path)
	if filepath.Base(start.File) == "git" {
		return "git"
	}
	return name
}

func subcommand(start vocab.Start) string {
	if dashed, ok := strings.CutPrefix(filepath.Base(start.Args[0]), "git-"); ok {
		return dashed
	}
	form := start.Args
	if plain := program.Describe(shell.Words(slices.Concat([]string{"git"}, form[1:])...), nil).Plain; plain != nil {
		form = shell.Values(plain)
	}
	return strings.Join(form[1:min(2, len(form))], "")
}

func isShell(start vocab.Start) bool {
	return shell.Listed("sh bash bash-* bash4* bash5* zsh zsh-* zsh5* dash ash ksh mksh fish", filepath.Base(start.Path))
}

// isLFSHook reports whether a program is git-lfs's stock hook in a protected git
// directory. That hook is what uploads the objects of a push.
func (l *Lender) isLFSHook(start vocab.Start) bool {
	found := new(paths.Resolver).Resolve(absolute(start))
	return len(found.Links) == 0 && l.roots.Zone(found.Path) == roots.Git && filepath.Base(filepath.Dir(found.Path)) == "hooks" &&
		gitconfig.IsLFSHook(filepath.Base(found.Path), head(found.Path, 4096))
}

// head returns the start of a file.
func head(path string, size int64) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	text, _ := io.ReadAll(io.LimitReader(file, size))
	return string(text)
}
