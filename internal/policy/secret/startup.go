package secret

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/smallfile"
)

// An Assignment is a line of a shell's start-up file that sets a secret.
type Assignment struct {
	File  string
	Line  int
	Name  string
	Value string // as it is written, without quotes, up to the first space
}

// InStartupFiles returns where start-up files, and those that they source by
// a path or in a loop, set a secret. The files are read and not run, since running one may unlock
// a password store. Those for which skip holds are left out.
func InStartupFiles(files []string, skip func(path string) bool) (list []Assignment) {
	files = slices.Clone(files)
	seen, unquote := map[string]bool{}, strings.NewReplacer(`"`, "", `'`, "")
	sources := sourceFinder{left: maxLooped}
	for i := 0; i < len(files); i++ {
		file := paths.Real(files[i])
		if seen[file] || skip(file) {
			continue
		}
		seen[file], sources.loops = true, map[string][]string{}
		for number, line := range strings.Split(strings.TrimPrefix(smallfile.Text(file), "\ufeff"), "\n") {
			line, _, _ = strings.Cut(" "+line, " #")
			for command := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ';' || r == '&' || r == '|' }) {
				set, sourced := readStartupCommand(strings.Fields(unquote.Replace(command)), &sources)
				for _, a := range set {
					a.File, a.Line = files[i], number+1
					list = append(list, a)
				}
				files = append(files, sourced...)
			}
		}
	}
	return list
}

// readStartupCommand returns the secrets that a command sets, and the files that it sources.
func readStartupCommand(words []string, sources *sourceFinder) (set []Assignment, sourced []string) {
	for i, word := range words {
		name, value, _ := strings.Cut(word, "=")
		switch rest := words[i+1:]; {
		case strings.HasPrefix(word, "#"):
			return set, sourced
		case word == "for" && len(rest) > 1:
			sources.noteLoop(rest[0], rest[1:])
		case (word == "." || word == `\.` || word == "source") && len(rest) > 0:
			sourced = append(sourced, sources.filesOf(rest[0])...)
		case word == "set" || word == "setenv": // of fish and csh
			if rest = slices.DeleteFunc(slices.Clone(rest), func(word string) bool { return !isOperand(word) }); len(rest) > 1 {
				name, value = rest[0], rest[1]
			}
		}
		if value != "" && IsName(name) && IsSecret(name, value) {
			set = append(set, Assignment{Name: name, Value: value})
		}
	}
	return set, sourced
}

// IsName reports whether a shell can have a variable of that name.
func IsName(name string) bool {
	return name != "" && !isNumber(name[:1]) && !strings.ContainsFunc(name, func(r rune) bool { return !isAlphanumeric(r) && r != '_' })
}

// ScriptStartupFiles returns what a shell reads even if it is neither interactive nor a login shell.
func ScriptStartupFiles(shell string) []string {
	if shell == "zsh" {
		return []string{"/etc/zshenv", "/etc/zsh/zshenv", home.Path("ZDOTDIR", "", ".zshenv")}
	}
	if file := os.Getenv("BASH_ENV"); shell == "bash" && file != "" {
		return []string{file}
	}
	return nil
}

// StartupFiles returns what sh, bash, zsh and fish read unasked.
func StartupFiles() []string {
	list := slices.Concat(ScriptStartupFiles("bash"), ScriptStartupFiles("zsh"), []string{os.Getenv("ENV"), "/etc/profile"})
	for _, name := range []string{".profile", ".bash_profile", ".bash_login", ".bashrc"} {
		list = append(list, home.Path("HOME", "", name))
	}
	for _, name := range []string{".zprofile", ".zshrc", ".zlogin"} {
		list = append(list, home.Path("ZDOTDIR", "", name))
	}
	fish := home.Path("XDG_CONFIG_HOME", ".config", "fish")
	for _, pattern := range []string{"/etc/profile.d/*.sh", fish + "/config.fish", fish + "/conf.d/*.fish"} {
		matches, _ := filepath.Glob(pattern)
		list = append(list, matches...)
	}
	return slices.DeleteFunc(list, func(path string) bool { return !filepath.IsAbs(path) })
}
