package gitconfig

import (
	"slices"
	"strings"
)

// LFSHooks returns the names of the hooks that git-lfs installs.
func LFSHooks() []string {
	return []string{"pre-push", "post-checkout", "post-commit", "post-merge"}
}

// IsLFSHook reports whether text is what git-lfs installs as the hook of that name:
// a script that runs git-lfs and nothing else. Its versions differ in the message
// for a missing git-lfs, so that may be any text which the shell does not expand.
func IsLFSHook(name, text string) bool {
	text, opens := strings.CutPrefix(text, "#!/bin/sh\n")
	check, closes := strings.CutSuffix(strings.TrimSuffix(text, "\n"), "git lfs "+name+` "$@"`)
	if !opens || !closes || !slices.Contains(LFSHooks(), name) {
		return false
	}
	for _, prints := range []string{`echo >&2 "`, `printf >&2 "\n%s\n\n" "`} {
		rest, opens := strings.CutPrefix(check, "command -v git-lfs >/dev/null 2>&1 || { "+prints)
		message, closes := strings.CutSuffix(rest, `"; exit 2; }`+"\n")
		if opens && closes && !strings.ContainsAny(strings.ReplaceAll(message, `\n`, ""), "\"$`\\\n\x00") {
			return true
		}
	}
	return check == ""
}

// isLFSFilter reports whether git lfs install writes the entry.
func (e Entry) isLFSFilter() bool {
	var stock []string
	switch e.Key() {
	case "filter.lfs.clean":
		stock = []string{"git-lfs clean -- %f"}
	case "filter.lfs.smudge":
		stock = []string{"git-lfs smudge -- %f", "git-lfs smudge --skip -- %f"}
	case "filter.lfs.process":
		stock = []string{"git-lfs filter-process", "git-lfs filter-process --skip"}
	case "filter.lfs.required":
		stock = []string{"true"}
	}
	return slices.Contains(stock, e.Value)
}
