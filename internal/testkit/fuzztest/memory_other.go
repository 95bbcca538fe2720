//go:build !linux

package fuzztest

// make fuzz knows how to cap memory only on Linux.
func memoryIsCapped() bool { return false }
