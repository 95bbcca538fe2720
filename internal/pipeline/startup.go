package pipeline

import (
	"os"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/internal/policy/secret"
)

// startupVariables returns the secrets that a line would bring back by reading start-up files,
// as bash -lc and source ~/.bashrc do. A supervisor takes them from each program that the
// line starts. Each has its value, so that one which the line itself sets stays.
func (s *Setup) startupVariables(v gate.Verdict, lent []vocab.Variable) []vocab.Variable {
	var entries []string
	for _, found := range secret.InStartupFiles(startupFilesOf(v), s.Protected.IsHidden) {
		value, isSet := os.LookupEnv(found.Name)
		named := func(other vocab.Variable) bool { return other.Name == found.Name }
		gives := func(g config.Grant) bool { return secret.Matches(g.Env, found.Name) }
		isKept := value != "" && !slices.ContainsFunc(s.withheld, named)
		if isKept || slices.ContainsFunc(s.approvedGrants(), gives) || slices.ContainsFunc(v.Grants, gives) && !slices.ContainsFunc(lent, named) {
			continue
		}
		// The file may compute the value, which the user's own shell has then done before.
		if entries = append(entries, found.Name+"="+found.Value); isSet && value != found.Value {
			entries = append(entries, found.Name+"="+value)
		}
	}
	if len(entries) == 0 {
		return nil
	}
	return slices.DeleteFunc(secret.Withheld(entries, s.Project.Dir, s.Settings.KeepEnv, s.Settings.DropEnv), func(v vocab.Variable) bool {
		return slices.Contains(lent, v)
	})
}

// startupFilesOf returns the start-up files that a line sources, or that a shell on it may read.
func startupFilesOf(v gate.Verdict) (files []string) {
	readsAll := func(word string) bool {
		return word == "--login" || strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.ContainsAny(word, "li")
	}
	for _, launch := range v.Launches.List {
		switch name := launch.Words[0]; {
		case name == "fish", shell.Listed("sh bash zsh dash ash ksh mksh", name) && slices.ContainsFunc(launch.Words[1:], readsAll):
			return secret.StartupFiles()
		case name == "bash", name == "zsh":
			files = append(files, secret.ScriptStartupFiles(name)...)
		}
	}
	if len(v.Named.Sourced) == 0 {
		return files
	}
	return append(files, slices.DeleteFunc(secret.StartupFiles(), func(file string) bool {
		return !slices.ContainsFunc(v.Named.Sourced, func(named string) bool { return paths.Real(named) == paths.Real(file) })
	})...)
}
