//go:build unix

package integration

import (
	"runtime"
	"testing"
)

// levels returns the values of --level that this system has.
func levels() []string {
	if runtime.GOOS == "linux" {
		return []string{"landlock", "supervised"}
	}
	return []string{"auto"}
}

// atEachLevel runs a parallel subtest per level, each in a new world in which
// GUARDRUN_LEVEL names that level.
func atEachLevel(t *testing.T, test func(*testing.T, *world), options ...worldOption) {
	t.Helper()
	for _, level := range levels() {
		t.Run(level, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, options...)
			w.Setenv("GUARDRUN_LEVEL", level)
			test(t, w)
		})
	}
}
