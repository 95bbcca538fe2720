package rule

import (
	"strings"
	"unicode"
)

// PathRegexps returns regular expressions, in the little syntax that Seatbelt
// shares with POSIX, for the paths that the rule covers. Where that syntax falls
// short they match more: a file named like a folder pattern, or any character
// for an unusual [...].
func (r Rule) PathRegexps(access Access, base Base) []string {
	if r.subject&subject(access) == 0 {
		return nil
	}
	if r.pattern == "" {
		return []string{"^/"}
	}
	const anyFolders = "(/[^/]+)*"
	var tail strings.Builder
	if r.path.anchor == atAnyDepth {
		tail.WriteString(anyFolders)
	}
	parts := strings.Split(r.path.glob.Text, "/")
	for i, part := range parts {
		switch {
		case part == "**" && i < len(parts)-1:
			tail.WriteString(anyFolders)
		case part != "":
			tail.WriteString("/" + NameRegexp(part))
		}
	}
	var list []string
	for _, dir := range r.path.starts(base) {
		if dir != "" {
			list = append(list, "^"+QuoteRegexp(strings.TrimSuffix(dir, "/"))+tail.String()+"(/.*)?$")
		}
	}
	return list
}

// QuoteRegexp returns the expression that matches just text.
func QuoteRegexp(text string) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		if strings.IndexByte(`\.+*?()|[]{}^$`, c) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(c)
	}
	return out.String()
}

// NameRegexp translates a pattern of path.Match, ignoring the case of
// ASCII letters.
func NameRegexp(glob string) string {
	var out strings.Builder
	for i := 0; i < len(glob); i++ {
		switch glob[i] {
		case '*':
			out.WriteString("[^/]*")
			continue
		case '?':
			out.WriteString("[^/]")
			continue
		case '[':
			start := i + 1
			for ; i < len(glob) && glob[i] != ']'; i++ {
				if glob[i] == '\\' {
					i++
				}
			}
			out.WriteString(classRegexp(glob[start:min(i, len(glob))]))
			continue
		case '\\':
			i = min(i+1, len(glob)-1)
		}
		if c := glob[i : i+1]; c[0] <= unicode.MaxASCII && unicode.IsLetter(rune(c[0])) {
			out.WriteString(classRegexp(c))
		} else {
			out.WriteString(QuoteRegexp(c))
		}
	}
	return out.String()
}

// classRegexp spells out a class of letters and digits.
func classRegexp(class string) string {
	const plain = "0123456789 abcdefghijklmnopqrstuvwxyz"
	var members string
	for rest := strings.ToLower(class); rest != ""; {
		first := strings.IndexByte(plain, rest[0])
		last := first
		if rest = rest[1:]; len(rest) >= len("-z") && rest[0] == '-' {
			last, rest = strings.IndexByte(plain, rest[1]), rest[2:]
		}
		if first < 0 || last < first || strings.Contains(plain[first:last+1], " ") {
			return "[^/]"
		}
		members += plain[first : last+1]
	}
	return "[" + members + strings.ToUpper(members) + "]"
}
