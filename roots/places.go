package roots

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
)

func systemTemporary() []string {
	switch runtime.GOOS {
	case "windows":
		return []string{os.TempDir()}
	case "darwin":
		return []string{"/tmp", "/var/tmp"}
	default:
		return []string{"/tmp", "/var/tmp", "/dev/shm"}
	}
}

// temporary returns the temporary folders, and the files through which a
// GitHub Actions step hands on its results.
func temporary() []string {
	list := systemTemporary()
	for _, variable := range []string{
		"TMPDIR", "CLAUDE_CODE_TMPDIR",
		"RUNNER_TEMP", "GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STEP_SUMMARY",
	} {
		if path := os.Getenv(variable); filepath.IsAbs(path) && !slices.Contains(systemFolders, filepath.Clean(path)) {
			list = append(list, path)
		}
	}
	return list
}

func devices() []string {
	list := []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx"}
	switch runtime.GOOS {
	case "windows":
		return nil
	case "darwin":
		return append(list, "/dev/dtracehelper")
	}
	list = append(list, "/dev/pts", "/dev/dri", "/dev/accel", "/dev/kfd", "/dev/dxg")
	if _, err := os.Lstat("/dev/nvidiactl"); err == nil {
		nvidia, _ := filepath.Glob("/dev/nvidia*")
		list = append(list, nvidia...)
	}
	return list
}

// systemFolders hold projects but are none themselves.
var systemFolders = []string{
	"/", "/home", "/Users", "/root", "/mnt", "/media", "/Volumes", "/opt", "/srv", "/run", "/snap", "/nix",
	"/usr", "/usr/local", "/usr/src", "/usr/local/src", "/var", "/var/lib", "/private", "/private/var",
}

// systemTrees hold no project, unless it is a git work tree below their top.
var systemTrees = []string{
	"/bin", "/sbin", "/lib", "/lib32", "/lib64", "/boot", "/dev", "/etc", "/proc", "/sys", "/nix/store",
	"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/include", "/usr/share",
	"/usr/local/bin", "/usr/local/sbin", "/usr/local/lib", "/usr/local/etc", "/usr/local/include", "/usr/local/share",
	"/var/lib", "/var/log", "/var/cache", "/var/spool",
	"/System", "/Library", "/Applications", "/private/etc", "/opt/homebrew",
}

// isSystem reports whether a resolved folder belongs to the operating system.
func isSystem(dir string, workTree bool, homes []string) bool {
	if filepath.Dir(dir) == dir || slices.Contains(systemFolders, dir) {
		return true
	}
	// A work tree counts wherever it lies, so it needs no look at the disk.
	ownArea := workTree || slices.ContainsFunc(homes, func(home string) bool { return home != "/" && paths.Within(dir, home) })
	if !workTree {
		var resolver paths.Resolver
		for _, path := range temporary() {
			path = resolver.Resolve(path).Path
			if path == dir {
				return true
			}
			ownArea = ownArea || paths.Within(dir, path)
		}
	}
	trees := systemTrees
	if runtime.GOOS == "windows" {
		trees = []string{os.Getenv("SystemRoot"), os.Getenv("ProgramFiles"), os.Getenv("ProgramFiles(x86)"), os.Getenv("ProgramData")}
	}
	return slices.Contains(systemTemporary(), dir) || slices.ContainsFunc(trees, func(tree string) bool {
		return strings.EqualFold(dir, tree) || !ownArea && paths.WithinFold(dir, tree)
	})
}
