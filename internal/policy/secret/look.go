package secret

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The words of a variable's name.
var (
	// secretEndings count at the end of any word, as in PGPASSWORD and authToken.
	secretEndings = []string{
		"TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY", "ACCOUNTKEY",
		"CREDENTIAL", "CREDENTIALS", "AUTHORIZATION", "SSHPASS", "AUTHIDENT",
	}
	// secretWords count only as the last word.
	secretWords = []string{"PASS", "PW", "PWD", "PAT", "JWT", "AUTH", "CREDS", "COOKIE", "BEARER", "MNEMONIC"}
	// qualifiers may follow a name and only say which one it is, as in SMTP_PASS_PROD.
	qualifiers = []string{
		"PROD", "PRODUCTION", "LIVE", "STAGING", "STAGE", "QA", "UAT", "SANDBOX", "DEV", "DEVELOPMENT", "TEST", "CI", "WORK", "PERSONAL",
		"OLD", "NEW", "B64", "BASE64",
	}
	// secretKeys make a key a secret, publicKeys make it none, and plainKeys are mostly no secret.
	secretKeys = []string{
		"API", "ACCESS", "APP", "APPLICATION", "AUTH", "PRIVATE", "MASTER", "ENCRYPTION", "ADMIN", "SERVICE", "DEPLOY",
	}
	publicKeys = []string{"PUBLIC", "PUB", "PUBLISHABLE"}
	plainKeys  = []string{"GPG", "CACHE", "SORT", "PARTITION", "PRIMARY", "PROJECT", "HOST"}
	// settingWords end the name of a setting that is about a secret, as in VAULT_TOKEN_FILE.
	settingWords = []string{
		"FILE", "FILES", "PATH", "DIR", "HOME", "SOCK", "SOCKET", "URL", "URI", "ENDPOINT", "HOST", "PORT", "NAME", "ARN", "USER",
		"USERNAME", "TYPE", "MODE", "METHOD", "FORMAT", "CMD", "COMMAND", "HELPER", "PROVIDER", "PROVIDERS", "STORE", "BACKEND", "SOURCE",
		"REGION", "PREFIX", "HEADER", "OPTS", "LIMIT", "BUDGET", "COUNT", "LENGTH", "SIZE", "TTL", "TIME", "TIMEOUT", "EXPIRY",
		"EXPIRATION", "ENABLED", "PROMPT",
	}
	// plainValues are switches, and the published password of Java's trust store.
	plainValues = []string{"0", "1", "true", "false", "yes", "no", "on", "off", "none", "null", "auto", "default", "changeit"}
)

// Known tokens begin with one of these. An ordinary word may begin with a weak prefix too.
var (
	tokenPrefixes = []string{
		"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "gldt-", "glrt-", "glptt-", "xoxb-", "xoxp-", "xoxa-", "xoxs-",
		"xapp-", "sk-ant-", "sk-proj-", "sk-or-", "sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "pypi-Ag", "dckr_pat_",
		"dop_v1_", "shpat_", "lin_api_", "sntrys_", "sntryu_", "tskey-", "ATATT", "AIza", "ya29.", "AGE-SECRET-KEY-",
	}
	weakPrefixes = []string{"sk-", "hf_", "npm_", "gsk_", "xai-", "hvs.", "SG.", "AKIA", "ASIA"}
)

// Looks reports whether a variable or setting looks like a secret, by its name or its value.
func Looks(name, value string) bool {
	return namesSecret(name, value) || redact(name, value) != value
}

func isAlphanumeric(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
}

func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return !isAlphanumeric(r) })
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

// namesSecret reports whether a name says that all of its value is a secret.
func namesSecret(name, value string) bool {
	words := wordsOf(name)
	for len(words) > 1 && (isNumber(words[len(words)-1]) || slices.Contains(qualifiers, words[len(words)-1])) {
		words = words[:len(words)-1]
	}
	if len(words) == 0 || value == "" || strings.HasPrefix(name, "BASH_FUNC_") || strings.HasPrefix(name, "GIT_CONFIG_") {
		return false
	}
	last := words[len(words)-1]
	var named bool
	switch {
	case slices.Contains(words, "WEBHOOK") && strings.HasPrefix(value, "https://"):
		return true
	case isBundlerLogin(name, value), last == "IDENT" && slices.Contains(words, "AUTH"):
		named = true
	case slices.ContainsFunc(words, isSecretWord):
		// A number is a quantity, unless it is called a password.
		named = !slices.Contains(settingWords, last) && (!isNumber(value) || len(value) > 9 || strings.Contains(last, "PASS"))
	case len(words) > 1 && slices.Contains(secretWords, last):
		named = true
	case last == "KEY":
		named = isSecretKey(words, len(words)-1, value)
	case len(words) > 2 && words[len(words)-2] == "KEY" && !slices.Contains(settingWords, last) && hasOneOf(words, secretKeys):
		named = isSecretKey(words, len(words)-2, value)
	}
	return named && !slices.Contains(plainValues, strings.ToLower(value)) && !isPath(value)
}

// shortestKey is the length from which a value may be a key, whatever kind its name says.
const shortestKey = 16

// isSecretKey judges a name whose word at a place is KEY. CACHE_ACCESS_KEY is a secret, and APP_CACHE_KEY is none.
func isSecretKey(words []string, at int, value string) bool {
	switch {
	case hasOneOf(words, publicKeys):
		return false
	case slices.Contains(words, "PRIVATE"), slices.Contains(words, "API") && (!hasOneOf(words[max(at-1, 0):at], plainKeys) || len(value) >= shortestKey),
		at > 0 && slices.Contains(secretKeys, words[at-1]):
		return true
	}
	return !hasOneOf(words, plainKeys) && (hasOneOf(words, secretKeys) || len(value) >= shortestKey && !isNumber(value))
}

func hasOneOf(words, list []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(list, word) })
}

// isBundlerLogin reports whether a setting of Bundler is a login. Those are named after their
// host, with __ for each dot.
func isBundlerLogin(name, value string) bool {
	rest, isBundlers := strings.CutPrefix(name, "BUNDLE_")
	first, _, hasDot := strings.Cut(rest, "__")
	return isBundlers && hasDot && !listed("BUILD LOCAL MIRROR", first) && !strings.Contains(value, "://") &&
		(strings.Contains(value, ":") || len(value) >= shortestKey && !strings.ContainsAny(value, "/ "))
}

// namesSecretOption is namesSecret for a key in a value or a file. There a password may be
// called just Pwd or pass, which a variable is not.
func namesSecretOption(key, value string) bool {
	lower := strings.ToLower(key)
	isShort := listed("pwd pass smtppass", lower) || strings.HasSuffix(key, "Pwd") || strings.HasSuffix(key, "Pass") && !strings.HasSuffix(lower, "askpass")
	// The shell's PWD is a folder, and an encoder counts its passes.
	if isShort && len(value) > 1 && value[0] != '/' {
		key = "password"
	}
	return namesSecret(key, value)
}

func isSecretWord(word string) bool {
	return len(word) >= len("TOKEN") && slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

// isPath tells the name of a file from Base64 that begins with a slash.
func isPath(value string) bool {
	if !filepath.IsAbs(value) && !strings.HasPrefix(value, "~/") && !strings.HasPrefix(value, "./") {
		return false
	}
	_, err := os.Lstat(value)
	return err == nil || strings.Contains(value, ".") || value[0] == '~'
}

// redact returns a value without the secrets in it: the login of a URL, a known
// token, and a secret option such as Password=x.
func redact(name, value string) string {
	const shortest = len("a://b:c@d")
	if len(value) < shortest || name == "LS_COLORS" || strings.HasPrefix(name, "BASH_FUNC_") || value[0] == '/' && !strings.Contains(value, "://") {
		return value
	}
	if hasPrivateKey(value) || strings.HasPrefix(strings.ToLower(value), "authorization: ") {
		return ""
	}
	return withoutOptions(withoutTokens(withoutLogins(value)))
}

// hasPrivateKey reports whether a text has the first or last line of a private key, as PEM, PGP or SSH2 write it.
func hasPrivateKey(text string) bool {
	return slices.ContainsFunc([]string{"PRIVATE KEY-----", "PRIVATE KEY BLOCK-----", "PRIVATE KEY ----"}, func(mark string) bool {
		return strings.Contains(text, mark)
	})
}

func withoutLogins(value string) string {
	return withoutLoginsExcept(value, func(string) bool { return false })
}

// withoutLoginsExcept leaves a URL its login if keeps holds for the text before its "://".
func withoutLoginsExcept(value string, keeps func(before string) bool) string {
	if !strings.Contains(value, "@") {
		return value
	}
	pieces := strings.Split(value, "://")
	for i := 1; i < len(pieces); i++ {
		end := strings.IndexAny(pieces[i]+"/", "/ \t\n")
		login := pieces[i][:max(strings.LastIndexByte(pieces[i][:end], '@'), 0)]
		if user, password, _ := strings.Cut(login, ":"); (password != "" || isToken(user)) && !keeps(pieces[i-1]) {
			pieces[i] = pieces[i][len(login)+1:]
		}
	}
	return strings.Join(pieces, "://")
}

func isWordPart(r rune) bool { return isAlphanumeric(r) || r == '_' || r == '-' || r == '.' }

const shortestToken = 20

func withoutTokens(value string) string {
	if len(value) < shortestToken {
		return value
	}
	var kept strings.Builder
	for value != "" {
		end := strings.IndexFunc(value, func(r rune) bool { return !isWordPart(r) })
		if end < 0 {
			end = len(value)
		}
		end = max(end, 1)
		if !isToken(value[:end]) {
			kept.WriteString(value[:end])
		}
		value = value[end:]
	}
	return kept.String()
}

func isToken(word string) bool {
	const randomRun = 16
	if len(word) < shortestToken {
		return false
	}
	begins := func(prefix string) bool { return strings.HasPrefix(word, prefix) }
	isJWT := begins("eyJ") && strings.Count(word, ".") == 2
	return isJWT || slices.ContainsFunc(tokenPrefixes, begins) ||
		slices.ContainsFunc(weakPrefixes, begins) && slices.ContainsFunc(wordsOf(word), func(run string) bool { return len(run) >= randomRun })
}

func withoutOptions(value string) string {
	const longest = 1024 // of an option's value, as far as it is judged
	if !strings.Contains(value, "=") {
		return value
	}
	var kept strings.Builder
	for {
		before, rest, found := strings.Cut(value, "=")
		if kept.WriteString(before); !found {
			return kept.String()
		}
		kept.WriteByte('=')
		key := lastWord(before)
		// make tells its children of a pipe with --jobserver-auth.
		if value = rest; key == "" || isProxy(key) || key == "--jobserver-auth" {
			continue
		}
		if head := rest[:min(len(rest), longest)]; namesSecretOption(key, strings.Trim(head[:optionEnd(head)], `"'`)) {
			value = rest[optionEnd(rest):]
		}
	}
}

func lastWord(text string) string { return text[len(strings.TrimRightFunc(text, isWordPart)):] }

// schemes are the last words of what an Authorization header has before its secret.
const schemes = "BEARER BASIC DIGEST NEGOTIATE OAUTH TOKEN KEY APIKEY"

// optionEnd returns the length of the value with which a text begins. It may be quoted, or
// be a header's, where a scheme such as Bearer comes first.
func optionEnd(text string) (end int) {
	for _, pair := range []string{`""`, "''", "{}"} {
		if inner, opens := strings.CutPrefix(text, pair[:1]); opens && strings.Contains(inner, pair[1:]) {
			end = strings.Index(inner, pair[1:]) + len(pair)
		}
	}
	const longestScheme = 16
	scheme, _, found := strings.Cut(text[:min(len(text), longestScheme)], " ")
	if words := wordsOf(scheme); found && len(words) > 0 && !strings.ContainsAny(scheme, `;&,"'{`) && listed(schemes, words[len(words)-1]) {
		end = len(scheme) + 1
	}
	if more := strings.IndexAny(text[end:], " \t\n;&,"); more >= 0 {
		return end + more
	}
	return len(text)
}

// isProxy reports whether a name is that of a proxy's address or login, without which
// no program has a network.
func isProxy(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, "_proxy") || strings.HasSuffix(name, ".proxypassword")
}
