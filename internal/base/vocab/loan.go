package vocab

// A Loan gives files and variables to one program of a line, where a Grant gives them to all
// of it. Only a supervisor can do that.
type Loan struct {
	Kind LoanKind
	// Matches holds a rule for each command of the line that gets it.
	Matches []string
	// Keys are read only by the programs that use a private key without showing it.
	Read, Keys, Write []string
	// Sockets are those of a keyring or a cache of logins. An abstract name follows an @.
	Sockets []string
	// Env names the withheld variables that it gives.
	Env []string
	// Vouched is set if the gate has seen all that runs on the line, and so the
	// variables that the program starts with.
	Vouched bool
	// IsRegistryLogin is set for a grant of the user's that gives only the logins of package
	// managers. It does not go to the scripts that those install.
	IsRegistryLogin bool
}

// LoanKind says how far down from its program a loan goes.
type LoanKind int

// The kinds.
const (
	LoanLogin   LoanKind = iota // to the installed programs that it starts
	LoanSigning                 // to the programs with which git signs
	LoanAlone                   // to none of them
	LoanOwn                     // to all that it starts: it is the user's own grant
)

// A Variable is one that is withheld from commands.
type Variable struct {
	Name, Value string
	// With StaysSet, commands find it set to Redacted, which is Value without the secret.
	StaysSet bool
	Redacted string
}

// A Badge says of what kind a process is, which loans it holds, and in what capacity. It
// has at most BadgeBits bits, and the zero value is that of new code with nothing.
type Badge uint64

// BadgeBits is the width of a Badge.
const BadgeBits = 37

// A Start is a program that a process is about to become.
type Start struct {
	Dir       string
	Path      string // as given to execve
	File      string // what that leads to
	Args, Env []string
}
