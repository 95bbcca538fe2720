package program

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

const looksUp = "it only prints information"

// runners choose a toolchain or an environment, and run a command or a task in it.
var runners = []entry{
	{names: "mise", class: Routine, values: "-E -j --env --jobs", chdir: "-C --cd", subs: miseVerbs, read: func(c *call) {
		if lookup(miseVerbs, c.operand(0)) == nil {
			readTask(c)
		}
	}},
	{names: "asdf pyenv rbenv nodenv goenv nvm fnm volta corepack", class: Unknown, why: unknownVerb, subs: []entry{
		{names: "list ls ls-remote list-remote current which where version versions latest info root prefix env init shims use shell local", class: Routine},
		{names: "exec run", class: Routine, ordered: true, values: "--using --node", read: func(c *call) {
			if c.Name == "nvm" {
				c.operands = c.from(1)
			}
			runsChanged(c)
		}},
		{names: "pnpm yarn npm", class: Routine, read: func(c *call) { c.start(Inner{Words: slices.Concat(shell.Words(c.sub), c.args)}) }},
		{names: "install uninstall plugin global reshim rehash enable disable prepare alias default", read: installs},
	}},
	{names: "rustup", class: Unknown, why: unknownVerb, subs: []entry{
		{names: "show which check doc", class: Routine, why: looksUp},
		{names: "run", class: Routine, ordered: true, read: func(c *call) { c.start(Inner{Words: c.from(1)}) }},
		{names: "install uninstall update default toolchain target component override set self", read: listsOrInstalls},
	}},
	{names: "conda mamba micromamba", class: Unknown, why: unknownVerb, subs: []entry{
		{names: "list info search build activate deactivate shell shell.bash", class: Routine},
		{names: "run", class: Routine, ordered: true, values: "-n -p --name --prefix", chdir: "--cwd", read: runsChanged},
		{names: "install create update upgrade remove uninstall env", values: "-p --prefix", read: readCondaChange},
		{names: "clean config", read: listsOrInstalls},
	}},
	{names: "direnv", class: Unknown, why: unknownVerb, subs: []entry{
		{names: "status version export hook reload", class: Routine},
		{names: "exec", class: Routine, ordered: true, read: func(c *call) { c.start(Inner{Words: c.from(1)}) }},
		{names: "allow permit grant deny block revoke", read: func(c *call) { c.needs(Need{Why: setsUp, Write: each(dataFiles, "direnv")}) }},
	}},
	{names: "nix", class: Unknown, why: unknownVerb, values: "--extra-experimental-features", subs: []entry{
		{names: "build flake fmt eval search log path-info why-depends", class: Routine},
		{names: "develop shell", read: func(c *call) { runsAfter(c, "-c --command") }},
		{names: "run", class: Unknown, why: fetchesTool, online: true},
		{names: "profile copy store", class: Risky, why: "it works on a Nix store or profile"},
	}},
	{names: "nix-shell", class: Routine, values: "--run --command", read: func(c *call) {
		for _, text := range c.valuesOf("--run --command") {
			c.script("bash", text, nil)
		}
		if len(c.Scripts) == 0 {
			c.raise(Unknown, "it is a shell that reads its commands at run time")
		}
	}},
	{names: "devbox pixi devenv", class: Unknown, why: unknownVerb, subs: []entry{
		{names: "list info install add tree test", class: Routine},
		{names: "run shell", class: Routine, ordered: true, values: "-e --environment", read: func(c *call) { c.start(Inner{Words: c.operands, Own: true}) }},
	}},
	{names: "dotenv dotenvx env-cmd", class: Routine, ordered: true, values: "-e -f -c -v --env-file", read: func(c *call) {
		if c.operand(0) == "run" {
			c.parse(&entry{ordered: true, values: "-e -f --env-file"}, c.from(1))
		}
		c.start(Inner{Words: c.operands, Local: true})
	}},
	{names: "hyperfine", class: Routine, values: "-w -r -m -M -n -p -s -c --warmup --runs --min-runs --max-runs --prepare --setup --cleanup --command-name", writes: "--export-json --export-markdown --export-csv", read: func(c *call) {
		for _, text := range append(c.valuesOf("-p -s -c --prepare --setup --cleanup"), c.operands...) {
			c.script("sh", text, nil)
		}
	}},
	{names: "mint", class: Unknown, why: unknownVerb, subs: []entry{
		{names: "list which version", class: Routine, why: looksUp},
		{names: "run", class: Routine, ordered: true, read: runsChanged},
	}},
	{names: "pipx", class: Unknown, why: unknownVerb, subs: []entry{
		{names: "list environment", class: Routine, why: looksUp},
		{names: "run", ordered: true, values: "--spec --python", online: true, read: readNpx},
		{names: "install uninstall upgrade upgrade-all reinstall inject", read: installs},
	}},
	{names: "gem brew", read: func(c *call) {
		if len(c.operands) == 0 || c.has("--prefix --cellar --repository") {
			c.raise(Routine, looksUp)
			c.exact = true
		} else {
			c.apply(&systemWide, c.args)
		}
	}},
}

var systemWide = entry{class: Unknown, why: unknownVerb, subs: []entry{
	{names: "list ls info search which env environment contents outdated deps uses leaves config doctor desc shellenv", class: Routine, why: looksUp},
	{names: "build audit style", class: Routine},
	{names: "install uninstall reinstall update upgrade cleanup tap untap link unlink bundle", values: "-i --install-dir", read: installs},
	{names: "push yank owner signin", class: Irreversible, why: publishes},
	{names: "services", class: Risky, why: "it works with the machine's services"},
}}

var miseVerbs = []entry{
	{names: "ls list ls-remote current which where doctor env activate outdated latest registry bin-paths version help fmt", class: Routine},
	{names: "tasks config settings", class: Routine, exact: true, read: func(c *call) {
		if c.operand(0) == "run" {
			c.judgeTask("", c.from(1))
		} else if c.sub == "settings" && c.anyOperand("set add unset") {
			c.needs(Need{Why: setsUp, Write: each(ownConfig, "mise")})
		}
	}},
	{names: "run r watch w", class: Routine, values: "-j -E --jobs --env", chdir: "-C --cd", read: func(c *call) {
		readTask(c)
		c.depth--
		readGoals(c)
	}},
	{names: "exec x", values: "-c --command", chdir: "-C --cd", read: func(c *call) {
		if runsOption(c); len(c.Scripts) > 0 {
			c.raise(Routine, "")
		} else {
			runsAfter(c, "--")
		}
	}},
	{names: "trust untrust", read: func(c *call) { c.needs(Need{Why: setsUp, Write: []string{miseState()}}) }},
	{names: "install i use u uninstall upgrade up prune plugins reshim", read: listsOrInstalls},
	{names: "implode self-update", class: Risky, why: installsTools},
}

// runsAfter runs the words that follow a marker. Without one the program is a shell.
func runsAfter(c *call, markers string) {
	i := slices.IndexFunc(c.args, func(w shell.Word) bool { return shell.Listed(markers, w.Value) })
	if c.raise(Routine, ""); i < 0 {
		c.raise(Unknown, "guardrun cannot tell which command it runs")
		return
	}
	c.start(Inner{Words: c.args[i+1:]})
}

// readCondaChange knows that an environment given by its path needs only that folder and the caches.
func readCondaChange(c *call) {
	prefixes := c.valuesOf("-p --prefix")
	if len(prefixes) != 1 || prefixes[0].Unknown || !strings.Contains(prefixes[0].Value, "/") || strings.Contains(prefixes[0].Value, "|") ||
		c.sub == "env" && !c.anyOperand("create update remove") {
		listsOrInstalls(c)
		return
	}
	dir := prefixes[0].Value
	if dir[0] != '/' {
		dir = "$PWD/" + dir
	}
	c.exact, c.Online = true, !c.has("--offline") && !shell.Listed("remove uninstall", c.sub)
	c.needs(Need{Why: installsTools, Write: []string{dir}})
}

func listsOrInstalls(c *call) {
	if c.exact = true; shell.Listed("list ls dir find export show", c.operand(0)) || c.has("--show") || strings.HasPrefix(c.sub, "default") && len(c.operands) == 0 {
		c.raise(Routine, looksUp)
	} else {
		installs(c)
	}
}
