package vocab

// ActKind is a kind of act that cannot be undone, and that goes to one destination.
type ActKind string

// The kinds. Stored approvals have these values.
const (
	ActPush     ActKind = "push"
	ActForge    ActKind = "forge"
	ActSSH      ActKind = "ssh"
	ActDatabase ActKind = "database"
	ActTool     ActKind = "tool"
	// ActInspect reads from a container engine. Reversible mode needs no approval for it.
	ActInspect ActKind = "inspect"
)

// An ActScope is what a person can approve for a session. It covers a command only if the
// command's own scope is equal, so it is never wider than its text.
type ActScope struct {
	Kind ActKind `json:"kind"`
	// Act and Destination read as one phrase. The destination is the resolved one.
	Act         string `json:"act"`
	Destination string `json:"destination"`
	// Settings is a digest of the files that may redirect the act and that guardrun does not parse.
	Settings string `json:"settings,omitempty"`
}

func (s ActScope) String() string { return s.Act + " " + s.Destination }

// A Cleared is a command that needs no question because of its scope. It has what the words
// of the command do not say, so that a supervisor can work out the scope again at execve.
type Cleared struct {
	Scope ActScope
	Env   []string // the variables that the destination depends on
	Input string   // the text on its standard input
}
