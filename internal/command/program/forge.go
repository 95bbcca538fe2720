package program

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

const readsForge = "it only reads from the forge"

// forges are the clients of code hosts, and version control other than git.
var forges = []entry{
	{
		names: "gh glab", operands: Mention, online: true, read: readForge,
		values: "-R -X -f -F -H -q -t -b -D --repo --method --field --raw-field --header --jq --template --body --title --input --json --hostname --dir --search --cache --preview",
	},
	{names: "jj", class: Unknown, why: unknownVerb, values: "--color --at-op --at-operation --config --config-file", chdir: "-R --repository", runs: "--config --config-file", subs: []entry{
		{names: "status st log diff show evolog obslog interdiff root version help", class: Routine, why: "it shows the repository's state", runs: "--tool"},
		{names: "new describe desc commit ci edit next prev squash rebase duplicate absorb split", class: Routine, why: "it changes the repository", runs: "--tool"},
		{names: "file bookmark b op operation workspace config tag git", exact: true, read: func(c *call) {
			switch {
			case c.anyOperand("push"):
				c.raise(Irreversible, "it publishes commits")
			case c.anyOperand("list l show log annotate get root diff fetch"):
				c.raise(Routine, "")
				c.Online = c.operand(0) == "fetch"
			default:
				c.raise(Unknown, unknownVerb)
			}
		}},
	}},
	{names: "hg svn", class: Unknown, why: unknownVerb, subs: []entry{
		{names: "status st log diff blame annotate info summary", class: Routine, why: "it shows the repository's state"},
		{names: "push", class: Irreversible, why: "it publishes commits"},
	}},
}

func readForge(c *call) {
	noun, verb := c.operand(0), c.operand(1)
	// Any other word may be an alias or an extension, which is a program of its own.
	known := shell.Listed(`api auth browse cache gist issue label org pr mr ci project release repo ruleset run search secret
		ssh-key gpg-key status variable workflow attestation snippet pipeline`, noun)
	c.Steered, c.depth = !known || c.dashes >= 0, 2
	switch {
	case noun == "version", noun == "help", c.has("--help") && known && len(c.options) == 1,
		shell.Listed("extension alias config", noun) && shell.Listed("list get", verb):
		c.raise(Routine, looksUp)
		c.Online, c.exact = false, true
	case c.Name == "gh" && shell.Listed("alias config", noun) && shell.Listed("set delete", verb):
		c.Online = false
		c.needs(Need{Why: setsUp, Files: []string{"$GH_CONFIG_DIR/config.yml|" + each(ownConfig, "gh/config.yml")[0]}})
	case c.Name == "gh" && noun == "extension" && shell.Listed("install upgrade remove", verb):
		c.needs(Need{Why: installsTools, Write: each(dataFiles, "gh/extensions")})
	case noun == "auth" && shell.Listed("login logout refresh switch", verb):
		if c.raise(Irreversible, changesLogin); c.Name == "gh" {
			logsIn(c, "$GH_CONFIG_DIR/hosts.yml|"+each(ownConfig, "gh/hosts.yml")[0])
		} else {
			logsIn(c, "$GLAB_CONFIG_DIR/config.yml|"+each(ownConfig, "glab-cli/config.yml")[0])
		}
	case noun == "auth" && verb == "setup-git":
		c.Online = false
		c.needs(Need{Why: setsUp, Locked: gitSettings(c)})
	case noun == "api":
		readForgeAPI(c)
	case noun == "auth" && (verb == "token" || verb == "git-credential" || c.has("-t --show-token")):
		c.raise(Risky, "it prints a token")
	case known && shell.Listed("list ls view diff checks status watch trace get lint check item-list field-list verify", verb), noun == "search", noun == "status":
		c.raise(Routine, readsForge)
		c.exact = noun == "auth" || verb == "" || noun == "variable"
	case known && shell.Listed("checkout clone download", verb):
		c.raise(Routine, "it fetches from the forge")
		if c.exact = true; c.has("--force --clobber") || slices.Contains(shell.Values(c.args), "-f") {
			c.raise(Discards, discards)
		}
		if c.add(Work, c.valuesOf("-D --dir")...); verb == "clone" && len(c.operands) > 3 {
			c.add(Work, c.operands[3])
		}
		gitWrites(c)
	default:
		c.raise(Irreversible, "it acts on a forge in your name")
		aimForge(c)
	}
}

// readForgeAPI takes fields without a method for a POST, as the clients do.
func readForgeAPI(c *call) {
	methods, fields := c.valuesOf("-X --method"), c.valuesOf("-f -F --field --raw-field")
	reads := len(fields) == 0 || len(methods) > 0
	for _, method := range methods {
		reads = reads && shell.Listed("GET HEAD", strings.ToUpper(method.Value))
	}
	if c.operand(1) == "graphql" {
		reads = !slices.ContainsFunc(fields, func(w shell.Word) bool {
			// Values that arrive at run time do not change the kind of a literal operation.
			text, isQuery := strings.CutPrefix(w.Value, "query=")
			literal := !w.Unknown || strings.HasPrefix(strings.TrimSpace(text), "{") || strings.HasPrefix(strings.TrimSpace(text), "query")
			return isQuery && (!literal || strings.HasPrefix(text, "@") || strings.Contains(text, "mutation"))
		})
	}
	if c.exact = true; reads && !c.has("--input") && !strings.HasPrefix(c.operand(1), "$") && len(c.operands) == 2 {
		c.raise(Routine, readsForge)
	} else {
		c.raise(Irreversible, "it may change something on a forge in your name")
		aimForgeAPI(c)
	}
}
