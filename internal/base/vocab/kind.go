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

// A Launch is a command that the gate has read on a line, with what it decided for the
// process that will run it.
type Launch struct {
	// Words are the program's name and its arguments, as far as they are known. More is set
	// if others may follow.
	Words []string
	More  bool
	Kind  Kind
	// Wraps is set for a program that only starts other commands of the line, as timeout
	// and xargs do. Installs is set for a package manager, which starts what it fetches.
	Wraps, Installs bool
	// Allowed is set if an allow rule covers it, which lets it signal any process. Unlimited
	// also lets it reach anything, whatever its kind.
	Allowed, Unlimited bool
	// Submits is set for a known tool that may change data on a server of this machine. The gate
	// cannot tell whose server that is, so the tool reaches only what the project's code does.
	Submits bool
	// Cleared is set if a scope has let it through, which covers the helpers that it starts.
	Cleared bool
	// Hosts and Sockets are the services that the user's grants open to it, and Rule is the
	// match of a grant that would open another. It is empty if no rule can name the command.
	Hosts, Sockets []string
	Rule           string
}

// Launches are all that a line starts. In the zero value everything is new code.
type Launches struct {
	List []Launch
	// IsText is set if the line is shell text, and Shell is then the kind of what its shell
	// does itself. Unseen is the kind of a program that it starts and that is not in List.
	IsText        bool
	Shell, Unseen Kind
	// Cleared are the irreversible commands that may start because of their scopes.
	Cleared []Cleared
}
