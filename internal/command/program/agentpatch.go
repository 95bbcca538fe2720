package program

import (
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

// AgentPatch returns what a patch in the format of Codex's apply_patch does with
// files. The agents' parsers are lenient about blanks, so any line that could be
// a header counts as one.
func AgentPatch(patch string) []Path {
	headers := []struct {
		text   string
		access Access
	}{{"*** Add File:", Write}, {"*** Update File:", Modify}, {"*** Delete File:", Delete}, {"*** Move to:", Write}}
	var list []Path
	for line := range strings.Lines(patch) {
		line = strings.TrimSpace(line)
		for _, header := range headers {
			name, ok := strings.CutPrefix(line, header.text)
			if !ok {
				continue
			}
			if last := len(list) - 1; header.text == "*** Move to:" && last >= 0 && list[last].Access == Modify {
				list = append(list, Path{Word: list[last].Word, Access: Move})
			}
			list = append(list, Path{Word: shell.Word{Value: strings.TrimSpace(name)}, Access: header.access})
		}
	}
	return list
}

// readAgentPatch takes the patch from the first argument, or else from the input.
func readAgentPatch(c *call) {
	patch := c.input
	if len(c.args) > 0 {
		patch = &c.args[0]
	}
	if patch == nil || patch.Unknown {
		c.raise(Unknown, "its patch is known only at run time")
	}
	if patch != nil {
		for _, path := range AgentPatch(patch.Value) {
			path.Unknown = patch.Unknown && strings.ContainsAny(path.Value, "$`")
			c.add(path.Access, path.Word)
		}
	}
}
