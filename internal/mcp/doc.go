// Package mcp runs an MCP server in the sandbox, and stands between it and the agent.
//
//	agent ──stdio──▶ relay ──stdio──▶ server
//	                   └──cuts──▶ its supervisor
//
// The relay stays outside the sandbox. It learns the tools' marks from tools/list, judges the
// calls that no hook has judged, and has the supervisor start an entry for each.
package mcp

// ServerProcess is the name under which the relay starts guardrun again, to confine the server.
const ServerProcess = "guardrun-server"
