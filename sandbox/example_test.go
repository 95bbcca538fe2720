package sandbox_test

import (
	"log"
	"os"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// This is the main of a program that runs make with only the project, the
// caches and the temporary folders writable.
func Example() {
	if status, handled := sandbox.Init(); handled {
		os.Exit(status)
	}
	project, err := roots.At(".")
	if err != nil {
		log.Fatal(err)
	}
	r := roots.New(project, config.WorkspaceWrite, nil)
	outcome, err := sandbox.Run(
		policy.Policy{Roots: r, Protected: protected.New(r, nil, nil), Network: config.NetworkOpen},
		policy.Command{Path: "/usr/bin/make", Args: []string{"make"}, Env: os.Environ()},
	)
	if err != nil {
		log.Fatal(err)
	}
	if outcome.Signal != 0 {
		sandbox.Die(outcome.Signal)
	}
	os.Exit(outcome.Status)
}
