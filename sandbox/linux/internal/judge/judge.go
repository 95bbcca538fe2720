// Package judge decides which changes to files the supervisor performs. It
// sees resolved paths and changes nothing itself.
package judge

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/paths"
	"github.com/guardrun/guardrun/internal/rule"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// Op is a kind of change.
type Op int

// The ops up to Delete change the folder that holds the path.
const (
	Create      Op = iota // a regular file
	MakeDir               // a folder
	MakeSpecial           // a symlink or a FIFO
	Replace               // another file is renamed over it
	Delete                // it is removed, or renamed away
	Append
	Overwrite
	Stamp        // times
	Touch        // owner, attributes, or a mode that leaves the owner's access
	MakeRunnable // a mode that adds the right to run a file
	LockOut      // a mode that takes away the owner's access
)

func (op Op) String() string {
	return [...]string{"create", "create", "create", "replace", "delete", "write", "write", "change", "change", "change", "change"}[op]
}

func (op Op) cosmetic() bool {
	return op == Stamp || op == Touch || op == MakeRunnable
}

// Change is one change by one program.
type Change struct {
	Op    Op
	Path  string
	IsDir bool
	// Program returns the executable of the process. It is seldom needed.
	Program func() string
}

// Refusal says why a change is not made.
type Refusal struct {
	policy.Blocked
	// Outside is true if the path is outside the roots, where the command's own
	// Landlock rules refuse the change too.
	Outside bool
}

func (c Change) refuse(reason, hint string) *Refusal {
	return &Refusal{Blocked: policy.Blocked{Act: c.Op.String(), Target: c.Path, Reason: reason, Hint: hint}}
}

// Judge holds one command's policy. It is safe for concurrent use.
type Judge struct {
	policy  policy.Policy
	base    rule.Base
	denials []denial
	direct  []roots.Root

	mu   sync.Mutex
	made map[string]bool // what programs other than git have added to a git directory
}

type denial struct {
	rule.Rule
	source config.Rule
	root   string
}

// New returns the judge of a policy.
func New(p policy.Policy) (*Judge, error) {
	j := &Judge{policy: p, base: rule.Base{Project: p.Roots.Project.Dir}, made: map[string]bool{}}
	if len(p.Roots.Homes) > 0 {
		j.base.Home = p.Roots.Homes[0]
	}
	for _, source := range p.Deny {
		parsed, err := rule.Parse(source.Text)
		if err != nil {
			return nil, err
		}
		if root, ok := parsed.PathRoot(rule.Write, j.base); ok {
			j.denials = append(j.denials, denial{parsed, source, root})
		}
	}
	j.direct = slices.DeleteFunc(p.Roots.Writable(), j.Supervises)
	return j, nil
}

// Supervises reports whether a root overlaps something that must not change.
// The command gets no rights of its own in such a root.
func (j *Judge) Supervises(root roots.Root) bool {
	if root.Zone == roots.Device {
		return false
	}
	_, holds := j.policy.Protected.Holds(root.Path)
	_, sealed := j.policy.Protected.Seals(root.Path)
	return holds || sealed || j.nearDenial(root.Path)
}

func (j *Judge) nearDenial(dir string) bool {
	return slices.ContainsFunc(j.denials, func(d denial) bool {
		return paths.WithinFold(dir, d.root) || paths.WithinFold(d.root, dir)
	})
}

// Direct reports whether the command may make an allowed change itself.
func (j *Judge) Direct(c Change) bool {
	path := c.subject()
	return slices.ContainsFunc(j.direct, func(root roots.Root) bool { return paths.Within(path, root.Path) })
}

// subject returns the file that needs to be writable.
func (c Change) subject() string {
	if c.Op <= Delete {
		return c.Path[:max(strings.LastIndexByte(c.Path, '/'), 1)]
	}
	return c.Path
}

// Check returns nil if the change is allowed.
func (j *Judge) Check(c Change) *Refusal {
	if refusal := j.checkRoots(c); refusal != nil {
		return refusal
	}
	if entry, ok := j.policy.Protected.Holds(c.Path); ok && !keepsInPlace(c, entry) {
		return c.refuse(about(c.Path, entry), "work on the files inside it instead")
	}
	entry, sealed := j.policy.Protected.Seals(c.Path)
	for _, d := range j.denials {
		// As in gitignore, *.lock does not mean git's own files.
		if sealed && entry.Kind == protected.Git && !paths.WithinFold(d.root, entry.Path) {
			continue
		}
		if d.MatchPath(rule.Write, c.Path, c.IsDir, j.base) {
			return c.refuse(fmt.Sprintf("the rule %s in %s denies it", d.source.Text, d.source.File), "ask the user to change it, or the rule")
		}
	}
	if j.policy.Protected.Hides(c.Path) && c.Op != MakeDir {
		return c.refuse("it is hidden", "a [[grant]] with read and write gives one tool access")
	}
	switch {
	case !sealed:
		return nil
	case entry.Kind == protected.Git:
		return j.checkGit(c, paths.Below(c.Path, entry.Path))
	case entry.Kind == protected.Settings && j.checksOut(c):
		return nil
	}
	return c.refuse(about(c.Path, entry), "ask the user to change it")
}

// keepsInPlace reports whether a change to a protected entry, or to a folder
// above one, leaves it where it is and usable.
func keepsInPlace(c Change, entry protected.Entry) bool {
	if entry.Kind == protected.Settings && len(c.Path) == len(entry.Path) {
		return true // git may remove it, so Check treats it like its contents
	}
	return c.Op == MakeDir || c.Op.cosmetic() || c.Op == Append || c.Op == Overwrite
}

// checksOut reports whether git is checking out or cleaning the settings. Trust has
// pinned their content, so that changes nothing until the user pins again.
func (j *Judge) checksOut(c Change) bool {
	return c.Op != MakeSpecial && j.isGit(c)
}

func about(path string, entry protected.Entry) string {
	switch {
	case len(path) < len(entry.Path):
		return "it holds " + entry.Kind.String()
	case len(path) > len(entry.Path):
		return "it is part of " + entry.Kind.String()
	}
	return "it is " + entry.Kind.String()
}

func (j *Judge) checkRoots(c Change) *Refusal {
	r, subject := j.policy.Roots, c.subject()
	zone := r.Zone(subject)
	var refusal *Refusal
	switch {
	case zone == roots.Device && c.Op >= Touch && !paths.Within(c.Path, "/dev/pts"):
		refusal = c.refuse("it is a device of the system", "leave its mode and owner as they are")
	case zone == roots.Outside && Kernel(subject):
		refusal = c.refuse("it belongs to the kernel", fmt.Sprintf("if it is a device that you need, add write = [%q] under [sandbox]", c.Path))
	case r.Allows(subject) && (subject == c.Path || r.Allows(c.Path)):
		return nil
	case j.policy.Mode == config.ModePlan:
		refusal = c.refuse("plan mode is read-only", "ask the user to change the mode")
	case r.Workspace == config.WorkspaceReadOnly:
		refusal = c.refuse("the workspace is read-only", `write in a temporary folder, or set workspace_mode = "workspace-write"`)
	default:
		refusal = c.refuse("it is outside the writable roots", j.writeHint(c))
	}
	refusal.Outside = true
	return refusal
}

// writeHint never advises opening the home folder, or one above it.
func (j *Judge) writeHint(c Change) string {
	const advice = "allow it with --write, or with write = [%q] under [sandbox]"
	_, wide := j.policy.Protected.Holds(c.subject())
	switch _, itself := j.policy.Protected.Holds(c.Path); {
	case !wide:
		return fmt.Sprintf("the user can "+advice, c.subject())
	case c.Op <= MakeDir && !itself:
		return fmt.Sprintf("the user can create it, then "+advice, c.Path)
	}
	return "ask the user to do it"
}

// Kernel reports whether path lies in a filesystem through which a write
// reaches the kernel or a device. Full access does not open those.
func Kernel(path string) bool {
	return slices.ContainsFunc(KernelDirs(), func(dir string) bool { return paths.Within(path, dir) })
}

// KernelDirs returns the folders that Kernel reports.
func KernelDirs() []string {
	return []string{"/proc", "/sys", "/dev"}
}
