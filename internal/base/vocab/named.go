package vocab

// Named is what a line names, and so may read in a private home. The paths are absolute,
// with their links not yet resolved.
type Named struct {
	// Code holds the paths among the words of commands that run code, and Tools those
	// that the shell and other known tools read.
	Code, Tools []string
	Sourced     []string // the files that the shell runs itself
	Programs    []string // by their names
	// Installs is set if npm or its kin fetch packages, and RunsNoScripts if the line runs no
	// code but theirs, and that without the scripts of dependencies.
	Installs, RunsNoScripts bool
	// Redirects are the settings for which a package manager of the line has lost its logins.
	Redirects []Blocked
	// ReadsOnlyProject is set if the line is sure to read no other file of the user's.
	ReadsOnlyProject bool
}
