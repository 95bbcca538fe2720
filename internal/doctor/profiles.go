package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/policy/secret"
)

// profiles warns of start-up files that set a withheld variable: a guarded shell
// that reads one has it again. The files are read and not run, since running one
// may unlock a password store.
func (d *doctor) profiles(s *pipeline.Setup) {
	assigns := regexp.MustCompile(`(?:^|[\s;&|])(?:(\w+)=|(?:setenv|set(?:\s+-[-\w]+)+)\s+(\w+)\s)`)
	sources := regexp.MustCompile(`(?:^|[\s;&|])(?:\.|source)\s+([^\s;&|]+)`)
	files := startUpFiles()
	seen := map[string]bool{}
	for i := 0; i < len(files); i++ {
		file := paths.Real(files[i])
		if seen[file] || s.Protected.IsHidden(file) {
			continue
		}
		seen[file] = true
		for number, line := range strings.Split(strings.TrimPrefix(smallfile.Text(file), "\ufeff"), "\n") {
			line, _, _ = strings.Cut(" "+strings.TrimSpace(line), " #")
			for _, match := range assigns.FindAllStringSubmatch(line, -1) {
				if name := match[1] + match[2]; len(secret.Scrub([]string{name + "="}, s.Settings.KeepEnv, s.Settings.DropEnv)) == 0 {
					d.report(notable, "start-up files", fmt.Sprintf("%s:%d sets %s, so a shell that reads it gives it to commands", files[i], number+1, name),
						"move that line to a file of its own, source it from there, and add that file to hide")
				}
			}
			for _, match := range sources.FindAllStringSubmatch(line, -1) {
				if path := sourcedPath(match[1]); filepath.IsAbs(path) {
					files = append(files, path)
				}
			}
		}
	}
}

// startUpFiles returns what sh, bash, zsh and fish read unasked.
func startUpFiles() []string {
	list := []string{os.Getenv("BASH_ENV"), os.Getenv("ENV"), "/etc/profile", "/etc/zshenv", "/etc/zsh/zshenv"}
	for _, name := range []string{".profile", ".bash_profile", ".bash_login", ".bashrc"} {
		list = append(list, home.Path("HOME", "", name))
	}
	for _, name := range []string{".zshenv", ".zprofile", ".zshrc", ".zlogin"} {
		list = append(list, home.Path("ZDOTDIR", "", name))
	}
	fish := home.Path("XDG_CONFIG_HOME", ".config", "fish")
	for _, pattern := range []string{"/etc/profile.d/*.sh", fish + "/config.fish", fish + "/conf.d/*.fish"} {
		matches, _ := filepath.Glob(pattern)
		list = append(list, matches...)
	}
	return slices.DeleteFunc(list, func(path string) bool { return !filepath.IsAbs(path) })
}

// sourcedPath expands the usual ways to name such a file.
func sourcedPath(word string) string {
	word = os.ExpandEnv(strings.NewReplacer(`"`, "", `'`, "").Replace(word))
	if rest, ok := strings.CutPrefix(word, "~/"); ok {
		return filepath.Join(home.Dir(), rest)
	}
	return word
}
