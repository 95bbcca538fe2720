package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/quote"
)

// A codexHook is a hook as Codex's app server lists it.
type codexHook struct {
	Key, EventName, HandlerType, Command, Matcher, StatusMessage, Source, CurrentHash, TrustStatus string

	TimeoutSec     int
	Enabled, Async bool
}

func (h codexHook) runs() bool { return h.Enabled && h.TrustStatus == "trusted" }

// group returns the hook as TOML.
func (h codexHook) group() string {
	var matcher, more string
	if h.Matcher != "" {
		matcher = "matcher=" + string(rawjson.Of(h.Matcher)) + ","
	}
	if h.StatusMessage != "" {
		more = ",statusMessage=" + string(rawjson.Of(h.StatusMessage))
	}
	if h.Async {
		more += ",async=true"
	}
	return fmt.Sprintf(`{%shooks=[{type="command",command=%s,timeout=%d%s}]}`, matcher, rawjson.Of(h.Command), h.TimeoutSec, more)
}

// codexHookFlags returns the options that add guardrun's hook, and that replace each hook
// which the user trusts with a confined copy. Codex skips a hook that is not trusted, so it
// is asked first what it calls these, and then whether it will run them.
func codexHookFlags(l *Launch, overrides []string) ([]string, error) {
	var added, replaced []codexHook
	for _, event := range [][2]string{{protocol.EventStart, "*"}, {protocol.EventBefore, "*"}, {protocol.EventRan, "^apply_patch$"}, {protocol.EventStop, "*"}} {
		added = append(added, codexHook{EventName: event[0], Matcher: event[1], Command: l.hookLine(), TimeoutSec: hookSeconds})
	}
	// Older versions lack this event, and newer ones give it three seconds at most.
	optional := codexHook{EventName: protocol.EventInterrupt, Command: l.hookLine(), TimeoutSec: 3}
	listed, err := listCodexHooks(l, codexFlagsFor(append(added, optional)))
	for _, h := range listed {
		if h.runs() && h.HandlerType == "command" && (h.Source == "user" || h.Source == "project") && h.EventName != "" && OwnHook(h.Command) == nil {
			replaced = append(replaced, h)
			h.EventName, h.Command = strings.ToUpper(h.EventName[:1])+h.EventName[1:], quote.Word(l.Folder.Helper())+" "+quote.Word(h.Command)
			added = append(added, h)
		}
	}
	flags := codexFlagsFor(append(added, optional))
	if len(replaced) > 0 {
		listed, err = listCodexHooks(l, flags)
	}
	if err != nil {
		return nil, err
	}
	isAdded := func(h codexHook) bool {
		return slices.ContainsFunc(added, func(own codexHook) bool { return own.Command == h.Command })
	}
	var states []string
	for _, h := range listed {
		if isAdded(h) {
			states = append(states, fmt.Sprintf(`%s={enabled=true,trusted_hash=%s}`, rawjson.Of(h.Key), rawjson.Of(h.CurrentHash)))
		}
	}
	if len(states) == 0 {
		return nil, errors.New("it is missing from the list of hooks")
	}
	for _, h := range replaced {
		states = append(states, fmt.Sprintf(`%s={enabled=false}`, rawjson.Of(h.Key)))
	}
	flags = append(flags, "-c", "hooks.state={"+strings.Join(states, ",")+"}")
	if listed, err = listCodexHooks(l, slices.Concat(flags, overrides)); err != nil {
		return nil, err
	}
	var others []string
	for _, h := range listed {
		if i := slices.IndexFunc(added, func(own codexHook) bool {
			return own.Command == h.Command && strings.EqualFold(own.EventName, h.EventName)
		}); i >= 0 && h.runs() {
			added = slices.Delete(added, i, i+1)
		} else if h.Enabled && h.Command != "" && OwnHook(h.Command) == nil {
			others = append(others, h.Command)
		}
	}
	if len(added) > 0 {
		return nil, errors.New("it would skip it")
	}
	l.leavesUnguarded("hooks of plugins or an organisation, and those that you trust only during this run", others)
	return flags, nil
}

func codexFlagsFor(hooks []codexHook) []string {
	groups := map[string][]string{}
	for _, h := range hooks {
		groups[h.EventName] = append(groups[h.EventName], h.group())
	}
	flags := []string{"-c", "features.hooks=true"}
	for _, event := range slices.Sorted(maps.Keys(groups)) {
		flags = append(flags, "-c", "hooks."+event+"=["+strings.Join(groups[event], ",")+"]")
	}
	return flags
}

func listCodexHooks(l *Launch, flags []string) ([]codexHook, error) {
	result, err := askCodex(l, flags, "hooks/list", rawjson.Object{})
	if err != nil {
		return nil, err
	}
	var reply struct{ Data []struct{ Hooks []codexHook } }
	if err := json.Unmarshal(result, &reply); err != nil || len(reply.Data) == 0 {
		return nil, err
	}
	return reply.Data[0].Hooks, nil
}

// HelperOf takes what comes through the helper link for the copy of a hook.
func (codex) HelperOf(_ launchdir.Folder, line string, prefixed bool) (Helper, bool) {
	return NewHook("bash", line), prefixed
}

type codexServer struct {
	Command string            `json:"command" toml:"command"`
	Args    []string          `json:"args" toml:"args"`
	Env     map[string]string `json:"env" toml:"env"`
	Passed  []codexVariable   `json:"env_vars" toml:"-"`
}

// A codexVariable is a name, or an object that has one.
type codexVariable struct{ Name string }

func (v *codexVariable) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, &v.Name) == nil {
		return nil
	}
	return json.Unmarshal(text, (*struct{ Name string })(v))
}

// withProfileServers lays the entries of a profile's file over the others.
func withProfileServers(servers, profile map[string]codexServer, decides func(key string) bool) map[string]codexServer {
	all := map[string]codexServer{}
	maps.Copy(all, servers)
	for name, over := range profile {
		entry := all[name]
		if over.Command != "" && decides("mcp_servers."+name+".command") {
			entry.Command = over.Command
		}
		if over.Args != nil && decides("mcp_servers."+name+".args") {
			entry.Args = over.Args
		}
		for variable := range over.Env {
			entry.Passed = append(entry.Passed, codexVariable{variable})
		}
		all[name] = entry
	}
	return all
}

func codexServers(entries map[string]codexServer) (list []Helper) {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entry := entries[name]
		env := slices.Sorted(maps.Keys(entry.Env))
		for _, variable := range entry.Passed {
			env = append(env, variable.Name)
		}
		if entry.Command != "" {
			list = append(list, NewServer(name, append([]string{entry.Command}, entry.Args...), env))
		}
	}
	return list
}

// codexServerFlags overrides the command of each stdio server.
func codexServerFlags(l *Launch) (flags []string) {
	var dotted []string
	for _, server := range l.servers {
		if key := "mcp_servers." + server.Name; strings.ContainsAny(server.Name, ".=") {
			dotted = append(dotted, server.Name)
		} else {
			flags = append(flags, "-c", key+".command="+string(rawjson.Of(l.Folder.Program())), "-c", key+".args="+string(rawjson.Of(guardedArgs(server))))
		}
	}
	l.leavesUnguarded("servers with . or = in their name", dotted)
	plugins, _ := filepath.Glob(filepath.Join(l.codexHome(), "plugins", "cache", "*", "*"))
	for i, path := range plugins {
		plugins[i] = filepath.Base(path)
	}
	l.leavesUnguarded("any servers of these plugins", plugins)
	return flags
}
