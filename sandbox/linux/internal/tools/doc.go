// Package tools is what the supervisor knows of particular programs: git's lock
// files, the hooks of git-lfs, jj's writes to git's config, gpg's agent, tmux, and the files that
// tools write on the side. The supervisor sees it only as a trap.Tools.
package tools
