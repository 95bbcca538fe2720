package toolchain

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
)

// Prepare creates the missing ones among the resolved paths of caches, because a
// sandbox can open only what exists. It leaves out those of tools that are not on
// PATH, and returns what is still missing. A tool reports a cache that could not
// be made, if that matters.
func (i Installed) Prepare(wanted []string) (missing []string) {
	type row struct {
		tool   string
		isFile bool
	}
	var resolver paths.Resolver
	for _, path := range wanted {
		if !resolver.Resolve(path).Exists {
			missing = append(missing, path)
		}
	}
	if missing == nil {
		return nil
	}
	rows := map[string]row{}
	for _, c := range caches() {
		c.each(func(path string, isFile bool) { rows[resolver.Resolve(path).Path] = row{c.tool, isFile} })
	}
	return slices.DeleteFunc(missing, func(path string) bool {
		switch r := rows[path]; {
		case r.tool != "" && !slices.ContainsFunc(strings.Fields(r.tool), i.Has), resolver.Resolve(path).Path != path:
			return false
		case r.isFile:
			return os.MkdirAll(filepath.Dir(path), 0o777) == nil && os.WriteFile(path, nil, 0o666) == nil
		}
		return os.MkdirAll(path, 0o777) == nil
	})
}

// Installed holds the tools on PATH for which something is prepared.
type Installed []string

// Has reports whether a tool is among them.
func (i Installed) Has(tool string) bool { return slices.Contains(i, tool) }

// Find looks for the tools on PATH. The search costs a system
// call for each tool in each folder, so its result is kept until a folder changes,
// as the target of a link: that takes one call to read, and cannot be half written.
func Find() Installed {
	tools := []string{"watchman", "corepack", "rustup", "uv", "volta"} // see package daemon, and Variables
	for _, c := range caches() {
		for tool := range strings.FieldsSeq(c.tool) {
			if !slices.Contains(tools, tool) {
				tools = append(tools, tool)
			}
		}
	}
	seen := fmt.Append(nil, tools)
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if info, err := os.Stat(dir); err == nil {
			seen = fmt.Appendf(seen, "%q%d", dir, info.ModTime().UnixNano())
		}
	}
	sum := sha256.Sum256(seen)
	stamp, memo := hex.EncodeToString(sum[:8]), filepath.Join(home.StateDir(), "tools")
	if !filepath.IsAbs(memo) {
		return onPath(tools)
	}
	known, _ := os.Readlink(memo)
	if fields := strings.Fields(known); len(fields) > 0 && fields[0] == stamp {
		return fields[1:]
	}
	present := onPath(tools)
	if known != "" {
		_ = os.Remove(memo)
	}
	_ = os.Symlink(stamp+" "+strings.Join(present, " "), memo) // without it, the next command searches again
	return present
}

func onPath(tools []string) []string {
	return slices.DeleteFunc(slices.Clone(tools), func(tool string) bool {
		_, err := exec.LookPath(tool)
		return err != nil
	})
}
