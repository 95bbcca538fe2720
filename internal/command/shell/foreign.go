package shell

import "fmt"

// Getenv returns a variable, for a reader of another shell's language.
func (c Scope) Getenv(name string) (value Word, set bool) {
	switch values := c.r.lookup(c.s, name); len(values) {
	case 0:
		return Word{}, false
	case 1:
		return values[0], true
	default:
		return unknown(name)[0], true
	}
}

// Exceeds ends the reading, because such a reader has met a limit of its own.
func (c Scope) Exceeds(cause error) {
	if c.r.err == nil {
		c.r.err = fmt.Errorf("%w: %w", ErrLimit, cause)
	}
}
