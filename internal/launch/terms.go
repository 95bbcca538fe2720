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

// uphold returns the options of s, made as strict as the agent's own sandbox
// would have been, and with its further folders. The limits are set even where
// they hold already, since a change of mode could lift them.
func uphold(s *pipeline.Setup, terms agent.Terms) setting.Given {
	o := s.Options
	var limits []string
	switch {
	case terms.Workspace == config.WorkspaceReadOnly:
		o, limits = o.With("workspace-mode", string(terms.Workspace)), append(limits, "the project is read-only")
	case terms.Workspace == config.WorkspaceWrite && beyondMode(s).Workspace == config.WorkspaceFull:
		o, limits = o.With("workspace-mode", string(terms.Workspace)), append(limits, "there is no full access")
	}
	if terms.Offline {
		o, limits = o.With("network", string(config.NetworkOff)), append(limits, "commands have no network")
	}
	if len(limits) > 0 {
		notice.Say("as in "+terms.Origin+", "+strings.Join(limits, " and "), terms.Lift)
	}
	for _, dir := range terms.Folders {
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

// beyondMode returns the settings without the limits that plan mode sets.
func beyondMode(s *pipeline.Setup) config.Settings {
	if s.Settings.Mode == config.ModePlan {
		if other, err := pipeline.Load(s.Options.With("mode", string(config.ModeDefault))); err == nil {
			return other.Settings
		}
	}
	return s.Settings
}
