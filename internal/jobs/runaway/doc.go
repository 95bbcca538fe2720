// Package runaway ends a command that passes one of its limits, or whose growth is about
// to exhaust the machine's memory, processes or disk. It works by looking from time to
// time, so all of it is a guard. docs/limits.md has the rules.
package runaway
