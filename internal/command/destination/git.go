package destination

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
)

// push describes a push of the current branch and of nothing else, or returns "".
func (r *resolver) push(p program.Push) string {
	g := r.repository()
	own := "branch." + g.branch
	remote := cmp.Or(p.Remote, g.get(own+".pushremote"), g.get("remote.pushdefault"), g.get(own+".remote"), g.onlyRemote(), "origin")
	section := "remote." + remote
	submodules := cmp.Or(g.get("push.recursesubmodules"), g.get("submodule.recurse"))
	if g.branch == "" || g.isOn(section+".mirror") || g.isOn("push.followtags") ||
		g.get(section+".push")+g.get(section+".receivepack")+g.get(section+".vcs")+g.get("push.pushoption") != "" ||
		!isOff(submodules) && submodules != "check" && paths.Exists(filepath.Join(g.top, ".gitmodules")) {
		return ""
	}
	target, urls := g.target(p.Refspec), g.pushURLs(remote)
	if target == "" || len(urls) == 0 {
		return ""
	}
	for i, url := range urls {
		urls[i] = g.describeURL(url)
	}
	return "of the branch " + g.branch + " to " + target + " at " + strings.Join(urls, " and ")
}

func (g *repository) remotes() (names []string) {
	for _, e := range g.settings {
		if e.Section == "remote" && e.Subsection != "" && !slices.Contains(names, e.Subsection) {
			names = append(names, e.Subsection)
		}
	}
	return names
}

func (g *repository) onlyRemote() string {
	if names := g.remotes(); len(names) == 1 {
		return names[0]
	}
	return ""
}

// target returns the branch that a refspec updates, if its source is the current branch.
func (g *repository) target(refspec string) string {
	source, target, explicit := strings.Cut(refspec, ":")
	isHead := source == "HEAD" || source == "@"
	if strings.HasPrefix(source, "+") || !isHead && refspec != "" && strings.TrimPrefix(source, "refs/heads/") != g.branch {
		return ""
	}
	switch mode := g.get("push.default"); {
	case explicit:
	case !isHead && (mode == "upstream" || mode == "tracking"):
		target = cmp.Or(g.get("branch."+g.branch+".merge"), g.branch)
	case refspec == "" && mode == "matching":
	default:
		target = g.branch
	}
	if target = strings.TrimPrefix(target, "refs/heads/"); shell.Listed("refs/* tags/* heads/* remotes/* HEAD", target) || strings.ContainsAny(target, "*:") {
		return ""
	}
	return target
}

func (g *repository) pushURLs(remote string) []string {
	urls, pushURLs := g.all("remote."+remote+".url"), g.all("remote."+remote+".pushurl")
	if len(urls) == 0 && strings.ContainsAny(remote, "/:") {
		urls = []string{remote}
	}
	var forPush []string
	for _, url := range urls {
		if rewritten, found := g.rewrite(url, "pushinsteadof"); found {
			forPush = append(forPush, rewritten)
		}
	}
	if len(pushURLs) > 0 {
		urls = pushURLs
	} else if len(forPush) > 0 {
		return forPush
	}
	for i, url := range urls {
		urls[i], _ = g.rewrite(url, "insteadof")
	}
	return urls
}

// describeURL adds to a remote's URL where ssh takes it, and resolves a path.
func (g *repository) describeURL(url string) string {
	scheme, rest, hasScheme := strings.Cut(url, "://")
	host, _, hasColon := strings.Cut(url, ":")
	switch {
	case strings.Contains(url, "::") && !strings.Contains(url, "["): // a remote helper may go anywhere
		g.unsure = true
		return ""
	case scheme == "file" && hasScheme:
		return paths.Real(rest)
	case hasScheme && !strings.Contains(scheme, "ssh"):
		return withoutPassword(url)
	case hasScheme:
		authority, _, _ := strings.Cut(rest, "/")
		host = "ssh://" + authority
	case !hasColon || strings.Contains(host, "/"):
		if strings.HasPrefix(url, "~/") {
			return paths.Real(g.path(url))
		}
		return paths.Real(shell.Abs(g.top, url))
	}
	command := cmp.Or(g.getenv("GIT_SSH_COMMAND"), g.get("core.sshcommand"), g.getenv("GIT_SSH"), "ssh")
	aim := program.Describe(shell.Words(append(strings.Fields(command), host, "true")...), nil).Aim
	if aim == nil || strings.ContainsAny(command, "\"'\\$`;|&") {
		return withoutPassword(url) + " (by way of " + command + ")"
	}
	return withoutPassword(url) + " (" + g.login(aim.Login) + ")"
}

// forge describes the repository that gh or glab acts on. Without a default, the client
// picks among the remotes by the hosts where it is logged in, so the text names them all.
func (r *resolver) forge(f program.Forge) string {
	hostVariable, repositoryVariable := "GH_HOST", "GH_REPO"
	if f.Client == "glab" {
		hostVariable, repositoryVariable = "GITLAB_HOST", "GITLAB_REPO"
	}
	host := r.getenv(hostVariable)
	if named := cmp.Or(f.Repository, r.getenv(repositoryVariable)); named != "" {
		return "in " + repositoryName(named, cmp.Or(host, map[string]string{"gh": "github.com", "glab": "gitlab.com"}[f.Client]))
	}
	g := r.repository()
	var names []string
	for _, remote := range g.remotes() {
		url, _ := g.rewrite(g.get("remote."+remote+".url"), "insteadof")
		name := repositoryName(url, "")
		switch chosen := g.get("remote." + remote + "." + f.Client + "-resolved"); chosen {
		case "":
		case "base":
			name += " (the default)"
		default:
			name += " (whose default is " + chosen + ")"
		}
		names = append(names, name)
	}
	if len(names) == 0 {
		return ""
	}
	if host != "" {
		return "in " + strings.Join(names, " or ") + " on " + host
	}
	return "in " + strings.Join(names, " or ")
}

// repositoryName writes a URL, or OWNER/NAME on a default host, as HOST/OWNER/NAME.
func repositoryName(url, host string) string {
	name := strings.TrimSuffix(strings.TrimSuffix(withoutPassword(url), "/"), ".git")
	if _, rest, hasScheme := strings.Cut(name, "://"); hasScheme {
		name = rest
	} else if strings.Contains(name, ":") {
		name = strings.Replace(name, ":", "/", 1)
	} else if strings.Count(name, "/") == 1 && host != "" {
		name = host + "/" + name
	}
	return strings.TrimPrefix(name, "git@")
}
