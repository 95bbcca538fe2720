//go:build unix

// Package darwin confines a command on macOS with Seatbelt, by way of
// sandbox-exec. Programs use it through package sandbox; its own names may change.
package darwin

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox/policy"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// Prepare works out how p will be enforced, or why it cannot be. It changes nothing.
func Prepare(p policy.Policy) (policy.Plan, policy.Runner, error) {
	plan, err := choose(p)
	return plan, func(audit policy.Audit, command policy.Command) (policy.Outcome, error) {
		p.Audit = audit
		return run(p, command)
	}, err
}

// choose returns an error unless this Mac can enforce the policy. It tries the
// profile on a program that does nothing, because a failure of sandbox-exec
// cannot be told from one of the command later.
func choose(p policy.Policy) (policy.Plan, error) {
	if err := checkLevel(p.Level); err != nil {
		return policy.Plan{}, err
	}
	if Confined() {
		return policy.Plan{Level: "seatbelt"}, checkNested(p)
	}
	trial, err := confine(p, policy.Command{Path: "/usr/bin/true", Args: []string{"true"}})
	if err != nil {
		return policy.Plan{}, err
	}
	if output, err := exec.Command(trial.Path, trial.Args[1:]...).CombinedOutput(); err != nil {
		return policy.Plan{}, hint.Wrap(
			errors.New("cannot start the Seatbelt sandbox: "+cmp.Or(string(bytes.TrimSpace(output)), err.Error())),
			"Seatbelt does not nest: if the caller has a sandbox of its own, turn that one off")
	}
	return policy.Plan{Level: "seatbelt"}, nil
}

func checkLevel(level config.Level) error {
	if level == config.LevelLandlock || level == config.LevelSupervised {
		return hint.Wrap(fmt.Errorf("level %q exists only on Linux", level), "pass --level auto")
	}
	return nil
}

// Abilities reports whether Seatbelt works here.
func Abilities() []policy.Ability {
	if _, err := choose(policy.Policy{}); err != nil {
		return []policy.Ability{{Name: "seatbelt", Detail: err.Error()}}
	}
	return []policy.Ability{{
		Name: "seatbelt", Present: true,
		Detail: "a boundary for writes, hidden paths, closed sockets and outgoing connections; Bash(...) denials are the gate's alone",
	}}
}

// confine returns the command that runs command under the policy.
func confine(p policy.Policy, command policy.Command) (policy.Command, error) {
	prof, err := newProfile(p, realGits(p.Roots))
	if err != nil {
		return policy.Command{}, err
	}
	command.Path, command.Args = sandboxExec, slices.Concat([]string{sandboxExec}, prof.arguments(), []string{"--"}, keepingName(command))
	return command, nil
}

// keepingName returns a list that runs command when its first word is taken for
// both the file and the name. A name such as -bash or sh changes how a shell
// behaves, so bash sets it; with -p it reads no start-up file.
func keepingName(command policy.Command) []string {
	if filepath.Base(command.Args[0]) == filepath.Base(command.Path) {
		return slices.Concat([]string{command.Path}, command.Args[1:])
	}
	return slices.Concat([]string{"/bin/bash", "-p", "-c", `exec -a "$0" "$@"`, command.Args[0], command.Path}, command.Args[1:])
}

// realGits returns the git programs, and jj, that lie outside all roots: those on PATH,
// and Apple's, which /usr/bin/git only starts.
func realGits(r roots.Roots) []string {
	dirs := append(filepath.SplitList(os.Getenv("PATH")),
		"/Library/Developer/CommandLineTools/usr/bin",
		"/Applications/Xcode.app/Contents/Developer/usr/bin",
		"/var/db/xcode_select_link/usr/bin",
		os.Getenv("DEVELOPER_DIR")+"/usr/bin",
	)
	var resolver paths.Resolver
	var gits []string
	for _, dir := range slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) }) {
		// Homebrew links git into a shared folder, and keeps its helpers beside the real file.
		own := filepath.Dir(resolver.Resolve(dir + "/git").Path)
		for _, path := range []string{
			dir + "/git", dir + "/../libexec/git-core/git", dir + "/jj", dir + "/git-lfs",
			dir + "/" + keychainHelper, own + "/../libexec/git-core/" + keychainHelper,
		} {
			if found := resolver.Resolve(path); found.Exists && r.Zone(found.Path) == roots.Outside {
				gits = append(gits, found.Path)
			}
		}
	}
	return gits
}
