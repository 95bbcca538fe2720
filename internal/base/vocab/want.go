package vocab

// A Want is the access that a blocked act lacked. It is a fact, and no advice:
// whether that access may be given is decided elsewhere.
type Want struct {
	Kind   WantKind
	Target string
	// For is the Bash(...) rule of the command that lacked a credential, a private file or a service, if that is known.
	For string
}

// WantKind says what a Want's target is.
type WantKind string

// The kinds. Paths are resolved.
const (
	WantContent         WantKind = "content"          // to write the file at this path, or to change its metadata
	WantFolder          WantKind = "folder"           // to make a folder at this path
	WantEntry           WantKind = "entry"            // to add, replace or remove this path in its folder
	WantWorktree        WantKind = "worktree"         // to make a worktree of the project there
	WantHost            WantKind = "host"             // to reach this host:port
	WantGitHook         WantKind = "git hook"         // to install the hook of this name
	WantGitConfig       WantKind = "git config"       // to set this key=value in the repository
	WantCredential      WantKind = "credential"       // to read this hidden path
	WantRead            WantKind = "read"             // to read this file in the private home
	WantHeldHost        WantKind = "held host"        // to reach this host:port though held
	WantService         WantKind = "service"          // to reach this host:port, or the socket at this path
	WantApproval        WantKind = "approval"         // a person's yes to the command; there is no target
	WantLoss            WantKind = "loss"             // the same, for a change that undo cannot keep
	WantLogin           WantKind = "login"            // to have the registry login in this file or variable
	WantOriginal        WantKind = "original"         // to read a file of settings in place of its copy; there is no target
	WantRegistrySetting WantKind = "registry setting" // to have one's logins in spite of this setting
)

// HeldOffline is the reason for which a held command reaches no other host.
const HeldOffline = "a held command has no network"

// Asks reports whether reversible mode stopped the act, and a yes would allow it.
func (w Want) Asks() bool {
	return w.Kind == WantHeldHost || w.Kind == WantService || w.Kind == WantApproval || w.Kind == WantLoss
}

// Quiet reports whether tools tend to carry on without it and exit with 0, though
// something that the user counts on is then missing.
func (w Want) Quiet() bool {
	return w.Asks() || w.Kind == WantGitHook || w.Kind == WantGitConfig || w.Kind == WantCredential
}
