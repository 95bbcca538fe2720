package hook

import (
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/state/servers"
)

// withFacts adds what is known of an MCP tool, or of one that runs code.
func (h hook) withFacts(call protocol.Call, c pipeline.Call) pipeline.Call {
	if call.Kind == protocol.KindMCP {
		c.Facts = h.ServerScope(h.folder).Facts(call.Uses[0].Tool)
	}
	if c.Facts.RunsCode = call.Kind == protocol.KindCode; c.Facts.RunsCode || call.Kind == protocol.KindMCP {
		c.Arguments = call.CompactInput()
	}
	return c
}

// leavePass tells the server's relay of a decision, so that nobody is asked twice.
func (h hook) leavePass(call protocol.Call, id string, v gate.Verdict) {
	if call.Kind == protocol.KindMCP && servers.Any() {
		// Without it the relay judges the call itself.
		_ = h.ServerScope(h.folder).Leave(servers.Pass{Tool: call.Uses[0].Tool, Decision: id, MustKeep: v.MustKeep}, call.Arguments())
	}
}

// revokePasses removes those of the calls that have ended without reaching a relay.
func (h hook) revokePasses() {
	for _, call := range h.event.Calls {
		if call.Kind == protocol.KindMCP {
			h.ServerScope(h.folder).Revoke(call.Uses[0].Tool, call.Arguments())
		}
	}
}
