package program

import "github.com/guardrun/guardrun/internal/command/shell"

// consoleScripts are the files in a project by which frameworks run their commands.
const consoleScripts = "artisan manage console rails ace yii spark cake craft drush wp"

// judgeConsole knows the commands that hand code or SQL to a framework.
func (c *call) judgeConsole(args []shell.Word) {
	const consoles = `runner r console c shell shell_plus dbshell dbconsole tinker eval eval-file ev repl psysh php:eval php-eval php:cli
		sql:query sqlq sql:cli dbal:run-sql doctrine:query:sql doctrine:query:dql`
	var verb call
	verb.parse(&entry{values: "-e --app --environment --env --settings"}, args)
	if shell.Listed(consoles, verb.operand(0)) || verb.operand(0) == "db" && (len(verb.operands) == 1 || shell.Listed("query cli", verb.operand(1))) {
		c.raise(Unknown, inlineCode)
		c.UsesStore = true
	}
}

// noteStore notes a task whose name says that it changes a database.
func (c *call) noteStore(words []string) {
	migrates := anyListed("migrate migration migrations seed seeds loaddata", words) ||
		anyListed(storeWords+" alembic doctrine", words) && anyListed("up upgrade update sync setup prepare load create apply run latest restore import", words)
	c.UsesStore = c.UsesStore || migrates
	c.onlyLooks = c.onlyLooks || anyListed("generate gen g make new status show list check lint diff plan pretend", words)
}
