package vocab

// A Loan gives files and variables to one program of a line, where a Grant gives them to all
// of it. Only a supervisor can do that.
type Loan struct {
	Kind LoanKind
	// Matches holds a rule for each command of the line that gets it.
	Matches []string
	// Keys are read only by the programs that use a private key without showing it.
	Read, Keys, Write []string
	// Env names the withheld variables that it gives.
	Env []string
	// Vouched is set if the gate has seen all that runs on the line, and so the
	// variables that the program starts with.
	Vouched bool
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

// A Badge says which loans a process holds, and in what capacity. It has at most
// BadgeBits bits, and the zero value holds nothing.
type Badge uint32

// BadgeBits is the width of a Badge.
const BadgeBits = 28

// A Start is a program that a process is about to become.
type Start struct {
	Dir       string
	Path      string // as given to execve
	File      string // what that leads to
	Args, Env []string
}
