// Package daemon keeps a command away from servers that were started under other
// terms. A build daemon or a tmux server does its work with the rights of whoever
// started it, so each sandbox of each project gets a folder for its own, and
// variables that lead the tools there.
package daemon
