//go:build unix

package launch

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/setting"
)

// applyChoices returns the options of s, made as strict as the agent's own sandbox
// would have been, and with its further folders. The limits are set even where
// they hold already, since a change of mode could lift them.
func applyChoices(s *pipeline.Setup, choices agent.Choices) setting.Given {
	o := s.Options
	var limits []string
	switch {
	case choices.Workspace == config.WorkspaceReadOnly:
		o, limits = o.With("workspace-mode", string(choices.Workspace)), append(limits, "the project is read-only")
	case choices.Workspace == config.WorkspaceWrite && withoutPlanMode(s).Workspace == config.WorkspaceFull:
		o, limits = o.With("workspace-mode", string(choices.Workspace)), append(limits, "there is no full access")
	}
	if choices.Offline {
		o, limits = o.With("network", string(config.NetworkOff)), append(limits, "commands have no network")
	}
	if len(limits) > 0 {
		notice.Say("as in "+choices.Origin+", "+strings.Join(limits, " and "), choices.Remedy)
	}
	for _, dir := range choices.Folders {
		if slices.ContainsFunc(s.Roots.Homes, func(home string) bool { return paths.Within(home, paths.Real(dir)) }) {
			notice.Say(dir+" holds your home folder, and is not made writable", "name the folders to work in")
			continue
		}
		given := o["write"]
		o = o.With("write", dir)
		o["write"] = append(o["write"], given...)
	}
	return o
}

// withoutPlanMode returns the settings without the limits that plan mode sets.
func withoutPlanMode(s *pipeline.Setup) config.Settings {
	if s.Settings.Mode == config.ModePlan {
		if other, err := pipeline.Load(s.Options.With("mode", string(config.ModeDefault))); err == nil {
			return other.Settings
		}
	}
	return s.Settings
}
