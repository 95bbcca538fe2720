package program

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

// utilities are tools of which some forms are harmless, and the rest unknown.
var utilities = []entry{
	{names: "expo react-native tauri wails electron-builder electron-forge wxt plasmo", exact: true, read: func(c *call) {
		onlyFor(c, shell.Listed("build dev start lint export prebuild config doctor info generate icon bundle package zip prepare run* install", c.operand(0)))
		c.judgeTask("", c.args)
	}},
	{names: "vp hk trunk", read: func(c *call) {
		onlyFor(c, shell.Listed("test check lint fmt fix build dev run validate", c.operand(0)))
		readTask(c)
	}},
	{names: "tmux", values: "-L -S -t -F -f", exact: true, read: func(c *call) {
		chained := slices.ContainsFunc(c.args, func(w shell.Word) bool { return w.Unknown || strings.ContainsAny(w.Value, ";(") })
		if !chained && !c.has("-f") && (c.has("-V") || shell.Listed("ls list-* has has-session capture-pane capturep show-options", c.operand(0))) {
			c.raise(Routine, looksUp)
		} else {
			c.raise(Unknown, "it may run or type commands that guardrun cannot read")
		}
	}},
	{names: "adb", values: "-s", exact: true, read: func(c *call) {
		if shell.Listed("devices version logcat get-state", c.operand(0)) {
			c.raise(Routine, looksUp)
		} else {
			c.raise(Irreversible, "it works on a device")
		}
	}},
	{names: "claude codex opencode cursor-agent", exact: true, operands: Mention, read: func(c *call) {
		if asksWhoIsLoggedIn(c) {
			c.raise(Routine, showsLogin)
		} else {
			c.raise(Unknown, "it may run code that guardrun cannot read")
		}
	}},
	{names: "dlv", exact: true, read: func(c *call) { onlyFor(c, c.operand(0) == "version") }},
	{names: "spctl", exact: true, read: func(c *call) { readsIf(c, c.has("-a --assess --status"), changesMachine) }},
	{names: "ditto", values: "--arch --bom", read: func(c *call) {
		if last := len(c.operands) - 1; last > 0 {
			c.addTrees(Read, c.operands[:last]...)
			c.add(Modify, c.operands[last])
		}
	}},
	{names: "pbpaste pbcopy", class: Routine, why: "it uses the clipboard"},
	{names: "pdftotext", class: Reader, single: true, values: "-f -l -enc", read: func(c *call) {
		if inputThenOutput(c); len(c.operands) == 1 { // the text goes beside the document
			c.add(Write, c.operands[0].With(c.operand(0)+".txt"))
		}
	}},
	{names: "magick", exact: true, operands: Mention, read: func(c *call) { onlyFor(c, c.operand(0) == "identify") }},
	{
		names: `expo-doctor xcsift xcodeproj llvm-cov llvm-profdata swift-demangle sourcekitten momc mapc xcstringstool appintentsmetadataprocessor
			dupl gocritic go-critic gotests unparam unconvert misspell godoc pkgsite gomodifytags nilness shadow apidiff gocov
			yamlfmt editorconfig-checker markdown-link-check lychee rumdl mdformat sqlfluff squawk tombi type-coverage
			dependency-cruiser tsgolint rslint rstest vue-cli-service gatsby webpack-cli metro lingui i18next fumadocs-mdx tsr
			npm-check-updates ncu swagger-cli redocly spectral git-cliff iconutil protoc-gen-go cargo-nextest clippy-driver`,
		class: Routine, operands: Mention, read: readVerb,
	},
	{
		// Their names are known, so that --version and --help need no question and none gets a prefix rule.
		names: `gemini aider copilot code tclsh wish expect fish nu xonsh elvish csh tcsh r octave guile
			racket sbcl clojure clj bb groovy scala kotlin jshell ghci runghc ocaml erl iex irb ipython jupyter gdb lldb duckdb raku zx`,
		class: Unknown, why: "it may run code that guardrun cannot read", operands: Mention, exact: true,
	},
}

// onlyFor is for a tool that is routine in some forms.
func onlyFor(c *call, harmless bool) {
	if harmless {
		c.raise(Routine, "")
	} else {
		c.raise(Unknown, unknownVerb)
	}
}

// readVerb is for a development tool that may also have a subcommand which ships or drops.
func readVerb(c *call) {
	if strings.Trim(c.operand(0), "abcdefghijklmnopqrstuvwxyz") == "" && len(c.operands) > 0 {
		c.depth++
	}
	if verb := c.operand(0); shell.Listed("deploy publish upload push db", verb) && !shell.Listed("jest vitest mocha ava tap playwright ginkgo", c.Name) {
		c.judgeTask(verb, c.from(1))
	}
}
