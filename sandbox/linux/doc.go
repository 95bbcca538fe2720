// Package linux confines a command with Landlock and seccomp.
//
// It is a facade. The core below it knows neither the gate, the audit trail, the proxy
// nor any program by name, and is handed those here. Programs use it through package
// sandbox; its own names may change.
package linux
