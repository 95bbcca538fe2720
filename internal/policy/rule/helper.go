package rule

import "strings"

// The tools by which settings name a helper: a program that an agent starts for itself.
const (
	Hook   = "Hook"   // its pattern is matched against the hook's line
	Server = "Server" // and this one's against the name of the MCP server
)

// ForHelper returns the rule that names one Hook or Server.
func ForHelper(tool, name string) string {
	return tool + strings.TrimPrefix(ForCommand([]string{name}), "Bash")
}

// IsHelper reports whether the text of a rule is about hooks or servers.
func IsHelper(text string) bool {
	tool, _, _ := strings.Cut(text, "(")
	tool = strings.TrimSpace(tool)
	return strings.EqualFold(tool, Hook) || strings.EqualFold(tool, Server)
}

// NamesHelper reports whether the text of a rule covers a Hook or Server.
func NamesHelper(text, tool, name string) bool {
	r, err := Parse(text)
	return err == nil && IsHelper(text) && r.MatchTool(tool, name)
}
