package program

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

const inlineCode = "it runs inline code, which guardrun cannot read"

// interpreters run a script, or code that is given inline.
var interpreters = []entry{
	{names: "python pypy py", ordered: true, values: "-c -m -W -X --check-hash-based-pycs", read: readPython},
	{
		names: "node nodejs tsx ts-node vite-node", ordered: true, read: readNode,
		values: "-e -p -r -C -P --eval --print --require --import --loader --conditions --env-file --project --run --tsconfig",
	},
	{names: "ruby", ordered: true, values: "-e -I -r", chdir: "-C", read: readPerl},
	{names: "perl", ordered: true, values: "-e -E -I -M -m", read: readPerl},
	{names: "php", ordered: true, values: "-r -d -c -S -t", read: func(c *call) { interpret(c, "-r -a -S", "-v -m") }},
	{names: "lua luajit rscript julia elixir", ordered: true, values: "-e -l", read: func(c *call) { interpret(c, "-e -E --eval", "-v") }},
	{names: "java", ordered: true, single: true, values: "-cp -classpath --class-path -p --module-path -m --module -jar", read: readJava},
}

// interpret takes the first operand for the script, unless an option gives the
// code inline or needs no script.
func interpret(c *call, inline, scriptless string) {
	switch c.exact = true; {
	case c.has(inline):
		c.raise(Unknown, inlineCode)
	case c.has(scriptless):
		c.raise(Routine, "")
	case len(c.operands) == 0 || c.operand(0) == "-":
		c.raise(Unknown, "it runs code from its standard input, which guardrun cannot read")
		c.RunsInput = c.input == nil
	default:
		c.runScript(c.operands[0], c.from(1))
	}
	c.add(Mention, c.from(1)...)
}

// pythonTools are modules that are known by the name of their program.
const pythonTools = `pytest unittest doctest pip venv virtualenv build compileall py_compile mypy ruff black flake8 pylint isort
	coverage tox nox sphinx mkdocs twine poetry uv pyright pyflakes pycodestyle ensurepip django pre_commit flask alembic modal`

func readPython(c *call) {
	c.exact = true
	// What follows -m MODULE or -c CODE is not Python's own.
	for i, o := range c.options {
		if o.name == "-c" {
			c.options = c.options[:i+1]
			break
		}
		if o.name != "-m" {
			continue
		}
		at := slices.IndexFunc(c.args, func(w shell.Word) bool {
			return w == o.value || strings.HasPrefix(w.Value, "-") && strings.HasSuffix(w.Value, "m"+o.value.Value)
		})
		switch module, _, _ := strings.Cut(o.value.Value, "."); {
		case shell.Listed(pythonTools, module):
			c.raise(Routine, "")
			c.start(Inner{Words: slices.Concat([]shell.Word{o.value.With(module)}, c.args[at+1:])})
		case o.value.Value == "json.tool":
			c.parse(&entry{values: "--indent"}, c.args[at+1:])
			c.raise(Routine, "")
			inputThenOutput(c)
		default:
			c.add(Module, o.value.With(module))
			c.judgeTask(o.value.Value, c.args[at+1:])
		}
		return
	}
	interpret(c, "-c", "-V")
}

func readNode(c *call) {
	if c.Name == "tsx" && c.operand(0) == "watch" {
		c.operands = c.from(1)
	}
	for _, task := range c.valuesOf("--run") {
		c.judgeTask(task.Value, c.operands)
	}
	if c.has("-c --check") && !c.has("-r --require --import") && len(c.operands) > 0 {
		c.raise(Reader, "it checks a file's syntax")
		c.add(Read, c.operands...)
		c.Busy = true
		return
	}
	interpret(c, "-e -p --eval --print", "--test --run -v")
}

func readPerl(c *call) {
	if c.has("-i") {
		// In -pi.bak the letters after i are a suffix, and in -pie too.
		files := c.operands
		if !c.has("-e -E") {
			files = c.from(1)
		}
		c.add(Modify, files...)
	}
	interpret(c, "-e -E", "-v")
}

func readJava(c *call) {
	c.exact = true
	c.raise(Routine, "")
	for _, jar := range c.valuesOf("-jar") {
		c.judgeScript(jar, c.operands)
	}
	if c.add(Run, c.valuesOf("-jar")...); strings.HasSuffix(c.operand(0), ".java") && !c.has("-jar") {
		c.add(Run, c.operands[0])
	}
}
