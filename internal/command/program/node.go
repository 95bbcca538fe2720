package program

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

const (
	nodeValues  = "-F --filter --workspace --registry --loglevel --reporter --location"
	publishers  = "semantic-release release-it np gh-pages vsce ovsx eas netlify-cli goreleaser fastlane cap kamal"
	asksServer  = "it only looks things up"
	fetchesDeps = "it changes the project's dependencies"
	fetchesTool = "it downloads a program and runs it"
)

// nodeVerbs are the subcommands that npm, pnpm, yarn and bun share.
var nodeVerbs = []entry{
	{names: "install i ci add update up upgrade", values: nodeValues, read: readNodeInstall, online: true},
	{names: "remove rm uninstall un dedupe prune rebuild approve-builds", values: nodeValues, read: readNodeInstall},
	{names: "ls list ll why explain root bin prefix fund doctor help query licenses pm", class: Routine, read: func(c *call) { c.Needs = nil }},
	{names: "outdated view v info show search whoami ping", class: Routine, why: asksServer, online: true, read: func(c *call) { c.Needs = nil }},
	{names: "audit pack", class: Routine},
	{names: "run run-script", class: Routine, values: nodeValues, runs: "--script-shell --node-options", read: readNodeScript},
	{names: "test t tst start stop restart build lint", class: Routine, runs: "--script-shell --node-options"},
	{names: "exec x dlx", ordered: true, values: "-p -c --package --call " + nodeValues, read: readNpx},
	{names: "publish", read: func(c *call) {
		if c.exact = true; slices.Contains(shell.Values(c.args), "--dry-run") && c.dashes < 0 {
			c.raise(Routine, "it only tries out publishing")
		} else {
			c.raise(Irreversible, publishes)
		}
	}},
	{names: "unpublish deprecate login logout adduser star", class: Irreversible, why: publishes},
	{names: "dist-tag owner access token team org npm", read: func(c *call) {
		if c.exact = true; shell.Listed("ls list info audit whoami", c.operand(0)) {
			c.raise(Routine, asksServer)
			c.Online = true
		} else {
			c.raise(Irreversible, publishes)
		}
	}},
	{names: "link unlink global setup", read: installs},
	{names: "cache store", class: Routine},
	{names: "init create version config set get pkg", exact: true, read: func(c *call) {
		switch {
		case c.sub == "get" || c.sub == "pkg" || len(c.operands) == 0 || c.sub == "config" && shell.Listed("get list ls", c.operand(0)):
			c.raise(Routine, "")
		case c.sub == "version":
			c.raise(Routine, "it changes the package's version")
		case c.Name == "npm" && (c.sub == "config" || c.sub == "set") && !c.has("-g --global -L --location --userconfig"):
			c.needs(Need{Why: setsUp, Files: []string{"$npm_config_userconfig|$NPM_CONFIG_USERCONFIG|~/.npmrc"}})
		case c.sub == "config" || c.sub == "set":
			c.raise(Risky, "it changes the packager's settings")
		default:
			c.raise(Unknown, fetchesTool)
			c.Online = true
		}
	}},
}

// node holds the packagers and task runners of JavaScript.
var node = []entry{
	{names: "npm", class: Unknown, why: unknownVerb, values: nodeValues + " -w", chdir: "--prefix -C", subs: nodeVerbs, read: readNodeGlobal},
	{
		// For these, any other word names a script or a tool of the project.
		names: "pnpm yarn bun", class: Routine, values: nodeValues, chdir: "-C --dir --cwd", runs: "-e -p --eval --print", subs: nodeVerbs,
		read: func(c *call) {
			switch readNodeGlobal(c); {
			case shell.Listed("workspace workspaces recursive", c.operand(0)):
				rest := c.from(2)
				if c.operand(0) == "recursive" || c.operand(1) == "run" {
					rest = c.from(1)
				}
				c.start(Inner{Words: slices.Concat(shell.Words(c.Name), rest)})
			case lookup(nodeVerbs, c.operand(0)) == nil:
				readNodeScript(c)
			}
		},
	},
	{names: "npx pnpx bunx uvx", ordered: true, values: "-p -c -w --package --call --from --with --python --prefix --workspace", read: readNpx},
	{names: "deno", class: Unknown, why: unknownVerb, subs: []entry{
		{names: "test lint fmt check bench cache compile doc info coverage add remove outdated", class: Routine},
		{names: "task", class: Routine, read: readTask},
		{names: "install uninstall", values: "--root", read: readNodeInstall},
		{names: "run serve", ordered: true, values: "-c --config", read: func(c *call) { interpret(c, "", "") }},
		{names: "publish deploy", class: Irreversible, why: publishes},
	}},
	{names: "turbo nx lerna moon rush wireit run-s run-p npm-run-all gulp grunt ng changeset", class: Routine, values: "-F -p --filter --scope --projects -c --configuration", read: func(c *call) {
		c.operands = append(c.operands, slices.DeleteFunc(c.valuesOf("--target --targets"), func(w shell.Word) bool { return w.Value == "" })...)
		readGoals(c)
	}},
	{names: "concurrently", class: Routine, values: "-n -c -p -s --names --prefix --prefix-colors --success", read: func(c *call) {
		for _, text := range c.operands {
			if runner, task, short := strings.Cut(text.Value, ":"); short && shell.Listed("npm pnpm yarn bun", runner) {
				text.Value = runner + " run " + task
			}
			c.script("sh", text, nil)
		}
	}},
	{names: "nodemon", class: Routine, values: "-e -w -i -x --ext --watch --ignore --exec", runs: "-x --exec"},
	{names: "playwright", class: Routine, operands: Mention, read: func(c *call) { c.Online = c.operand(0) == "install" }},
	{names: publishers, exact: true, read: func(c *call) {
		if shell.Listed("check build package ls healthcheck lanes test tests scan sync copy", c.operand(0)) && c.Name != "eas" || c.has("--dry-run --snapshot") {
			c.raise(Routine, "")
		} else {
			c.raise(Irreversible, "it is a tool for publishing")
		}
	}},
	{
		names: `tsc tsgo eslint eslint_d biome stylelint oxlint oxfmt dprint jest vitest mocha ava tap karma cypress nyc c8 vite webpack
			rollup rolldown rspack esbuild parcel babel swc tsup tsdown unbuild next nuxt nuxi astro remix react-router react-scripts
			vue-tsc svelte-check svelte-kit tailwindcss postcss sass markdownlint markdownlint-cli2 knip madge depcheck depcruise
			ts-prune publint attw size-limit typedoc api-extractor storybook vitepress docusaurus eleventy graphql-codegen
			openapi-typescript orval commitlint lint-staged cspell syncpack sherif ultracite tsc-alias tsd stryker nest
			electron-vite wait-on serve http-server lhci license-checker jscpd`,
		class: Routine, operands: Mention, read: readVerb,
	},
}

func isGlobal(c *call) bool {
	return c.has("-g --global") || slices.Contains(shell.Values(c.valuesOf("--location")), "global")
}

// readNodeGlobal is for -g before the subcommand.
func readNodeGlobal(c *call) {
	if isGlobal(c) {
		installs(c)
	}
}

func readNodeInstall(c *call) {
	c.parse(&entry{values: nodeValues + " --prefix --cwd --dir -C --root"}, c.args)
	if isGlobal(c) {
		installs(c)
	} else if len(c.Needs) == 0 {
		c.raise(Routine, fetchesDeps)
		c.Dir = append(c.Dir, c.valuesOf("--prefix --cwd --dir -C")...)
	}
}

// readNodeScript reads a script's name. Except for npm it may be a tool's, and for bun a file's.
func readNodeScript(c *call) {
	name := c.operand(0)
	switch {
	case name == "":
		c.exact = true
	case c.Name == "bun" && (strings.Contains(name, "/") || shell.Listed(".ts .tsx .js .mjs .cjs", path.Ext(name))):
		c.runScript(c.operands[0], c.from(1))
	case c.Name != "npm" && isNodeTool(name):
		c.start(Inner{Words: c.args[slices.Index(c.args, c.operands[0]):], Own: true})
	default:
		readTask(c)
	}
}

// isNodeTool tells the tools that packages bring from those whose names, such
// as env and watch, are more often a script's.
func isNodeTool(name string) bool {
	return name != "migrate" && (shell.Listed("node tsx ts-node vite-node rimraf prettier dotenv cross-env turbo nx lerna concurrently "+publishers, name) ||
		lookup(migrators, name) != nil || lookup(services, name) != nil)
}

// readNpx takes a tool that it knows for the project's own copy.
func readNpx(c *call) {
	c.raise(Routine, "")
	c.exact = true
	for _, text := range c.valuesOf("-c --call") {
		c.script("sh", text, nil)
	}
	if len(c.operands) == 0 {
		return
	}
	tool := c.operands[0]
	scope := strings.HasPrefix(tool.Value, "@")
	name, _, versioned := strings.Cut(strings.TrimPrefix(tool.Value, "@"), "@")
	if known, ok := map[string]string{
		"biomejs/biome": "biome", "playwright/test": "playwright", "changesets/cli": "changeset", "tailwindcss/cli": "tailwindcss", "bufbuild/buf": "buf",
		"tanstack/router-cli": "tsr", "redocly/cli": "redocly", "vscode/vsce": "vsce", "angular/cli": "ng", "tauri-apps/cli": "tauri",
	}[name]; ok && scope {
		name = known
	}
	// The tool's own package at some version is the tool, and a library beside it is a dependency.
	named := c.valuesOf("-p --package --from --spec")
	packages := slices.DeleteFunc(slices.Clone(named), func(w shell.Word) bool { return shell.Listed("typescript "+name, packageName(w)) })
	packages = append(packages, slices.DeleteFunc(c.valuesOf("--with"), func(w shell.Word) bool { return packageName(w) != "" })...)
	if c.Name == "uvx" || c.Name == "pipx" {
		name = cmp.Or(packageName(tool), name)
	}
	versioned = versioned || slices.ContainsFunc(named, func(w shell.Word) bool { return w.Value != "typescript" })
	if len(packages) > 0 || strings.Contains(name, "/") {
		c.raise(Unknown, fetchesTool)
		c.Online = true
	}
	c.Online = c.Online || versioned || c.sub == "dlx" || c.Name == "uvx" || c.has("-y --yes")
	own := c.sub == "exec" && c.Name != "npm" || c.has("--no-install")
	c.start(Inner{Words: slices.Concat([]shell.Word{tool.With(name)}, c.from(1)), Own: own, Local: !versioned && c.Name != "uvx" && c.sub != "dlx"})
}

// packageName returns the name in a requirement such as ruff==0.4 or eslint@9. It is "" for
// one that does not come from the registry under that name.
func packageName(requirement shell.Word) string {
	text := requirement.Value
	if requirement.Unknown || strings.ContainsAny(text, "/:") || strings.HasPrefix(text, ".") {
		return ""
	}
	return text[:strings.IndexAny(text+"@", "@=<>~![ ")]
}
