package vocab

// ToolFacts are what is known of an agent's tool beyond its name. The zero value knows nothing.
type ToolFacts struct {
	RunsCode bool `json:"-"` // it is none of the known tools, and takes code or a command

	// Marked is set if its MCP server has said whether it is ReadOnly, or Local: whether it
	// acts on this machine alone.
	Marked   bool `json:"marked"`
	ReadOnly bool `json:"read_only"`
	Local    bool `json:"local"`
	// Kept is set if that server is confined, and what it changes is kept.
	Kept bool `json:"kept"`
}

// A Cut tells a supervisor to end its entry of the journal, and to start this one.
type Cut struct {
	ID, Command, Session string
	Strict               bool // refuse a change that cannot be kept
	KeepsBlocked         bool // what was blocked stays for the end of the command
}

// A CutReport answers a Cut, and tells of the time since the last one.
type CutReport struct {
	Kept    bool // the supervisor has a journal
	Blocked []Blocked
	Notice  string // of changes that were not kept
}
