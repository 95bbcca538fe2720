package protocol

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/guardrun/guardrun/internal/base/hint"
)

// domains returns "domain:HOST" for each URL of a fetch. With inPrompt, the URLs
// among the words of the prompt count too.
func domains(urls []string, prompt string, inPrompt bool) ([]string, error) {
	for word := range strings.FieldsSeq(prompt) {
		if scheme, _, _ := strings.Cut(strings.ToLower(word), ":"); inPrompt && (scheme == "http" || scheme == "https") && strings.Contains(word, "://") {
			urls = append(urls, word)
		}
	}
	if len(urls) > maxFiles/10 {
		return nil, tooLarge(fmt.Sprintf("the fetch names over %d URLs", maxFiles/10))
	}
	var list []string
	for _, address := range urls {
		if address == "" {
			continue
		}
		host, ok := hostOf(address)
		if !ok {
			return nil, hint.Wrap(fmt.Errorf("cannot tell the host of %.200q", address), "write it as https://HOST/PATH, with the host in ASCII")
		}
		list = append(list, "domain:"+host)
	}
	if len(list) == 0 {
		return []string{""}, nil
	}
	return list, nil
}

// hostOf fails for the spellings that an agent, like a browser, would turn into
// another host than the one that a rule sees.
func hostOf(address string) (host string, ok bool) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(address), "://")
	if end := strings.IndexAny(rest, `/\?#`); end >= 0 {
		rest = rest[:end]
	}
	parsed, err := url.Parse(scheme + "://" + rest)
	if err != nil {
		return "", false
	}
	host = strings.TrimRight(strings.ToLower(parsed.Hostname()), ".")
	return host, host != "" && !strings.ContainsFunc(parsed.Host, func(c rune) bool { return c > unicode.MaxASCII })
}
