package gate

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
	"github.com/guardrun/guardrun/internal/policy/rule"
	"github.com/guardrun/guardrun/roots"
)

// write judges a change to a file.
func (s step) write(p program.Path, at place) {
	ownFolder := p.Access == program.Work && p.Value == "."
	if p.Access == program.Make && s.isDir(at.path) {
		s.note(edit, "")
		return
	}
	c := s.change(p, at)
	if !ownFolder {
		defer s.foresee(p, at)
		s.protect(p, at, c)
		s.matchWrite(p, at, c)
	}
	harmless := at.zone == roots.Device && p.Access < program.Delete && !p.Entry
	// The path itself is asked about, as a missing cache is made before the command starts.
	outside := s.files.CheckRoots(filepolicy.Change{Op: filepolicy.Overwrite, Path: at.path})
	if !harmless && (outside != nil || at.zone == roots.Device && s.policy.Roots.Workspace != config.WorkspaceFull) {
		s.bar(outOfBounds{s.outside(p, at), at.path, true, s.want(p, c, outside)})
	} else if hidden := s.files.CheckHidden(c); hidden != nil && !ownFolder {
		s.bar(outOfBounds{finding: finding{SourceRoots, "it would " + verb(p) + " " + at.path + ", and " + hidden.Reason, hidden.Hint}, path: at.path})
	}
	if s.standalone {
		s.part.remember(subject{access: rule.Write, path: at.path})
		s.part.unrepeatable = s.part.unrepeatable || p.Unknown
	} else if strings.ContainsAny(p.Value, "*?[") && s.lstat(at.path) != nil {
		s.part.unrepeatable = true // the same words without their quotes would be a pattern
	}
	if harmless {
		s.reach = min(s.reach, ReachTemporary)
		return
	}
	if !ownFolder {
		s.record(p, Change{Path: at.path, Unknown: p.Unknown})
	}
	temporary := at.zone == roots.Temporary && (p.Access < program.Delete || s.policy.Roots.Zone(filepath.Dir(at.path)) == roots.Temporary)
	switch {
	case temporary && s.redirected:
		s.note(neutral, "it writes a temporary file")
		s.reach = min(s.reach, ReachTemporary)
	case p.Access == program.Work && (temporary || at.inProject() || at.zone == roots.Cache):
		if s.reach = ReachRoots; temporary && s.part.kinds&routine.bit() != 0 && len(s.built) < maxChanges {
			s.built = append(s.built, at.path)
		}
	case temporary:
		s.note(edit, "")
	case at.zone == roots.Added && s.standalone && !s.redirected && p.Access < program.Delete:
		s.note(edit, "")
	case at.zone == roots.Added || at.zone == roots.Cache:
		s.note(discard, "it "+verb(p)+"s "+at.path+", which is outside the project")
	case !at.inProject():
		s.note(risky, "it "+verb(p)+"s "+at.path+", which is outside the project")
	case p.Unknown:
		s.note(discard, "it "+verb(p)+"s paths that are known only at run time")
	case p.Access != program.Delete || at.zone == roots.Git:
		s.note(edit, "")
	case s.policy.Settings.Mode == config.ModeAcceptEdits && !s.atExec && s.holdsRepository(at.path):
		s.note(risky, "it deletes a nested repository")
	default:
		s.note(removal, "")
	}
}

// want returns the access that a refused change lacks, if a setting could give it.
func (s step) want(p program.Path, c filepolicy.Change, refusal *filepolicy.Refusal) vocab.Want {
	if refusal == nil || refusal.Want.Kind == "" || p.Unknown {
		return vocab.Want{}
	}
	works := p.Access == program.Work && (p.Value == "." || s.part.kinds&git.bit() != 0)
	if s.lstat(c.Path) == nil && (s.makesFolder || works || strings.HasSuffix(p.Value, "/")) {
		c.Op = filepolicy.MakeDir
	}
	return c.Want()
}

// blocked returns the writes outside the roots and to git hooks, or nil if more than
// those denies the request.
func (j *judge) blocked() (list []vocab.Blocked) {
	for _, p := range j.parts {
		if p.denial != nil && p.hooks == nil || p.denyRule != nil {
			return nil
		}
		list = append(list, p.hooks...)
		for _, b := range p.outOfBounds {
			if b.want.Kind == "" {
				return nil
			}
			list = append(list, vocab.Blocked{Act: "write", Target: b.path, Reason: b.cause, Want: b.want})
		}
	}
	return list
}

// matchWrite applies the rules for a path, and for a tree those that name
// something in it.
func (s *step) matchWrite(p program.Path, at place, c filepolicy.Change) {
	covered, denial := s.covered, s.part.denyRule
	if s.matchPath(rule.Write, at); p.Unknown {
		s.covered = covered
	}
	// Denials are the file policy's, under both of the path's names.
	for _, c.Path = range []string{at.path, at.written} {
		if refusal := s.files.CheckRules(c); refusal != nil && denial == nil {
			denial = refusal.Rule
		}
	}
	s.part.denyRule = denial
	if p.Tree && p.Access >= program.Delete {
		s.matchRules(func(r rule.Rule, _ bool) bool {
			root, ok := r.PathRoot(rule.Write, s.base)
			return ok && paths.Within(root, at.path) && s.lstat(root) != nil && r.MatchPath(rule.Write, root, s.isDir(root), s.base)
		}, false)
	}
}

func (s step) record(p program.Path, change Change) {
	switch p.Access {
	case program.Delete, program.Move:
		change.Act = ActDelete
	case program.Append, program.Modify:
		change.Act = ActModify
	default:
		change.Act = ActWrite
	}
	if change.Unknown {
		change.Path = p.Value
	}
	switch {
	case len(s.changes) == maxChanges:
		s.changes, s.anything = append(s.changes, Change{Act: change.Act, Path: "more files", Unknown: true}), true
	case len(s.changes) < maxChanges && !slices.Contains(s.changes, change):
		s.changes = append(s.changes, change)
	}
}

func verb(p program.Path) string {
	switch p.Access {
	case program.Delete:
		return "delete"
	case program.Move:
		return "move"
	case program.Modify:
		return "change"
	default:
		return "write"
	}
}

func (g *Gate) outside(p program.Path, at place) finding {
	f := finding{source: SourceRoots, cause: "it would " + verb(p) + " " + at.path}
	switch {
	case g.policy.Settings.Mode == config.ModePlan:
		f.cause, f.hint = f.cause+", and plan mode only reads", leavePlan
	case g.policy.Roots.Workspace == config.WorkspaceReadOnly:
		f.cause, f.hint = f.cause+", and the workspace is read-only", "use a temporary folder, or ask a person to change workspace_mode"
	case g.policy.Roots.Workspace == config.WorkspaceFull:
		f.cause, f.hint = f.cause+", which belongs to the kernel", "if it is a device that you need, ask a person to add it to the write setting"
	case g.base.Project == "":
		f.cause += ", and there is no project here to write in"
		f.hint = "use a temporary folder, or ask a person to start in a project's folder or pass --project"
	default:
		f.cause += ", which is outside the writable folders"
		f.hint = "stay in " + g.base.Project + " or a temporary folder, or ask a person"
	}
	return f
}
