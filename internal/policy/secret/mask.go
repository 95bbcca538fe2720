package secret

import (
	"regexp"
	"strings"
	"sync"
)

const mask = "***"

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	// Either end of a key may have been cut from a long text.
	privateKey  = lazy(`(?s)BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END|$)`)
	keysEnd     = lazy(`(?s)bytes\]….*?END [A-Z ]*PRIVATE KEY`)
	base64Run   = lazy(`[A-Za-z0-9/][A-Za-z0-9+/=]{23,}`)
	urlPassword = lazy(`(://[^\s/:@]*:)[^\s/$][^\s/]*@`)
	// assigned is what follows a name that is given a value: as in a=b, "a": "b", a: Bearer b, or --a b.
	// A quote before a space or an operator ends the text that the name is in, and begins no value.
	assigned = lazy(`^(\\?["']?[ \t]*(?:: \w+ = |=>|:=|[=:])[ \t]*|[ \t]+)(?i:bearer |basic |token )?` +
		`(?:\\?"([^\s;)|&,"][^"\n]*?)\\?"|'([^\s;)|&,'][^'\n]*)'|([^\s"';&|<>=\\][^\s"';&|<>\\]*))`)
)

// Mask returns a command, or a part of a file, with *** for each thing that looks like a secret.
func Mask(text string) string {
	for _, key := range []*regexp.Regexp{privateKey(), keysEnd()} {
		text = key.ReplaceAllStringFunc(text, func(key string) string { return base64Run().ReplaceAllString(key, mask) })
	}
	text = urlPassword().ReplaceAllString(text, "${1}"+mask+"@")
	var masked strings.Builder
	for text != "" {
		rest := strings.TrimLeftFunc(text, isWordPart)
		word := text[:max(len(text)-len(rest), 1)]
		if text = text[len(word):]; isToken(word) {
			word = mask
		}
		masked.WriteString(word)
		if start, end := secretAfter(word, text); end > 0 {
			masked.WriteString(text[:start] + mask)
			text = text[end:]
		}
	}
	return masked.String()
}

// secretAfter returns where in text the secret lies that name is given, or two zeros.
func secretAfter(name, text string) (start, end int) {
	const longest, anyValue = 4096, "a value that is no setting"
	isUser := name == "-u" || name == "--user"
	if !isUser && !namesSecret(name, anyValue) {
		return 0, 0
	}
	found := assigned().FindStringSubmatchIndex(text[:min(len(text), longest)])
	if found == nil {
		return 0, 0
	}
	start, end = max(found[4], found[6], found[8]), max(found[5], found[7], found[9])
	value, isQuoted := text[start:end], found[8] < 0
	// A word that only follows the name is its value as an option's, in SQL, or if it looks random.
	isRandom := len(value) >= 16 && strings.ContainsAny(value, "0123456789")
	if strings.TrimSpace(text[:found[3]]) == "" && name[0] != '-' && !isRandom && (!isQuoted || !strings.EqualFold(name, "password")) {
		return 0, 0
	}
	if user, password, _ := strings.Cut(strings.TrimLeft(text[:end], ` ="'`), ":"); isUser {
		name, value, start = "password", password, end-len(password)
		if user != "" && (isNumber(user) || !isWordPart(rune(user[0]))) {
			return 0, 0
		}
	}
	// A variable or a call only says where the secret comes from.
	runs := strings.Contains(value, "$(") || strings.Contains(value, "`") || !isQuoted && strings.ContainsAny(value, "([")
	if !namesSecret(name, value) || value[0] == '$' || runs {
		return 0, 0
	}
	return start, end
}
