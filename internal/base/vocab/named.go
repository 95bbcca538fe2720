package vocab

// Named is what a line names, and so may read in a private home. The paths are absolute,
// with their links not yet resolved.
type Named struct {
	// Code holds the paths among the words of commands that run code, and Tools those
	// that the shell and other known tools read.
	Code, Tools []string
	Programs    []string // by their names
	// RunsNoScripts is set if nothing on the line runs code of the project or its dependencies.
	RunsNoScripts bool
}
