package program

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/shell"
)

const databaseClient = "it is a client for a database server"

// A Database is what picks a client's server.
type Database struct {
	Parameters []Parameter
	Files      []string // of options; one may be $VARIABLE or start with ~/
}

// A Parameter has the value of its Variable unless the words give it one.
type Parameter struct{ Name, Value, Variable string }

// databases are the clients of database servers.
var databases = []entry{
	{names: "psql", class: Irreversible, why: databaseClient, values: "-h -p -U -d -c -F -P -v --host --port --username --dbname --command", read: aimPsql},
	{names: "mysql mariadb", class: Irreversible, why: databaseClient, values: "-h -P -u -D -e -S --host --port --user --database --execute --socket", read: aimMysql},
	{names: "redis-cli valkey-cli", ordered: true, values: "-h -p -n -u -s -a --user", read: readRedis},
	{names: "mysqladmin", values: "-h -P -u -S", read: func(c *call) { probesIf(c, len(c.operands) == 1 && c.operand(0) == "ping") }},
	{names: "mongo mongosh mongorestore dropdb dropuser createdb pg_restore cqlsh clickhouse-client sqlcmd turso", class: Irreversible, why: databaseClient},
	{names: "pg_isready", class: Routine, why: asksIfUp, online: true},
	{names: "sqlite3", single: true, values: "-separator -newline -nullvalue -cmd -init", read: readSqlite},
}

const asksIfUp = "it only asks whether a server is up"

func probesIf(c *call, probes bool) {
	if c.exact = true; probes {
		c.raise(Routine, asksIfUp)
		c.Online = true
	} else {
		c.raise(Irreversible, databaseClient)
	}
}

func (c *call) aimDatabase(act string, d Database) {
	if act != "" && !shell.Join(c.args).Unknown {
		c.Aim = &Aim{Kind: vocab.ActDatabase, Act: c.Name + " " + act, Database: d}
	}
}

func aimPsql(c *call) {
	const plain = `-h -p -U -d -c -F -P -A -t -q -x -X -w -l -1 --host --port --username --dbname --command --csv --no-align --tuples-only
		--quiet --expanded --no-psqlrc --no-password --list --single-transaction -v`
	names := append(c.valuesOf("-d --dbname"), c.operands...)
	if !c.only(plain) || len(names) > 1 || slices.ContainsFunc(c.valuesOf("-v"), func(w shell.Word) bool { return !strings.HasPrefix(w.Value, "ON_ERROR_STOP=") }) {
		return
	}
	statements := c.valuesOf("-c --command")
	if c.has("-l --list") {
		statements = append(statements, shell.Word{Value: `\l`})
	}
	c.aimDatabase(c.sqlAct(statements), Database{
		Parameters: []Parameter{
			{"host", c.last("-h --host").Value, "PGHOST"}, {"hostaddr", "", "PGHOSTADDR"}, {"port", c.last("-p --port").Value, "PGPORT"},
			{"user", c.last("-U --username").Value, "PGUSER"}, {"dbname", shell.Join(names).Value, "PGDATABASE"}, {"service", "", "PGSERVICE"},
		},
		Files: []string{"~/.pg_service.conf", "$PGSERVICEFILE", "~/.psqlrc", "$PSQLRC"},
	})
}

func aimMysql(c *call) {
	// The rest of a word after -p is the password.
	c.parse(&entry{values: "-h -P -u -D -e -S --host --port --user --database --execute --socket"},
		slices.DeleteFunc(slices.Clone(c.args), func(w shell.Word) bool { return !w.Unknown && shell.Listed("-p* --password*", w.Value) }))
	if !c.only("-h -P -u -D -e -S -N -B -s -t -E --host --port --user --database --execute --socket --batch --silent --table --vertical --skip-column-names") ||
		len(c.operands)+len(c.valuesOf("-D --database")) > 1 {
		return
	}
	c.aimDatabase(c.sqlAct(c.valuesOf("-e --execute")), Database{
		Parameters: []Parameter{
			{"host", c.last("-h --host").Value, "MYSQL_HOST"}, {"port", c.last("-P --port").Value, "MYSQL_TCP_PORT"},
			{"socket", c.last("-S --socket").Value, "MYSQL_UNIX_PORT"}, {"user", c.last("-u --user").Value, ""},
			{"database", c.last("-D --database").Value + c.operand(0), ""}, {"home", "", "MYSQL_HOME"}, {"group", "", "MYSQL_GROUP_SUFFIX"},
		},
		Files: []string{"~/.my.cnf", "~/.mylogin.cnf", "$MYSQL_TEST_LOGIN_FILE", "/etc/my.cnf", "/etc/mysql/my.cnf"},
	})
}

// sqlAct says what statements do, or returns "" if they may delete or overwrite. It goes by
// words, also inside strings, and cannot see what a function does.
func (c *call) sqlAct(texts []shell.Word) string {
	const (
		reading  = `select with show explain describe desc table values begin commit rollback`
		clients  = `\d* \l \l+ \x \conninfo \timing`
		harmful  = "drop truncate delete update alter replace merge grant revoke outfile dumpfile copy program role system source pg_terminate_backend pg_cancel_backend setval dblink* lo_*"
		inserted = "insert create into"
	)
	if len(texts) == 0 && c.input != nil {
		texts = []shell.Word{*c.input}
	}
	act := ""
	for _, text := range texts {
		for statement := range strings.SplitSeq(strings.ToLower(text.Value), ";") {
			fields := strings.Fields(statement)
			words := strings.FieldsFunc(statement, func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') })
			switch escapes := strings.Count(strings.TrimSuffix(strings.TrimSpace(statement), `\g`), `\`); {
			case len(fields) == 0:
			case text.Unknown || anyListed(harmful, words) || strings.Contains(statement, "`") && c.Name == "psql":
				return ""
			case escapes == 1 && c.Name == "psql" && shell.Listed(clients, fields[0]) && !strings.Contains(strings.TrimSpace(statement), "\n"),
				escapes == 0 && shell.Listed(reading, fields[0]) && !anyListed(inserted, words):
				if act == "" {
					act = "queries that read"
				}
			case escapes == 0 && shell.Listed(reading+" insert", fields[0]), escapes == 0 && fields[0] == "create" && anyListed("table index view", fields[1:min(3, len(fields))]):
				act = "statements that insert or create"
			default:
				return ""
			}
		}
	}
	return act
}

func readRedis(c *call) {
	const reading = `get mget exists ttl pttl type strlen keys scan dbsize info hget hmget hgetall hkeys hlen hscan llen lrange lindex
		scard smembers sismember sscan zcard zrange zrevrange zscore zscan xlen xrange xrevrange xinfo`
	command, plain := strings.ToLower(c.operand(0)), c.only("-h -p -n -u -s -a --user --tls --raw --no-auth-warning")
	if probesIf(c, plain && command == "ping" && len(c.operands) == 1); plain && shell.Listed(reading, command) {
		c.aimDatabase("commands that read", Database{Parameters: []Parameter{
			{"url", c.last("-u").Value, ""}, {"host", c.last("-h").Value, ""}, {"port", c.last("-p").Value, ""},
			{"socket", c.last("-s").Value, ""}, {"user", c.last("--user").Value, ""}, {"database", c.last("-n").Value, ""},
		}})
	}
}

// readSqlite knows the statements that only read.
func readSqlite(c *call) {
	statements := c.from(1)
	if len(statements) == 0 && c.input != nil {
		statements = []shell.Word{*c.input}
	}
	reads := len(statements) > 0 && !c.has("-cmd -init")
	for _, text := range statements {
		lower := strings.ToLower(text.Value)
		reads = reads && !text.Unknown && !strings.Contains(lower, "\n.") && !slices.ContainsFunc([]string{"file", "load_extension", "edit"}, func(function string) bool {
			return strings.Contains(strings.ReplaceAll(lower, " ", ""), function+"(")
		})
		for statement := range strings.SplitSeq(lower, ";") {
			words := append(strings.Fields(statement), "", "")
			reads = reads && (words[0] == "" || shell.Listed("select explain .tables .schema .indexes .indices .headers .header .mode .width .dump .databases", words[0]) ||
				words[0] == "with" && !anyListed("insert update delete replace", strings.FieldsFunc(statement, func(c rune) bool { return c < 'a' || c > 'z' })) ||
				words[0] == "pragma" && shell.Listed("table_info* index_list* foreign_key_list* integrity_check", words[1]))
		}
	}
	if c.exact = true; reads {
		c.raise(Routine, "it only reads a database file")
		c.add(Read, c.operands[:min(1, len(c.operands))]...)
	} else {
		c.raise(Unknown, "it runs statements that guardrun does not read")
		c.add(Mention, c.operands[:min(1, len(c.operands))]...)
	}
}
