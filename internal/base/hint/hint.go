// Package hint attaches to an error the next thing to do about it.
package hint

import "errors"

type hinted struct {
	error
	text string
}

func (h hinted) Unwrap() error { return h.error }

// Wrap returns err with a hint. The hint is no part of the error's text.
func Wrap(err error, text string) error {
	return hinted{err, text}
}

// Of returns the outermost hint in err, or "".
func Of(err error) string {
	found, _ := errors.AsType[hinted](err)
	return found.text
}
