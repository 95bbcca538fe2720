// Package servers carries facts between an agent's hook and the relay of an MCP server.
// The relay tells what the server says of its tools, and the hook which calls it has judged.
package servers

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/guardrun/guardrun/internal/base/spelling"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/state"
)

// A Scope is one agent at work: its project, and its launch or else its session.
type Scope struct{ Project, Run string }

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// RuleName returns the name that rules have for a tool. As the agents do, it puts _ in
// place of the characters that a model's tools may not have.
func RuleName(server, tool string) string {
	return strings.Map(func(c rune) rune {
		if c == '-' || c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' {
			return c
		}
		return '_'
	}, "mcp__"+server+"__"+tool)
}

// plain returns a tool's name without the separators, in which agents differ.
func plain(name string) string { return strings.Join(spelling.Words(name), " ") }

type listing struct {
	Process int
	Tools   map[string]vocab.ToolFacts
}

// Publish stores the facts about a server's tools, by their RuleName. They hold until
// withdraw is called or this process ends.
func (s Scope) Publish(tools map[string]vocab.ToolFacts) (withdraw func(), err error) {
	text, _ := json.Marshal(listing{os.Getpid(), tools})
	name := fmt.Sprint(digest(s.Project, s.Run), "-", os.Getpid())
	state.Servers.Expire()
	return func() { _ = os.Remove(state.Servers.Path(name)) }, state.Servers.Write(name, text)
}

// Facts returns what a running server has published about a tool. If servers of one name
// disagree, the tool counts as neither read-only nor local.
func (s Scope) Facts(tool string) (facts vocab.ToolFacts) {
	entries, _ := os.ReadDir(state.Servers.Path())
	prefix, tool, found := digest(s.Project, s.Run), plain(tool), false
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		var l listing
		if text, err := os.ReadFile(state.Servers.Path(entry.Name())); err != nil || json.Unmarshal(text, &l) != nil || !isRunning(l.Process) {
			continue
		}
		for name, published := range l.Tools {
			if plain(name) != tool {
				continue
			} else if found && published != facts {
				return vocab.ToolFacts{Marked: true}
			}
			facts, found = published, true
		}
	}
	return facts
}

func isRunning(pid int) bool {
	process, err := os.FindProcess(pid)
	return err == nil && process.Signal(syscall.Signal(0)) == nil
}

// A Pass says that a hook has let a call go ahead, or has handed it to the agent's dialog.
type Pass struct {
	Tool     string // as a rule names it
	Decision string
	MustKeep bool
}

// passName leaves out the server, which hook and relay may know by different names.
func (s Scope) passName(tool, arguments string) string {
	name := plain(tool)
	return digest(s.Project, name[strings.LastIndexByte(name, ' ')+1:], arguments)
}

// Leave stores the pass for one call with these arguments.
func (s Scope) Leave(p Pass, arguments string) error {
	text, _ := json.Marshal(p)
	return state.Passes.Put(s.passName(p.Tool, arguments), text)
}

// Take uses up the pass for a call of the tool that its server knows by this name.
func (s Scope) Take(tool, arguments string) (p Pass, ok bool) {
	text, err := state.Passes.Take(s.passName(tool, arguments))
	return p, err == nil && json.Unmarshal(text, &p) == nil && strings.HasSuffix(plain(p.Tool), " "+plain(tool))
}

// Revoke removes the pass of a call that has ended or was refused.
func (s Scope) Revoke(tool, arguments string) {
	_ = os.Remove(state.Passes.Path(s.passName(tool, arguments)))
}

// Any reports whether a guarded server may be running. Without one no pass is needed.
func Any() bool {
	entries, _ := os.ReadDir(state.Servers.Path())
	return len(entries) > 0
}
