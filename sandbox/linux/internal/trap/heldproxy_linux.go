package trap

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/vocab"
)

// heldPrefix marks a spare entry for new code, such as GUARDRUN_HELD_https_proxy=URL. The
// supervisor cannot add strings to a caller's memory, so at execve it points past this prefix.
const heldPrefix = "GUARDRUN_HELD_"

// Announce returns env with what it takes to turn it into held, the environment of new code.
func (h *Held) Announce(env, held []string) []string {
	all := slices.Clone(env)
	for _, entry := range slices.Concat(env, held) {
		if inEnv, inHeld := slices.Contains(env, entry), slices.Contains(held, entry); inEnv != inHeld {
			if h.replaced = append(h.replaced, variableName(entry)); inHeld {
				all = append(all, heldPrefix+entry)
			}
		}
	}
	return all
}

func variableName(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return name
}

// start returns where an entry begins for new code, or false if that does not get it.
func (h *Held) start(entry string) (offset int, kept bool) {
	if strings.HasPrefix(entry, heldPrefix) {
		return len(heldPrefix), true
	}
	return 0, !slices.Contains(h.replaced, variableName(entry))
}

// FirstVariables returns the environment of the command itself.
func (s *Server) FirstVariables(env []string) []string {
	if s.Held.Proxy == 0 || !s.reachOf(s.FirstBadge).isHeld() {
		return env
	}
	var held []string
	for _, entry := range env {
		if offset, kept := s.Held.start(entry); kept {
			held = append(held, entry[offset:])
		}
	}
	return held
}

func (s *Server) becomesHeld(from, to vocab.Badge) bool {
	return s.Held.Proxy != 0 && s.reachOf(to).isHeld() && !s.reachOf(from).isHeld()
}

// announceHeldProxy rewrites the environment of an execve for new code. A program that
// misses the proxy only reaches less.
func (c *call) announceHeldProxy(address uint64) {
	env, err := c.texts(address)
	pointers := make([]uint64, len(env))
	if err != nil || len(env) == 0 || c.words(address, pointers) != nil {
		return
	}
	var held []uint64
	for i, entry := range env {
		if offset, kept := c.Held.start(entry); kept {
			held = append(held, pointers[i]+uint64(offset))
		}
	}
	_ = c.rewriteEnv(address, held, len(env))
}
