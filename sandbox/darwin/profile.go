//go:build unix

package darwin

import (
	"path/filepath"
	"slices"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox/policy"
)

const (
	// marker is an empty folder of the system's that a confined process can see
	// but not list. Confined goes by that.
	marker = "/private/var/empty"
	// userFolders holds each user's temporary (T) and cache (C) folder. Apple's
	// tools use them whatever TMPDIR says.
	userFolders = "/private/var/folders"
)

// newProfile starts from allowing everything, since toolchains need an
// ever-changing set of Mach services. gits are the programs that count as the
// real git, jj, git-lfs and keychain helper.
func newProfile(pol policy.Policy, gits []string) (*profile, error) {
	files, err := filePolicy(pol)
	if err != nil {
		return nil, err
	}
	p := new(profile)
	p.add("(version 1)", "(allow default)", "(deny file-write*)")
	p.allowRoots(pol.Roots)
	p.limitNetwork(pol.Network)
	p.closeExits()
	named := func(names ...string) []filter {
		return p.each("process-path", slices.DeleteFunc(slices.Clone(gits), func(path string) bool { return !slices.Contains(names, filepath.Base(path)) })...)
	}
	git := named("git", "jj")
	p.allowKeychain(pol.Roots.Homes, named(keychainHelper))
	p.protect(files, git, named("git-lfs"))
	if pol.Reach == vocab.ReachRoots { // else only known tools run
		p.closeHome(files.Home)
	}
	p.hide(pol.Protected)
	p.denyWrites(files)
	p.allowUpkeep(pol.Roots, git)
	return p, nil
}

func filePolicy(p policy.Policy) (*filepolicy.Policy, error) {
	p.Reads.WholeLine = true
	return filepolicy.New(filepolicy.Terms{
		Mode: p.Mode, Roots: p.Roots, Protected: p.Protected, Rules: p.Deny, Reads: p.Reads,
		AllowGitHooks: p.AllowGitHooks, GitHooks: p.GitHooks, GitConfig: p.GitConfig,
	})
}

func (p *profile) allowRoots(r roots.Roots) {
	open := r.Writable()
	// closedIn returns what keeps its own rules inside a root.
	closedIn := func(root roots.Root) []filter {
		var closed []string
		for _, place := range r.Places {
			if !slices.Contains(open, place) {
				closed = append(closed, place.Path)
			}
		}
		if root.Zone == roots.Temporary {
			closed = append(closed, r.Homes...)
		}
		return p.each("subpath", slices.DeleteFunc(closed, func(path string) bool {
			return path == root.Path || !paths.Within(path, root.Path)
		})...)
	}
	const allow = "allow file-write*"
	for _, root := range open {
		p.rule(allow, except(p.each("subpath", root.Path), closedIn(root))...)
	}
	perUser := "T"
	if r.Workspace != config.WorkspaceReadOnly {
		perUser = "[TC]"
	}
	inUserFolders := p.each("regex", "^"+userFolders+"/[^/]+/[^/]+/"+perUser+"/")
	p.rule(allow, except(inUserFolders, closedIn(roots.Root{Path: userFolders, Zone: roots.Temporary}))...)
	p.rule(allow, p.each("regex", "^/dev/ttys[0-9]+$", "^/dev/fd/[0-9]+$")...)
}

func (p *profile) limitNetwork(network config.Network) {
	if network == config.NetworkOpen {
		return
	}
	p.add(
		"(deny network*)",
		"(allow network-outbound (remote unix-socket))",
		"(allow network-bind network-inbound (local unix-socket))",
		// These would look up names and fetch URLs on the command's behalf.
		`(deny network-outbound (remote unix-socket (literal "/private/var/run/mDNSResponder")))`,
		`(deny mach-lookup (global-name "com.apple.dnssd.service") (global-name "com.apple.nsurlsessiond"))`,
	)
	if network == config.NetworkLocal {
		p.add(
			`(allow network-outbound (remote tcp "localhost:*"))`,
			`(allow network-bind network-inbound (local tcp "localhost:*"))`,
		)
	}
}

// closeExits denies the ways to act outside the sandbox without writing a path.
func (p *profile) closeExits() {
	p.add(
		"(deny appleevent-send)",
		"(deny lsopen)",
		"(deny job-creation)",
		"(deny user-preference-write)",
		"(deny file-mount file-unmount)",
		// TIOCSTI, 0x80017472. Some versions of macOS lack the name, and load no profile that has it.
		"(deny file-ioctl (ioctl-command 2147578994))",
		// F_MAKECOMPRESSED and F_TRANSFEREXTENTS write through a read-only descriptor.
		"(deny system-fcntl (fcntl-command 80 110))",
		// Either of these two would show another process's environment.
		`(deny sysctl-read (sysctl-name-prefix "kern.procargs"))`,
		"(deny process-info-pidinfo)",
		"(allow process-info-pidinfo (target self) (target same-sandbox))",
	)
	p.rule("deny file-read-data", p.each("literal", marker)...)
}
