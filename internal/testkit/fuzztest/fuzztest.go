// Package fuzztest keeps a fuzzer from harming the machine that it runs on.
package fuzztest

import (
	"flag"
	"os"
	"testing"
)

// RequireLimits is the first call of each fuzz target. It refuses to fuzz as root,
// or with no cap on memory. Without -fuzz a target runs only its seeds, and may do so anywhere.
func RequireLimits(f *testing.F) {
	f.Helper()
	if flag.Lookup("test.fuzz").Value.String() == "" {
		return
	}
	if os.Geteuid() == 0 {
		f.Fatal("refusing to fuzz as root: use make fuzz")
	}
	if !memoryIsCapped() {
		f.Fatal("refusing to fuzz with no cap on memory: use make fuzz, on Linux")
	}
}
