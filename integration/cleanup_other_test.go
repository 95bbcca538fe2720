//go:build !linux

package integration

import "testing"

// Without /proc nothing shows whose a process is, so jobs are left to bound themselves.
func endProcesses(testing.TB, string) {}
