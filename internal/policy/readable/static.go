package readable

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/atomicfile"
	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/policy/closed"
	"github.com/guardrun/guardrun/internal/policy/secret"
)

// Static returns all that code may read, for a kernel that takes its rules in advance and has
// no supervisor to serve a copy. A file with a login among its settings goes to a line that
// starts its tool, unless Redirect can give the tool a copy. git starts from any script,
// and fails without its config, so that is always open.
func (h *Home) Static() List { return h.static() }

func (h *Home) findStatic() List {
	f, s := h.newFinder(), h.settings()
	if len(h.Private) == 0 {
		return f.List
	}
	direct := h.direct()
	given := slices.Concat(s.plain, f.gitSettings().configs, cleanStartupFiles(h.request.Startup))
	for _, m := range mixtures {
		if m.isFor(h.request.Named.Programs...) && (m.variable == "" || h.request.Named.RunsNoScripts) {
			given = append(given, f.expand(m.files)...)
		}
	}
	given = append(given, slices.DeleteFunc(slices.Clone(s.mixed), HoldsSecret)...)
	for _, dir := range s.above {
		for _, entry := range f.list(dir) {
			path := filepath.Join(dir, entry.Name())
			if access := accessAbove(entry.Name()); entry.Type().IsRegular() && (access == Served || access == Redacted && !HoldsSecret(path)) {
				given = append(given, path)
			}
		}
	}
	given = append(given, paths.Real(home.StateDir())) // it may be made only now, for a copy
	given = slices.DeleteFunc(given, func(path string) bool { return !f.mayOpen(path) || direct.has(path) })
	caches := slices.DeleteFunc(f.expand(closed.PrivateCaches), func(path string) bool {
		return slices.ContainsFunc(h.request.Read, func(named string) bool { return paths.Within(path, f.resolve(named)) })
	})
	return List{
		Open:   slices.Concat(direct.Open, given),
		Closed: slices.DeleteFunc(slices.Concat(direct.Closed, caches), func(path string) bool { return slices.Contains(given, path) }),
	}
}

// cleanStartupFiles returns the start-up files, and those that they source, which set no secret.
func cleanStartupFiles(files []string) (clean []string) {
	found := secret.InStartupFiles(files, func(path string) bool {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			clean = append(clean, path)
		}
		return false
	})
	return slices.DeleteFunc(clean, func(path string) bool {
		return slices.ContainsFunc(found, func(a secret.Assignment) bool { return paths.Real(a.File) == path })
	})
}

// Redirect returns env with the variables that lead tools to copies of the settings which
// Static leaves closed. It writes the copies, and says so if the line may need a private registry.
func (h *Home) Redirect(env []string, say func(notice string)) ([]string, error) {
	f, open := h.newFinder(), h.static()
	for _, m := range mixtures {
		if m.variable == "" {
			continue
		}
		files := f.expand(m.files)
		if len(files) == 0 || !f.isPrivate(files[0]) || open.has(files[0]) {
			continue
		}
		path, err := storeCopy(files[0])
		if err != nil {
			return nil, fmt.Errorf("make a copy of %s without its login: %w", files[0], err)
		}
		env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(strings.ToUpper(entry), m.variable+"=") })
		if env = append(env, m.variable+"="+path); h.request.Named.Installs && strings.Contains(smallfile.Text(path), "registry=") {
			say(files[0] + " is read without its login, which only a supervisor could keep from install scripts; " +
				"for a private registry, add --ignore-scripts, or the user can add the file to read under [sandbox]")
		}
	}
	return env, nil
}

// storeCopy keeps the copy in the state folder, where no command can change it.
func storeCopy(file string) (string, error) {
	text, err := Copy(file)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(file))
	path := filepath.Join(home.StateDir(), "copies", hex.EncodeToString(sum[:8]))
	if stored, err := os.ReadFile(path); err == nil && string(stored) == text {
		return path, nil
	}
	return path, atomicfile.Write(path, []byte(text), 0o600)
}
