package secret

import (
	"slices"
	"strings"
)

// loginElements are the elements of Maven's and NuGet's settings that hold only logins.
var loginElements = []string{"servers", "packageSourceCredentials", "apikeys", "master"}

// Redact returns a file of settings without the secrets in it. It takes the formats that
// have a key and a value on a line, and XML. A URL keeps all but its login, and a
// reference to a variable is no secret.
func Redact(text string) string {
	for _, name := range loginElements {
		text = withoutElement(text, name)
	}
	var kept strings.Builder
	for line := range strings.Lines(text) {
		// Without the login of its proxy no program has a network.
		if key, _, _ := strings.Cut(strings.ToLower(line), "://"); !strings.Contains(key, "proxy") {
			line = withoutLogins(line)
		}
		if !setsSecret(line) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func withoutElement(text, name string) string {
	var kept strings.Builder
	for {
		before, rest, found := strings.Cut(text, "<"+name+">")
		if kept.WriteString(before); !found {
			return kept.String()
		}
		_, text, _ = strings.Cut(rest, "</"+name+">")
	}
}

// setsSecret reports whether any key on a line has a secret for its value.
func setsSecret(line string) bool {
	const longest = 256 // of a key or a value, as far as it is looked at
	if withoutTokens(line) != line || strings.Contains(line, "PRIVATE KEY-----") {
		return true
	}
	for i, r := range line {
		// Yarn 1 puts only a space between a key and its quoted value.
		if r != '=' && r != ':' && r != '>' && !strings.HasPrefix(line[i:], ` "`) {
			continue
		}
		key := strings.TrimRight(line[max(i-longest, 0):i], ` "'`+"\t")
		key = key[len(strings.TrimRightFunc(key, isWordPart)):]
		value, _, _ := strings.Cut(line[i+1:min(i+longest, len(line))], "</")
		if value = strings.Trim(value, ` "'`+"\t\r\n"); isSecretSetting(key, value) {
			return true
		}
	}
	return false
}

func isSecretSetting(key, value string) bool {
	lower := strings.ToLower(key)
	switch {
	case value == "", isProxy(key), lower == "signingkey", strings.HasPrefix(value, "${") && strings.Index(value, "}") == len(value)-1:
		return false
	case slices.Contains([]string{"_auth", "npmauthident", "extraheader"}, lower):
		return true
	case strings.HasPrefix(key, "BUNDLE_") && strings.Contains(key, "__"), lower == "user":
		// Bundler names a login after its host, and curl calls it the user.
		return strings.Contains(value, ":") && !strings.Contains(value, "://") || namesSecret(key, value)
	}
	return namesSecret(key, value)
}
