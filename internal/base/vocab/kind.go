package vocab

// A Kind says whose code a process runs, and so what it may read and reach. The
// supervisor decides it at execve. A process is never of a higher kind than its parent.
type Kind int

// The kinds, from the one that gets the least.
const (
	KindNew     Kind = iota // inline code, an unknown program, or a script that was just written
	KindProject             // tests, builds, committed scripts, install scripts and git hooks
	KindTool                // the line's shell, a known tool that it starts, and that tool's installed helpers
)
