package program

import "github.com/guardrun/guardrun/internal/command/shell"

func readGitLFS(c *call) {
	verb := c.operand(0)
	reads := shell.Listed("ls-files status env version", verb) || verb == "prune" && c.has("-d --dry-run") || verb == "migrate" && c.operand(1) == "info"
	gitVariant(c, reads, shell.Listed("prune migrate uninstall", verb) || verb == "fetch" && c.has("-p --prune"))
	switch {
	case verb == "push":
		c.raise(Irreversible, "it publishes files")
	case verb != "install" && verb != "uninstall", c.has("-l --local -w --worktree --file"):
	case verb == "install" && !c.has("-f --force -s --skip-smudge"):
		c.needs(Need{Why: lfsSettings, Locked: gitSettings(c), Unless: "git-lfs filter-process"})
	default:
		c.needs(Need{Why: lfsSettings, Locked: gitSettings(c)})
	}
}

const lfsSettings = "without --local it changes git's settings outside the project"
