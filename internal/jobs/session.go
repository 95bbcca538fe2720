package jobs

import (
	"hash/fnv"
	"os"
	"path/filepath"
	"strings"

	"github.com/guardrun/guardrun/internal/state"
)

// A SessionKey stands for a session in a mark, which has no room for its name.
type SessionKey uint64

const sessionBits = 26

// KeyOf returns the key of a session. It is never zero.
func KeyOf(session string) SessionKey {
	sum := fnv.New64a()
	_, _ = sum.Write([]byte(session))
	return SessionKey(1 + sum.Sum64()%(1<<sessionBits-1))
}

// ServersOf returns the session under which the MCP servers of a session are marked, so that
// an agent which ends its jobs keeps its servers.
func ServersOf(session string) string { return session + "/servers" }

// NameSessions gives each job the name of its session, if that is the current one or has an audit trail.
func NameSessions(list []Job, current string) {
	names := map[SessionKey]string{}
	trails, _ := os.ReadDir(state.Trails.Path())
	for _, trail := range trails {
		name := strings.TrimSuffix(trail.Name(), filepath.Ext(trail.Name()))
		names[KeyOf(name)], names[KeyOf(ServersOf(name))] = name, ServersOf(name)
	}
	names[KeyOf(current)] = current
	for i := range list {
		list[i].Session = names[list[i].Key]
	}
}
