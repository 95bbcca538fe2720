//go:build unix

package darwin

import (
	"github.com/guardrun/guardrun/internal/policy/rule"
)

// keychainHelper is the program by which git keeps HTTPS logins in the keychain.
const keychainHelper = "git-credential-osxkeychain"

// allowKeychain lets the helper store and erase a login. The Security framework does that
// in the caller's own process, by replacing the keychain's file with a new one beside it.
func (p *profile) allowKeychain(homes []string, helpers []filter) {
	var byHelper []filter
	for _, home := range homes {
		for _, helper := range helpers {
			files := p.param("regex", "^"+rule.QuoteRegexp(home)+"/Library/Keychains/[^/]+$")
			byHelper = append(byHelper, group("require-all", []filter{files, helper}))
		}
	}
	p.rule("allow file-write*", byHelper...)
}
