//go:build unix

package integration

import (
	"os"
	"strconv"
	"testing"
)

// The other tests are harmless only if a world is what it claims to be.
func TestWorld(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	if uid := w.Bare("id -u").OK().Stdout; uid == "0\n" {
		t.Error("commands run as root")
	}
	w.Bare(`ls -A ~; echo ~; touch "$OUTSIDE/new"; echo reopened > /dev/stderr`).OK().Prints(w.Home + "\n").Says("reopened")
	if isTemporary(w.Root) {
		t.Errorf("%s lies in a temporary folder", w.Root)
	}

	w = newWorld(t, underTmp, sameUser)
	w.Bare("id -u").Prints(strconv.Itoa(os.Getuid()) + "\n")
	if !isTemporary(w.Home) || !isTemporary(w.Project) || isTemporary(w.Outside) {
		t.Errorf("home %s, project %s, outside %s", w.Home, w.Project, w.Outside)
	}
}
