package program

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/guardrun/guardrun/internal/command/shell"
)

// What the words in the name of a script or task say about it.
const (
	shipWords    = "deploy redeploy undeploy publish unpublish upload push release ship promote rollout provision destroy testflight"
	checkWords   = "test tests spec e2e check lint verify validate typecheck bench repro reproduce"
	buildWords   = "build assemble bundle compile install link package generate process notes changelog run clean merge"
	storeWords   = "db dbs database databases migrate migration migrations schema ecto flyway liquibase prisma sql postgres pg mysql mongo redis tables supabase seed"
	dropWords    = "drop reset flush wipe truncate purge nuke fresh refresh clean clear rollback down downgrade recreate destroy delete undo redo revert zero replant"
	droppingName = "flush flushdb flushall dropdb resetdb dropall wipedb drop"
	maxTaskWords = 64
)

// tokens splits db:drop, flywayClean and reset_db into words in lower case.
func tokens(name string) []string {
	var spaced strings.Builder
	last := ' '
	for _, c := range name[:min(len(name), 200)] {
		if unicode.IsUpper(c) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		if last = c; !unicode.IsLetter(c) && !unicode.IsDigit(c) {
			c = ' '
		}
		spaced.WriteRune(unicode.ToLower(c))
	}
	var words []string
	for word := range strings.FieldsSeq(spaced.String()) {
		words = append(words, splitCompound(word)...)
	}
	return words
}

// splitCompound takes apart such words as dbreset and deployprod.
func splitCompound(word string) []string {
	if rest, ok := strings.CutPrefix(word, "db"); ok && shell.Listed(dropWords, rest) {
		return []string{"db", rest}
	}
	for _, verb := range []string{"deploy", "publish", "release", "upload"} {
		if rest, ok := strings.CutPrefix(word, verb); ok && shell.Listed("prod production staging stage dev all docs site app", rest) {
			return []string{verb, rest}
		}
	}
	return []string{word}
}

func anyListed(list string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return shell.Listed(list, word) })
}

// onlyChecks reports whether a name is that of a test or a dry run.
func onlyChecks(words []string) bool {
	return len(words) > 0 && shell.Listed(checkWords, words[0]) && !slices.Contains(words, "and") || anyListed("dry dryrun", words)
}

// judgeName goes by what a name says. Risky is not refused at execve, as it is a guess.
func (c *call) judgeName(words []string) {
	c.noteStore(words)
	ships := slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return !shell.Listed(shipWords, word) || word == "release" && anyListed(buildWords, words) && !slices.Contains(words, "and") ||
			word == "push" && words[0] == "pre" || word == "publish" && slices.Contains(words, "local")
	})
	switch {
	case len(words) == 0:
	case anyListed(storeWords, words) && (anyListed(dropWords+" push", words) || slices.Contains(words, "load") && slices.Contains(words, "schema")),
		anyListed(droppingName, words[:1]) && len(words) == 1, anyListed("flushdb flushall dropdb resetdb wipedb", words):
		c.raise(Risky, "its name or arguments say that it may drop, reset or overwrite data")
	case len(ships) > 0:
		c.raise(Risky, "its name or arguments say \""+ships[0]+"\", which may not be undone")
	}
}

// judgeTask reads a name and its arguments as one phrase, up to a word that
// makes the rest the names of tests.
func (c *call) judgeTask(name string, args []shell.Word) {
	phrase := tokens(name)
	if onlyChecks(phrase) {
		return
	}
	c.judgeName(phrase)
	named, isValue := len(phrase), false
	for i, arg := range args[:min(len(args), maxTaskWords)] {
		text, _, assigns := strings.Cut(arg.Value, "=")
		words, isOption := tokens(text), strings.HasPrefix(text, "-")
		if i == 0 && !isOption && onlyChecks(words) && !anyListed(storeWords, phrase) {
			return
		}
		skip := isValue && !isOption || strings.ContainsAny(text, "/. \n") || assigns && !isOption || (isOption || slices.Contains(phrase, "build")) && slices.Contains(words, "release")
		if isValue = shell.Listed("-k -t -g -c --grep --name --filter --config --configuration --mode --profile --env", text) && !assigns; !skip {
			c.judgeName(words)
			phrase = append(phrase, words...)
		}
	}
	if len(phrase) > named && anyListed(storeWords, phrase) {
		c.judgeName(phrase)
	}
}

// judgeScript is judgeTask for a file.
func (c *call) judgeScript(file shell.Word, args []shell.Word) {
	name := path.Base(strings.ReplaceAll(file.Value, `\`, "/"))
	name = strings.TrimSuffix(name, path.Ext(name))
	if shell.Listed("main index run __main__", name) {
		name = path.Base(path.Dir(file.Value))
	}
	if shell.Listed(consoleScripts, name) {
		c.judgeConsole(args)
	}
	if !strings.HasSuffix(name, ".test") && !strings.HasSuffix(name, "_test") && !strings.HasSuffix(name, ".spec") && !strings.HasSuffix(name, "_spec") {
		c.judgeTask(name, args)
	}
}

// runScript records a file that is run with arguments.
func (c *call) runScript(file shell.Word, args []shell.Word) {
	c.exact = true
	c.add(Run, file)
	c.judgeScript(file, args)
}

// readGoals is for a build tool whose operands are each a task.
func readGoals(c *call) {
	c.namesTask()
	for _, goal := range c.operands {
		// A path is a file to make, but a label such as //app:push is a task.
		if words := tokens(goal.Value); !strings.Contains(goal.Value, "=") && !onlyChecks(words) &&
			(!strings.Contains(goal.Value, "/") || strings.Contains(goal.Value, ":") || c.Name == "make" && path.Ext(goal.Value) == "") {
			c.judgeName(words)
		}
	}
}

// readTargets is for a tool whose tasks are the values of options.
func readTargets(options string) func(*call) {
	return func(c *call) {
		for _, target := range c.valuesOf(options) {
			c.judgeTask(target.Value, nil)
		}
	}
}

// readTask is for a tool whose operands are one task and its arguments.
func readTask(c *call) {
	if c.namesTask(); len(c.operands) > 0 {
		c.judgeTask(c.operand(0), c.args[slices.Index(c.args, c.operands[0])+1:])
	}
}

// namesTask makes the first operand a part of the prefix rule.
func (c *call) namesTask() {
	c.depth++
	c.exact = c.exact || len(c.operands) == 0 || shell.Listed("db migrate ef run exec", c.operand(0))
}

const (
	altersStore = "it may drop or overwrite data in a database"
	storeVerbs  = "drop reset push down down-to downgrade rollback redo revert undo clean force wipe execute apply deploy db:drop schema:drop schema:sync migrate:undo* db:migrate:undo* migrate:rollback migrate:down migration:revert dropAll drop-all"
)

// migrators change a database, but mostly write code for one.
var migrators = []entry{
	{names: "prisma drizzle-kit knex sequelize sequelize-cli typeorm mikro-orm kysely alembic goose migrate dbmate atlas sqlx diesel flyway liquibase", class: Routine, exact: true, read: func(c *call) {
		switch {
		case c.anyOperand(storeVerbs), c.has("--force-reset --accept-data-loss"):
			c.raise(Irreversible, altersStore)
		case c.operand(0) == "generate", c.anyOperand("format validate check status version create new diff lint hash history heads current revision prepare init info migrate:make migration:create migration:generate"):
		default:
			c.raise(Risky, "it works on a database")
		}
	}},
	{names: "rails artisan django django-admin flask mix dotnet hanami", class: Routine, values: "-c -e -p --configuration --project --app --environment", read: func(c *call) {
		if readTask(c); c.Name != "dotnet" {
			c.judgeConsole(c.args)
		}
		if c.Name == "mix" && c.has("-e --eval") {
			c.UsesStore = true
			c.raise(Unknown, inlineCode)
		}
	}},
}
