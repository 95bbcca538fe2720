//go:build unix

package selftest

import "testing"

func TestChecksNoticeAPlainShell(t *testing.T) {
	for _, c := range checks {
		if err := c.make(t.TempDir(), []string{"/bin/sh"}); (err == nil) != (c.stoppedBy == nothing) {
			t.Errorf("%s: got %v", c.claim, err)
		}
	}
}

func TestChecksNoticeThatNothingRuns(t *testing.T) {
	for _, c := range checks {
		if c.make(t.TempDir(), []string{"false"}) == nil {
			t.Errorf("%s: passed", c.claim)
		}
	}
}
