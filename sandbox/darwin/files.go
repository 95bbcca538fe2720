//go:build unix

package darwin

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
	"github.com/guardrun/guardrun/internal/policy/rule"
	"github.com/guardrun/guardrun/protected"
)

// seal denies every change, also by way of a new hard link.
const seal = "deny file-write* file-link"

// operations names in Seatbelt's words the ops that a ban can hold.
var operations = map[filepolicy.Op]string{
	filepolicy.Create:       "file-write-create",
	filepolicy.Delete:       "file-write-unlink",
	filepolicy.Overwrite:    "file-write-data file-link",
	filepolicy.MakeRunnable: "file-write-mode",
}

// protect keeps the protected paths. git and lfs match the real git and git-lfs.
func (p *profile) protect(files *filepolicy.Policy, git, lfs []filter) {
	var held []string
	for _, entry := range files.Protected.Entries {
		held = append(held, entry.Path)
		switch entry.Kind {
		case protected.Home, protected.Project:
		case protected.Git:
			for _, ban := range files.GitBans(entry.Path) {
				p.ban(ban, p.projectIn(files, entry.Path), git, lfs)
			}
		case protected.Settings:
			p.rule(seal, except(p.trees(entry.Path), git)...)
			held[len(held)-1] = filepath.Dir(entry.Path)
		case protected.Agent:
			// Its folder, such as .github, stays free for other uses.
			p.rule(seal, except(p.trees(entry.Path), git)...)
			held = held[:len(held)-1]
		default:
			p.rule(seal, p.trees(entry.Path)...)
		}
	}
	// A missing ancestor must not arrive by a rename, with content in it.
	p.rule("deny file-write-unlink file-write-create", p.each("literal", withAncestors(held)...)...)
}

func (p *profile) ban(ban filepolicy.Ban, spared, git, lfs []filter) {
	action := []string{"deny"}
	for _, op := range ban.Ops {
		action = append(action, operations[op])
	}
	where := p.each("regex", ban.Paths...)
	if ban.OnlyFolders {
		for i, f := range where {
			where[i] = group("require-all", []filter{f, "(vnode-type DIRECTORY)"})
		}
	}
	if !ban.GitMay {
		git = nil
	}
	if !ban.LFSMay {
		lfs = nil
	}
	p.rule(strings.Join(action, " "), except(where, slices.Concat(p.each("regex", ban.Except...), spared, git, lfs))...)
}

// projectIn matches the project if it is a worktree inside this git directory.
func (p *profile) projectIn(files *filepolicy.Policy, gitDir string) []filter {
	if project := files.Roots.Project.Dir; project != gitDir && paths.Within(project, gitDir) {
		return p.each("subpath", project)
	}
	return nil
}

func (p *profile) hide(secrets protected.Paths) {
	p.rule(seal+" file-read* file-clone", p.trees(secrets.Hidden...)...)
	p.rule("deny network-outbound", p.sockets(secrets.Sockets)...)
	p.rule("allow network-outbound", p.sockets(secrets.Opened)...)
	// Under another name they would be open.
	p.rule("deny file-write-unlink file-link", p.each("subpath", secrets.Sockets...)...)
	p.rule("deny file-write-unlink", p.each("literal", withAncestors(slices.Concat(secrets.Hidden, secrets.Sockets))...)...)
}

// denyWrites enforces the Write(...) deny rules, but not on devices.
func (p *profile) denyWrites(files *filepolicy.Policy) {
	for _, denial := range files.Denials {
		spared := p.each("subpath", "/dev")
		for _, entry := range files.Protected.Entries {
			if entry.Kind == protected.Git && files.Exempts(denial, entry.Path) {
				spared = append(spared, except(p.each("subpath", entry.Path), p.projectIn(files, entry.Path))...)
			}
		}
		p.rule(seal, except(p.each("regex", denial.PathRegexps(rule.Write, denial.Base)...), spared)...)
		p.rule("deny file-write-unlink", p.each("literal", withAncestors([]string{denial.Root})...)...)
	}
}

func withAncestors(list []string) []string {
	var all []string
	for _, path := range list {
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			all = append(all, path)
		}
	}
	return all
}
