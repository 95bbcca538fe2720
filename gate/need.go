package gate

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
	"github.com/guardrun/guardrun/internal/policy/rule"
	"github.com/guardrun/guardrun/roots"
)

// maxNeeds bounds the commands of one request whose needs are looked up.
const maxNeeds = 32

// need judges the access that a program is known to need beyond its operands.
func (s step) need(n program.Need, cmd shell.Command) {
	if s.needsSeen++; s.needsSeen > maxNeeds {
		s.note(risky, n.Why)
		return
	}
	grant, inside := config.Grant{Match: rule.ForCommand(shell.Values(cmd.Words))}, len(n.Sockets) == 0
	var files, locked []string
	open := func(list []string, required bool) (opened []string) {
		for _, choices := range list {
			written, known := s.choose(choices, cmd.Scope)
			if inside = inside && known; written == "" {
				continue
			}
			path := s.resolver.Resolve(written).Path
			if n.Unless != "" && strings.Contains(smallfile.Text(path), n.Unless) {
				continue
			}
			zone := s.policy.Roots.Zone(path)
			if inside = inside && (zone == roots.InProject || zone == roots.Temporary); s.policy.Roots.Allows(path) || slices.Contains(grant.Write, path) {
				continue
			}
			if obstacle := s.staysClosed(path); obstacle == nil {
				grant.Write, opened = append(grant.Write, path), append(opened, path)
			} else if required {
				s.part.approvalUseless, s.part.closed = obstacle, path
			}
		}
		return opened
	}
	open(n.Write, true)
	open(n.Spare, false)
	files, locked = open(n.Files, true), open(n.Locked, true)
	if len(locked) > 0 && (s.policy.Settings.Level == config.LevelLandlock || s.policy.FallsBack != nil && s.policy.FallsBack()) {
		s.part.approvalUseless = &finding{SourceRoots, "it would replace " + locked[0] + ", which no approval allows at the landlock level", byPerson}
	}
	for _, choices := range n.Sockets {
		if path, _ := s.choose(choices, cmd.Scope); path != "" {
			grant.Sockets = append(grant.Sockets, s.resolver.Resolve(path).Path)
		}
	}
	if inside {
		s.note(routine, "it writes only in the project or a temporary folder")
		return
	}
	s.note(risky, n.Why)
	s.needs = append(s.needs, Need{Grant: grant, Files: files, Locked: locked})
}

const byPerson = "ask a person to run it in their own terminal"

// staysClosed returns why no yes would let a command write to a path, if none would.
func (j *judge) staysClosed(path string) *finding {
	const elsewhere = "install into a folder of its own, or into the project; otherwise " + byPerson
	near := j.files.Near(path)
	_, sealed := near.Seals(path)
	switch {
	case j.policy.Roots.Workspace == config.WorkspaceReadOnly:
		f := j.outside(program.Path{}, place{path: path})
		return &f
	case slices.ContainsFunc(j.secrets(), func(secret string) bool { return paths.Within(path, secret) }):
		return &finding{SourceRoots, "it would write to " + path + ", which no approval opens", byPerson}
	case sealed || j.holdsHome(path) || near.IsHidden(path) || filepolicy.Kernel(path) ||
		slices.ContainsFunc(j.secrets(), func(secret string) bool { return paths.Within(secret, path) }):
		return &finding{SourceRoots, "it would write to " + path + ", which no approval opens", elsewhere}
	case j.files.CheckRules(filepolicy.Change{Op: filepolicy.Overwrite, Path: path, IsDir: j.isDir(path)}) != nil:
		return &finding{SourceRule, "it would write to " + path + ", which a deny rule covers", elsewhere}
	case !userMayWrite(path):
		return &finding{SourceRoots, "it would write to " + path + ", which this user may not, even with an approval", elsewhere}
	}
	return nil
}

// unmet returns the needs without what the grants, or earlier needs, already give.
func (j *judge) unmet(grants []config.Grant) (needs []Need) {
	var write, sockets []string
	for _, grant := range grants {
		write, sockets = append(write, grant.Write...), append(sockets, grant.Sockets...)
	}
	without := func(list, given []string) []string {
		return slices.DeleteFunc(list, func(path string) bool {
			return slices.ContainsFunc(given, func(open string) bool { return paths.Within(path, j.resolver.Resolve(open).Path) })
		})
	}
	for _, n := range j.needs {
		n.Grant.Write, n.Files, n.Locked = without(n.Grant.Write, write), without(n.Files, write), without(n.Locked, write)
		n.Grant.Sockets = without(n.Grant.Sockets, sockets)
		if n.What = access(n.Grant); n.What != "" {
			needs, write, sockets = append(needs, n), append(write, n.Grant.Write...), append(sockets, n.Grant.Sockets...)
		}
	}
	return needs
}

// Access is the phrase that names the verdict's needs in a question, or "".
func (v Verdict) Access() string {
	if len(v.Needs) == 0 {
		return ""
	}
	var list []string
	for _, n := range v.Needs {
		list = append(list, n.What)
	}
	return "a person's yes lets this one run " + strings.Join(list, " and ")
}

func access(grant config.Grant) string {
	var acts []string
	if len(grant.Write) > 0 {
		acts = append(acts, "write to "+strings.Join(grant.Write, ", "))
	}
	if len(grant.Sockets) > 0 {
		acts = append(acts, "connect to "+strings.Join(grant.Sockets, ", "))
	}
	return strings.Join(acts, " and ")
}

// choose returns the first of a need's choices that has a value, as program.Need
// describes them. known is false if that depends on something at run time.
func (j *judge) choose(choices string, scope shell.Scope) (path string, known bool) {
	for choice := range strings.SplitSeq(choices, "|") {
		choice, ifThere := strings.CutSuffix(choice, "?")
		head, tail, _ := strings.Cut(choice, "/")
		var base string
		switch {
		case head == "":
			base = "/"
		case head == "~", head[0] == '$':
			value, _ := scope.Getenv(strings.NewReplacer("~", "HOME", "$", "").Replace(head))
			if value.Unknown {
				return "", false
			}
			if base = strings.TrimPrefix(value.Value, "unix://"); strings.Contains(base, "://") {
				return "", true
			}
		case head[0] == '@':
			base = j.prefixOf(head[1:])
		default:
			base = j.toolSetting(head)
		}
		if base == "" {
			continue
		}
		if path = shell.Abs(scope.Dir(), filepath.Join(filepath.SplitList(base)[0], tail)); !ifThere || j.lstat(path) != nil {
			return path, path != ""
		}
	}
	return "", true
}

// prefixOf returns the folder above the bin that holds a program of PATH.
func (j *judge) prefixOf(name string) string {
	value, _ := j.getenv("PATH")
	for _, dir := range filepath.SplitList(value) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if found := j.resolver.Resolve(filepath.Join(dir, name)); found.Exists {
			return filepath.Dir(filepath.Dir(found.Path))
		}
	}
	return ""
}

// toolSetting returns the value of TOOL:KEY in the settings of go or npm.
func (j *judge) toolSetting(name string) string {
	tool, key, _ := strings.Cut(name, ":")
	if dir, err := os.UserConfigDir(); tool == "go" && err == nil {
		return j.settingIn(filepath.Join(dir, "go", "env"), key)
	}
	// Debian and Homebrew name their prefix in the file that comes with npm.
	return cmp.Or(j.settingIn(filepath.Join(j.base.Home, ".npmrc"), key), j.settingIn(filepath.Join("/", j.prefixOf("npm"), "npmrc"), key))
}

func (j *judge) settingIn(file, key string) string {
	for line := range strings.Lines(strings.TrimPrefix(smallfile.Text(file), "\ufeff")) {
		if found, value, _ := strings.Cut(line, "="); strings.TrimSpace(found) == key {
			return strings.NewReplacer("~/", j.base.Home+"/", "${HOME}", j.base.Home).Replace(strings.Trim(value, " \t\r\n\"'"))
		}
	}
	return ""
}

// noteUselessApproval notes that a program needs what no approval gives: privileges, or a network that is off.
func (s step) noteUselessApproval(use program.Use) {
	switch {
	case use.Privilege == program.Root && os.Geteuid() == 0 && s.policy.Roots.Workspace != config.WorkspaceFull:
		s.part.approvalUseless = &finding{SourceRoots, "it would write all over the system, which no approval opens", byPerson}
	case use.Internet && s.policy.Settings.Network == config.NetworkOff:
		s.part.approvalUseless = &finding{SourceRoots, `it needs the network, and network = "off" holds even with an approval`, "do without it, or ask a person to change that setting"}
	case use.Privilege == program.Switches || use.Privilege == program.Root && os.Geteuid() != 0:
		s.part.approvalUseless = &finding{
			SourceBuiltin, "it needs privileges, which no command in the sandbox can gain, even with an approval",
			"do without them, or ask a person to run it in their own terminal",
		}
	}
}

// noteSealedSettings notes a key of the project's git config that a supervisor will
// refuse until guardrun allow names it.
func (s step) noteSealedSettings(use program.Use, scope shell.Scope) {
	settings := &s.policy.Settings
	if len(use.Sets) == 0 || runtime.GOOS != "linux" || settings.Level == config.LevelLandlock || settings.AllowGitHooks || s.changed || use.Steered {
		return
	}
	dir, gitDirs := chdir(scope, use.Dir).Dir(), s.policy.Roots.Project.GitDirs
	if dir == "" || len(gitDirs) == 0 || s.resolver.Resolve(dir).Path != s.base.Project {
		return
	}
	for _, entry := range use.Sets {
		if !entry.Harmless() && !slices.ContainsFunc(settings.GitConfig, entry.Is) {
			refusal := filepolicy.RefuseKey(filepath.Join(gitDirs[len(gitDirs)-1], "config"), entry)
			s.part.approvalUseless, s.part.hooks = &finding{SourceProtected, refusal.Reason, refusal.Hint}, append(s.part.hooks, refusal.Blocked)
		}
	}
}
