package agent

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/home"
)

// probePatience is how long an agent may take to answer a question about itself.
const probePatience = time.Minute

// surveyGemini does not let a sandbox that the user has chosen lapse unnoticed:
// it holds all of Gemini CLI, and guardrun's only the commands.
func surveyGemini(l *Launch) (Terms, error) {
	// The files may have comments, which a JSON parser would refuse.
	chosen := regexp.MustCompile(`(?m)^[^/\n]*"sandbox"\s*:\s*(true|"(docker|podman|sandbox-exec|runsc|lxc|true)"|\{[^}]*"enabled"\s*:\s*true)`)
	for _, dir := range []string{cmp.Or(l.getenv("GEMINI_CLI_HOME"), home.Dir()), "."} {
		file := filepath.Join(dir, ".gemini", "settings.json")
		if text, _ := os.ReadFile(file); l.getenv("GEMINI_SANDBOX") != "false" && chosen.Match(text) {
			return Terms{}, hint.Wrap(fmt.Errorf("%s asks for gemini's own sandbox, in which guardrun is not", file),
				"to have guardrun's in its place, launch with GEMINI_SANDBOX=false")
		}
	}
	return Terms{Folders: folders(strings.Split(strings.Join(l.lists("--include-directories"), ","), ","))}, nil
}

// surveyOpencode gives OpenCode 2 a server of its own. The shared one has neither
// the environment nor the settings of this launch.
func surveyOpencode(l *Launch) error {
	if err := l.refuseRemote("--server", "--no-standalone"); err != nil {
		return err
	}
	values := []string{"--log-level", "--prompt", "-s", "--session"}
	if err := l.refuseSubcommand(values, "service", "pair", "api"); err != nil {
		return err
	}
	version, err := l.probe("--version")
	major := regexp.MustCompile(`(\d+)\.\d+\.\d+`).FindStringSubmatch(version)
	if err != nil || major == nil {
		return hint.Wrap(fmt.Errorf("opencode did not tell its version, so it may hand commands to a shared server: %s", display.Visible(version)),
			"make opencode --version work")
	}
	// Previews of version 2 are numbered 0.0.0, and print their name first.
	if l.OpenCode2 = major[1] != "1" && (major[1] != "0" || strings.HasPrefix(version, "opencode")); !l.OpenCode2 {
		return nil
	}
	if i := l.option("--standalone"); i >= 0 && l.Args[i] != "--standalone" {
		return l.refuseRemote("--standalone")
	} else if i >= 0 {
		return nil
	}
	if l.refuseSubcommand(values, "serve", "acp") != nil {
		return l.refuseRemote("--service") // these two are servers themselves
	}
	end := slices.Index(append(slices.Clone(l.Args), "--"), "--")
	l.Args = slices.Insert(slices.Clone(l.Args), end, "--standalone")
	return nil
}

// probe returns what the agent prints for these arguments.
func (l *Launch) probe(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), probePatience)
	defer cancel()
	cmd := exec.CommandContext(ctx, l.Path, args...)
	cmd.Env, cmd.WaitDelay = l.Env, time.Second
	output, err := cmd.Output()
	return strings.TrimSpace(string(output)), err
}
