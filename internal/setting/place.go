package setting

import (
	"path/filepath"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/internal/state/trust"
)

// Scope says where a value comes from.
type Scope string

// The scopes, the one that takes precedence last.
const (
	User     Scope = "user"
	Allowed  Scope = "allowed" // what guardrun allow has added for a repository
	Project  Scope = "project"
	Local    Scope = "local"
	Variable Scope = "variable"
	Session  Scope = "session"
	Option   Scope = "option"
)

// formatVersion is what the optional version key must say.
const formatVersion = "1"

// Place says whose settings are meant. Any field may be empty.
type Place struct {
	Project, Repository string
	Session             string
}

// UserFile returns the path of the user's settings, or "" without a home.
func UserFile() string {
	if dir := home.ConfigDir(); dir != "" {
		return filepath.Join(dir, "config.toml")
	}
	return ""
}

// modeFile holds what guardrun mode has set for the session.
func (p Place) modeFile() string {
	if p.Session == "" {
		return ""
	}
	return state.SessionSettings.Path(modeName(p.Session))
}

func modeName(session string) string { return trust.Key(session) + ".toml" }

// File returns the path that holds a scope's rules, or "" if there is none.
// Those of a session belong to one project.
func (p Place) File(scope Scope) string {
	switch {
	case scope == User:
		return UserFile()
	case scope == Allowed:
		return trust.AllowedFile(p.Repository)
	case scope == Session && p.Session != "":
		return state.SessionSettings.Path(trust.Key(p.Session) + "-" + trust.Key(p.Project) + ".toml")
	case (scope == Project || scope == Local) && p.Project != "":
		return scope.file().Path(p.Project)
	}
	return ""
}

func (s Scope) file() trust.File {
	if s == Local {
		return trust.Local
	}
	return trust.Shared
}

func scopeOf(file trust.File) Scope {
	return [...]Scope{Project, Local}[file]
}
