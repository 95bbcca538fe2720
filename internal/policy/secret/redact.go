package secret

import (
	"slices"
	"strings"
)

// loginElements are the elements of Maven's and NuGet's settings that hold only logins.
var loginElements = []string{"servers", "packageSourceCredentials", "apikeys", "master"}

// loginSection is the table of Poetry's settings in which each key is a registry's name, and its value a token.
const loginSection = "pypi-token"

// Redact returns a file of settings without the secrets in it. It takes the formats that
// have a key and a value on a line, and XML. A URL keeps all but its login, and a
// reference to a variable is no secret.
func Redact(text string) string {
	for _, name := range loginElements {
		text = withoutElement(text, name)
	}
	var kept strings.Builder
	var inLogins bool
	for line := range strings.Lines(withoutKeyBodies(text)) {
		header, isHeader := strings.CutPrefix(strings.TrimSpace(line), "[")
		if isHeader {
			name, _, _ := strings.Cut(header, "]")
			inLogins = strings.Trim(name, ` "'`) == loginSection
		}
		// Without the login of its proxy no program has a network.
		if line = withoutLoginsExcept(line, endsInProxyKey); (isHeader || !inLogins) && !setsSecret(line) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// withoutKeyBodies removes the lines between the first and the last of each private key.
func withoutKeyBodies(text string) string {
	if !hasPrivateKey(text) {
		return text
	}
	var kept []string
	body := -1 // where in kept that of an open key begins
	for line := range strings.Lines(text) {
		if hasPrivateKey(line) {
			if body >= 0 && strings.Contains(line, "END ") {
				kept = kept[:body]
			}
			if body = -1; strings.LastIndex(line, "BEGIN ") > strings.LastIndex(line, "END ") {
				body = len(kept) + 1
			}
		}
		kept = append(kept, line)
	}
	return strings.Join(kept, "")
}

// proxyKeys are the last parts of the keys that name a network's proxy, without dashes and
// underscores. GOPROXY and its like name a registry.
const proxyKeys = "proxy preproxy httpproxy httpsproxy ftpproxy socksproxy allproxy pipproxy npmconfigproxy npmconfighttpsproxy"

// endsInProxyKey reports whether a text ends in such a key, or in curl's -x, and the scheme of its URL.
func endsInProxyKey(text string) bool {
	text = strings.TrimRightFunc(text, isWordPart)
	key := strings.ToLower(lastWord(strings.TrimRight(text, ` "'=:>`+"\t")))
	return key == "-x" || listed(proxyKeys, strings.Join(strings.FieldsFunc(key[strings.LastIndexByte(key, '.')+1:], isJoiner), ""))
}

func isJoiner(r rune) bool { return r == '-' || r == '_' }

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
	if withoutTokens(line) != line || hasPrivateKey(line) || startsWithLogin(line) {
		return true
	}
	for i, r := range line {
		// Yarn 1 puts only a space between a key and its quoted value.
		if r != '=' && r != ':' && r != '>' && !strings.HasPrefix(line[i:], ` "`) {
			continue
		}
		key := lastWord(strings.TrimRight(line[max(i-longest, 0):i], ` "'`+"\t"))
		value, _, _ := strings.Cut(line[i+1:min(i+longest, len(line))], "</")
		if value = strings.Trim(value, ` "'`+"\t\r\n"); isSecretSetting(key, value) {
			return true
		}
	}
	return false
}

// startsWithLogin knows the keys that setsSecret cannot find by what follows them: curl's options, which
// need no equals sign, and Bundler's, which may be URLs.
func startsWithLogin(line string) bool {
	words := strings.Fields(strings.TrimLeft(line, "# \t"))
	if len(words) > 0 && len(words[0]) > len("-u") && strings.HasPrefix(words[0], "-u") {
		words = []string{"-u", words[0][len("-u"):]}
	}
	if len(words) < 2 {
		return false
	}
	key, value := words[0], strings.Trim(words[1], `"'`)
	if listed("-u user pass oauth2-bearer tlspassword", strings.TrimPrefix(key, "--")) {
		return value != "=" && isSecretSetting(key, value)
	}
	return strings.HasSuffix(key, "/:") && isBundlerLogin(key, value)
}

func isSecretSetting(key, value string) bool {
	key = strings.TrimPrefix(key, "--")
	lower := strings.ToLower(key)
	switch {
	case value == "", isProxy(key), lower == "signingkey", strings.HasPrefix(value, "${") && strings.Index(value, "}") == len(value)-1:
		return false
	case slices.Contains([]string{"_auth", "extraheader"}, lower):
		return true
	case lower == "user", key == "-u": // as curl calls a login
		return strings.Contains(value, ":") && !strings.Contains(value, "://")
	}
	return namesSecretOption(key, value)
}
