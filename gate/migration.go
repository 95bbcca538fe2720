package gate

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/spelling"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
)

// noteMigration makes a task that changes a database ask if its line names production or another
// host. Nothing keeps what it changes there.
func (s step) noteMigration(use program.Use, cmd shell.Command) {
	const maxSourced = 16
	if use.Builtin && shell.Listed("source .", use.Name) && len(cmd.Words) > 1 && len(s.sourced) < maxSourced {
		s.sourced = append(s.sourced, cmd.Words[1])
	}
	if !use.UsesStore {
		return
	}
	settings := slices.Concat(s.outer[1:], cmd.Words[1:], s.sourced)
	for _, name := range cmd.Scope.Exported() {
		if value, _ := cmd.Scope.Getenv(name); !shell.Listed("PWD OLDPWD HOME", name) && !strings.HasSuffix(name, "PATH") {
			settings = append(settings, value.With(name+"="+value.Value))
		}
	}
	for i, setting := range settings {
		text := setting.Value
		if i > 0 && strings.HasPrefix(settings[i-1].Value, "-") && !strings.Contains(settings[i-1].Value+text, "=") {
			text = settings[i-1].Value + "=" + text
		}
		if namesProduction(text) || namesOtherHost(setting.With(text)) {
			s.note(risky, "it may change a database, and the line names production or another host")
			return
		}
	}
}

// namesProduction looks at the last part of a path only, as the project may lie anywhere.
func namesProduction(text string) bool {
	if last := strings.LastIndex(text, "/"); strings.HasPrefix(text[strings.Index(text, "=")+1:], "/") {
		text = text[last:]
	}
	words := strings.FieldsFunc(strings.Join(spelling.Words(text), " "), func(c rune) bool { return c < 'a' || c > 'z' })
	return slices.ContainsFunc(words, func(word string) bool { return shell.Listed("prod production staging preprod remote", word) })
}

// namesOtherHost reads NAME=value, an option or a connection string.
func namesOtherHost(setting shell.Word) bool {
	for field := range strings.FieldsFuncSeq(strings.ToLower(setting.Value), func(c rune) bool { return c == ';' || c == ' ' && !setting.Unknown }) {
		name, value, _ := strings.Cut(field, "=")
		isAbout := func(words ...string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
		}
		scheme, rest, isURL := strings.Cut(field, "://")
		switch authority := rest[:strings.IndexAny(rest+"/", "/?")]; {
		case isURL && (strings.Contains(scheme, "sqlite") || strings.HasSuffix(scheme, "file") || isAbout("proxy") || shell.Listed("app_url site_url base_url", name)):
		case isURL:
			if !isThisMachine(authority[strings.LastIndex(authority, "@")+1:]) {
				return true
			}
		case setting.Unknown && isAbout("database", "db_", "dsn", "url", "host"),
			(strings.HasSuffix(name, "host") || strings.HasSuffix(name, "hostname") || strings.HasSuffix(name, "server") || name == "-h") && !isThisMachine(value):
			return true
		}
	}
	return false
}

// isThisMachine takes a host with or without a port, or the folder of a socket.
func isThisMachine(host string) bool {
	if with, err := netip.ParseAddrPort(host); err == nil {
		host = with.Addr().String()
	}
	if address, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return address.IsLoopback() || address.IsUnspecified()
	}
	name := host[:strings.IndexAny(host+":", ":,")]
	return name == "" || name[0] == '/' || name == "localhost" || strings.HasSuffix(name, ".localhost")
}
