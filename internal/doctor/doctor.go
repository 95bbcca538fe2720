// Package doctor says whether commands would be confined here, and how.
package doctor

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/doctor/selftest"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/setting"
	"github.com/guardrun/guardrun/internal/state"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// Run prints its findings, and reports whether commands would run confined.
func Run(o setting.Given, version string) bool {
	var d doctor
	d.report(good, "platform", fmt.Sprintf("%s/%s, guardrun %s", runtime.GOOS, runtime.GOARCH, version), "")
	d.examine(o)
	return !d.failed
}

// A grade says how bad a finding is.
type grade string

const (
	good    grade = "ok"
	notable grade = "note"
	bad     grade = "FAIL"
)

type doctor struct {
	failed bool
}

func (d *doctor) report(g grade, topic, finding, remedy string) {
	d.failed = d.failed || g == bad
	fmt.Printf("%-4s  %-16s  %s\n", g, topic, display.Visible(finding))
	if remedy != "" {
		fmt.Printf("%24shint: %s\n", "", display.Visible(remedy))
	}
}

func (d *doctor) fail(topic string, err error) {
	d.report(bad, topic, err.Error(), hint.Of(err))
}

func (d *doctor) examine(o setting.Given) {
	abilities := sandbox.Abilities()
	for _, ability := range abilities {
		d.report(map[bool]grade{true: good, false: notable}[ability.Present], ability.Name, ability.Detail, ability.Remedy)
	}
	s, err := pipeline.Load(o)
	if err != nil {
		d.fail("settings", err)
		return
	}
	d.report(good, "settings", fmt.Sprintf("mode %s, %s, %d rules", s.Settings.Mode, s.Settings.Workspace, len(s.Settings.Rules)), "")
	d.project(s)
	d.roots(s)
	d.home(s)
	if agent.IsGuardrun(os.Getenv("SHELL")) && !sandbox.Confined() {
		d.report(notable, "SHELL", "it names guardrun, which most agents ignore", "use guardrun launch -- AGENT")
	}

	plan, err := s.Choose()
	switch {
	case err != nil:
		d.fail("level", err)
		return
	case plan.Level == "none":
		d.report(bad, "level", "none: only the gate applies", "use WSL 2 for a sandbox")
		return
	case plan.Notice != "":
		d.report(notable, "level", plan.Notice, `level = "supervised" refuses to run instead`)
	default:
		d.report(good, "level", plan.Level, "")
	}
	d.protections(s, plan, abilities)
	d.profiles(s)
	d.undo(s, plan)
	d.reversible(s)
	d.selfTest(s, plan)
}

func (d *doctor) project(s *pipeline.Setup) {
	if s.Project.Dir == "" {
		d.report(notable, "project", "none: home and system folders are no project", "change into one, or name it with --project DIR")
		return
	}
	d.report(good, "project", s.Project.Dir, "")
	switch review, err := setting.Pending(s.Project.Dir, s.Project.Repository); {
	case err != nil:
		d.report(notable, "trust", err.Error(), hint.Of(err))
	case review.Damaged:
		d.report(notable, "trust", "its record cannot be read", "run guardrun trust")
	case !review.Trusted:
		d.report(notable, "trust", "not trusted: every command needs approval, except in bypass mode", "run guardrun trust")
	case len(review.Changes) > 0:
		d.report(notable, "trust", "the project's settings differ from what is trusted: "+review.Changes[0].String(), "run guardrun trust to see all of it and accept it")
	default:
		d.report(good, "trust", "trusted", "")
	}
}

func (d *doctor) roots(s *pipeline.Setup) {
	if s.Settings.Workspace == config.WorkspaceFull {
		d.report(notable, "writable", "everything but the protected paths", `set workspace_mode = "workspace-write"`)
		return
	}
	var writable []string
	for _, root := range s.Roots.Writable() {
		if _, err := os.Stat(root.Path); err == nil && root.Zone != roots.Device && (root.Zone != roots.Git || !paths.Within(root.Path, s.Project.Dir)) {
			writable = append(writable, root.Path)
		}
	}
	d.report(good, "writable", strings.Join(writable, ", "), "")
	if self, err := os.Executable(); err == nil && s.Roots.Allows(paths.Real(self)) {
		d.report(notable, "guardrun", "a command could replace "+self, "install it outside the writable folders")
	}
}

// protections says what the system enforces, and what only a check of arguments
// does.
func (d *doctor) protections(s *pipeline.Setup, plan policy.Plan, abilities []policy.Ability) {
	const supervise = "the supervised level makes it a boundary"
	landlock, seatbelt := plan.Level == string(config.LevelLandlock), plan.Level == "seatbelt"
	switch {
	case len(s.Project.GitDirs) == 0:
	case landlock:
		d.report(notable, ".git", "a guard: the gate protects it, and a script can destroy it", supervise)
	case seatbelt:
		d.report(good, ".git", "a boundary for the folder, its objects and its hooks; a guard for its other files", "")
	default:
		d.report(good, ".git", "a boundary; git itself can still rewrite history", "")
	}

	if i := slices.IndexFunc(s.Protected.Hidden, s.Roots.Allows); i >= 0 && !seatbelt {
		remedy := "move them out of the writable folders"
		if strings.Contains(s.Protected.Hidden[i], "/huggingface/") {
			remedy = "watching for it slows commands: move token and stored_tokens to ~/.config/huggingface, and export HF_TOKEN_PATH=~/.config/huggingface/token"
		}
		d.report(notable, "hidden paths", "a guard for those in a writable folder, such as "+s.Protected.Hidden[i]+"; a boundary for the rest", remedy)
	} else {
		d.report(good, "hidden paths", fmt.Sprintf("a boundary (%d found)", len(s.Protected.Hidden)), "")
	}

	switch {
	case seatbelt || slices.ContainsFunc(abilities, func(a policy.Ability) bool { return a.Name == "closed sockets" && a.Present }):
		d.report(good, "daemon sockets", fmt.Sprintf("a boundary (%d found)", len(s.Protected.Sockets)), "")
	case landlock:
		d.report(notable, "daemon sockets", "open: a command can use Docker, tmux and the like", "the supervised level guards them")
	default:
		d.report(notable, "daemon sockets", "a guard: the supervisor checks each connection", "a newer kernel makes it a boundary")
	}

	if s.Settings.Network == config.NetworkOpen {
		d.report(notable, "network", "open: a command can send what it reads anywhere", `network = "local" or "off" makes it a boundary`)
	} else {
		d.report(good, "network", "a boundary: "+strings.Join(append([]string{string(s.Settings.Network)}, s.Settings.AllowHosts...), ", "), "")
	}
}

func (d *doctor) selfTest(s *pipeline.Setup, plan policy.Plan) {
	if sandbox.Confined() {
		d.report(notable, "self-test", "not run, as this is inside guardrun's sandbox", "run guardrun doctor in a terminal of your own")
		return
	}
	dir := paths.Real(state.Dir())
	temporary := slices.ContainsFunc(s.Roots.Places, func(root roots.Root) bool {
		return root.Zone == roots.Temporary && paths.Within(dir, root.Path)
	})
	if temporary {
		d.report(notable, "state", dir+" lies in a temporary folder, so scripts can read it, and the self-test has no place outside the writable roots",
			"set XDG_STATE_HOME to a folder in your home")
	}
	results, err := selftest.Run(plan.Level, temporary, s.Settings.Mode == config.ModeReversible && s.HoldObstacle() == nil)
	if err != nil {
		d.fail("self-test", err)
	}
	for _, result := range results {
		switch {
		case result.Untried:
			d.report(notable, "self-test", "not tried: "+result.Claim, "")
		case result.Err != nil:
			d.report(bad, "self-test", fmt.Sprintf("not so: %s: %v", result.Claim, result.Err), "do not rely on guardrun on this machine")
		default:
			d.report(good, "self-test", result.Claim, "")
		}
	}
}
