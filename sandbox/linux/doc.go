// Package linux confines a command with Landlock and seccomp.
//
// It is a facade. The core below it knows neither the gate nor the audit trail
// nor the proxy, and is handed them here as functions. Programs use it through
// package sandbox; its own names may change.
package linux
