package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/quote"
)

// wireCodex gives Codex a hook that sends each command through guardrun, whose
// sandbox replaces Codex's own. Codex skips a hook that is not trusted, so it is
// asked first what it calls this one, and then whether it will run it. No other
// hook becomes trusted.
func wireCodex(l *Launch) error {
	overrides, rest := codexOverrides(l)
	line := l.hookLine(Codex)
	flags := []string{"-c", "features.hooks=true"}
	events := [][2]string{{eventStart, "*"}, {eventBefore, "*"}, {eventRan, "^apply_patch$"}, {eventStop, "*"}}
	for _, event := range events {
		flags = append(flags, "-c", fmt.Sprintf(`hooks.%s=[{matcher=%q,hooks=[{type="command",command=%s,timeout=%d}]}]`, event[0], event[1], encode(line), hookSeconds))
	}
	// Older versions lack this event, and newer ones give it three seconds at most.
	flags = append(flags, "-c", fmt.Sprintf(`hooks.%s=[{hooks=[{type="command",command=%s,timeout=3}]}]`, eventInterrupt, encode(line)))
	hooks, err := findCodexHooks(l, flags, line)
	if err == nil {
		var states []string
		for _, hook := range hooks {
			states = append(states, fmt.Sprintf(`%s={enabled=true,trusted_hash=%s}`, encode(hook.Key), encode(hook.CurrentHash)))
		}
		flags = append(flags, "-c", "hooks.state={"+strings.Join(states, ",")+"}")
		hooks, err = findCodexHooks(l, slices.Concat(flags, overrides), line)
	}
	hooks = slices.DeleteFunc(hooks, func(h codexHook) bool { return strings.EqualFold(h.EventName, eventInterrupt) })
	if err == nil && (len(hooks) < len(events) || slices.ContainsFunc(hooks, func(h codexHook) bool { return !h.Enabled || h.TrustStatus != "trusted" })) {
		err = errors.New("it would skip it")
	}
	if err != nil {
		return hint.Wrap(
			fmt.Errorf("codex did not take guardrun's hook: %w", err),
			"update codex, and leave out any option or managed setting that changes its hooks")
	}
	own := []string{"-c", `sandbox_mode="` + codexFull + `"`}
	if help, _ := l.probe("--help"); strings.Contains(help, "--no-daemon") && l.option("--no-daemon") < 0 {
		own = append(own, "--no-daemon")
	}
	l.Args = slices.Concat(flags, overrides, own, rest)
	return nil
}

// codexOverrides divides Codex's arguments into those that change its settings,
// and the rest. Of two values for a setting, the later counts.
func codexOverrides(l *Launch) (overrides, rest []string) {
	left := Launch{Args: l.Args}
	for _, names := range [][]string{{"-c", "--config"}, {"--enable"}, {"--disable"}} {
		var values []string
		values, left.Args = left.values(names...)
		for _, value := range values {
			overrides = append(overrides, names[0], value)
		}
	}
	return overrides, left.Args
}

type codexHook struct {
	Key, EventName, Command, CurrentHash, TrustStatus string
	Enabled                                           bool
}

// findCodexHooks asks Codex's app server about the hooks that run line.
func findCodexHooks(l *Launch, flags []string, line string) ([]codexHook, error) {
	result, err := askCodex(l, flags, "hooks/list", object{})
	if err != nil {
		return nil, err
	}
	var reply struct{ Data []struct{ Hooks []codexHook } }
	if err := json.Unmarshal(result, &reply); err != nil {
		return nil, err
	}
	for _, folder := range reply.Data {
		if hooks := slices.DeleteFunc(folder.Hooks, func(h codexHook) bool { return h.Command != line }); len(hooks) > 0 {
			return hooks, nil
		}
	}
	return nil, errors.New("it is missing from the list of hooks")
}

// CodexLine returns the line that makes Codex run command through guardrun, given
// as the words that come before -c. It starts with a quoted word, so that
// PowerShell, which the model may name and which quotes differently, runs none
// of it.
func CodexLine(guardrun []string, command string) string {
	var words []string
	for _, word := range slices.Concat(guardrun, []string{"-c", command}) {
		words = append(words, quote.Word(word))
	}
	return strings.Join(words, " ")
}
