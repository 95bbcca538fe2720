package filepolicy

import (
	"runtime"
	"slices"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/roots"
)

// CheckRoots refuses a change outside the writable roots.
func (p *Policy) CheckRoots(c Change) *Refusal {
	r, subject := p.Roots, c.Subject()
	zone := r.Zone(subject)
	switch {
	case zone == roots.Device && c.Op >= Touch && !paths.Within(c.Path, "/dev/pts"):
		return c.refuse(System, "it is a device of the system", "leave its mode and owner as they are")
	case zone == roots.Outside && c.isLent():
		return nil
	case zone == roots.Outside && runtime.GOOS == "linux" && Kernel(subject):
		return c.refuse(Outside, "it belongs to the kernel", "if it is a device that the work needs, the user can name it in the write setting")
	case r.Allows(subject) && (subject == c.Path || r.Allows(c.Path)):
		return nil
	case (c.Op == Create || c.Op == Delete) && !c.IsDir && p.IsLock(c.Path):
		return nil
	case p.Mode == vocab.ModePlan:
		return c.refuse(Outside, "plan mode is read-only", "ask the user to change the mode")
	case r.Workspace == vocab.WorkspaceReadOnly:
		return c.refuse(Outside, "the workspace is read-only", `write in a temporary folder, or set workspace_mode = "workspace-write"`)
	}
	return c.refuse(Outside, "it is outside the writable roots", "stay in the project or a temporary folder, or ask the user").wanting(c.Want())
}

// Want returns the access that a change outside the roots lacks.
func (c Change) Want() vocab.Want {
	switch {
	case c.Op == MakeDir:
		return vocab.Want{Kind: vocab.WantFolder, Target: c.Path}
	case c.Op <= Delete:
		return vocab.Want{Kind: vocab.WantEntry, Target: c.Path}
	}
	return vocab.Want{Kind: vocab.WantContent, Target: c.Path}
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
