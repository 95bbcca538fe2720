// Package exit carries guardrun's exit status to main, in an error.
package exit

import (
	"errors"
	"strconv"
)

// Status is an error that ends guardrun with that status and no message.
type Status int

// The statuses that are guardrun's own.
const (
	// HookBlocked is the only status for which an agent drops the call.
	HookBlocked Status = 2
	Failed      Status = 125
	Refused     Status = 126
	NotFound    Status = 127
)

func (s Status) Error() string { return "exit status " + strconv.Itoa(int(s)) }

type failure struct {
	error
	status Status
}

func (f failure) Unwrap() error { return f.error }

// With returns err, to be printed, with another status than Failed.
func With(status Status, err error) error { return failure{err, status} }

// Of returns the status with which err ends guardrun.
func Of(err error) Status {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[Status](err); ok {
		return status
	}
	if failed, ok := errors.AsType[failure](err); ok {
		return failed.status
	}
	return Failed
}

// Silent reports whether err has nothing to print: it is nil, or a bare Status.
func Silent(err error) bool {
	_, bare := errors.AsType[Status](err)
	return err == nil || bare
}
