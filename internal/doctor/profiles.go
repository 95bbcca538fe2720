package doctor

import (
	"fmt"

	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/policy/secret"
)

// profiles warns of start-up files that set a secret. The line's own shell unsets it
// again, but one that a command starts does not.
func (d *doctor) profiles(s *pipeline.Setup) {
	for _, found := range secret.InStartupFiles(secret.StartupFiles(), s.Protected.IsHidden) {
		if !secret.Matches(s.Settings.KeepEnv, found.Name) {
			d.report(notable, "start-up files", fmt.Sprintf("%s:%d sets %s, so a command that reads that file has it", found.File, found.Line, found.Name),
				"move that line to a file of its own, source it from there, and add that file to hide")
		}
	}
}
