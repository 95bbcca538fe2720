//go:build unix

package launch

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/setting"
)

func offerTrust(s *pipeline.Setup) error {
	review, err := setting.Pending(s.Project.Dir, s.Project.Repository)
	if err != nil {
		return err
	}
	notice.Say(s.Project.Repository+" is not trusted, so every command would need approval", "")
	if len(review.Changes) > 0 {
		notice.Say("trusting it puts its settings in force:", "")
	}
	for _, change := range review.Changes {
		fmt.Fprintln(os.Stderr, "  "+change.String())
	}
	if confirm("trust it?") {
		return review.Accept()
	}
	return nil
}

func confirm(question string) bool {
	fmt.Fprint(os.Stderr, "guardrun: "+question+" [y/N] ")
	// A terminal gives one line to a read, so the agent loses no input.
	line := make([]byte, 4096)
	n, _ := os.Stdin.Read(line)
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(string(line[:n]))))
}
