// Package pipeline takes a request from the settings through the gate, approval
// and the audit trail into the sandbox.
//
// Every way in starts from a Setup, and gets its verdict from Setup.Judge:
//
//	RunShell, RunProgram   judge, decide, run
//	the hook               judge, decide, answer the agent
//	check                  judge
//
// Setup.Decide records a request and asks about it; Setup.run confines it.
package pipeline
