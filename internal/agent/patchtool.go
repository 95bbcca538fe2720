package agent

import (
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/guardrun/guardrun/internal/base/quote"
)

// WithPatchTool returns what must go before a CodexLine for the command to find
// apply_patch. Codex would have applied such a patch itself. It has the program
// on the hook's PATH, but a login shell may drop that folder.
func WithPatchTool(command string) string {
	if !strings.Contains(command, "apply_patch") && !strings.Contains(command, "applypatch") {
		return ""
	}
	path, err := exec.LookPath("apply_patch")
	if err != nil {
		return ""
	}
	return `'/usr/bin/env' "PATH=$PATH":` + quote.Word(filepath.Dir(path)) + " "
}
