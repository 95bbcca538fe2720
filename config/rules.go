package config

import "github.com/guardrun/guardrun/internal/setting"

// Scope names a place where rules are kept.
type Scope string

// The scopes.
const (
	ScopeUser    Scope = "user"    // config.toml in the user's config folder
	ScopeProject Scope = "project" // .guardrun/config.toml
	ScopeLocal   Scope = "local"   // .guardrun/config.local.toml, kept out of git
	ScopeSession Scope = "session" // one session in one project
)

// AddRules adds rules to a scope, atomically and keeping the file's comments.
// In a trusted project they are pinned, and nothing else that has changed in
// the file is. It does not trust a project.
func AddRules(sources Sources, scope Scope, behavior Behavior, rules ...string) error {
	return sources.place().AddRules(setting.Scope(scope), setting.Rules{string(behavior): rules})
}
