package vocab

import "syscall"

// Command is a program to run, in the current folder and with the descriptors
// of the current process.
type Command struct {
	Path string
	Args []string // with Args[0]
	Env  []string
}

// Outcome is how a command ended. On every system, death by a signal sets Signal,
// and Status to 128 plus its number, as a shell reports it. On Windows nothing
// dies by a signal.
type Outcome struct {
	Status  int
	Signal  syscall.Signal // what killed it, or 0
	Blocked []Blocked
	// Ended has a Reason if guardrun ended the command, for a limit or to spare the machine.
	Ended Blocked
}
