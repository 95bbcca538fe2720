package program

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

const onlyFiles = "it works on local files, and reaches no account or cluster"

// services are the clients of clusters, clouds, containers and databases.
var services = []entry{
	{names: "kubectl helm kustomize oc", values: "-n -f -o --namespace --context --kubeconfig --values --set", operands: Mention, exact: true, read: readCluster},
	{
		names: `aws gcloud gsutil bq az terraform tofu terragrunt pulumi cdk sam serverless sst ansible ansible-playbook eksctl flyctl fly
			heroku vercel netlify wrangler firebase doctl vault supabase railway convex stripe argocd flux rclone s3cmd`,
		operands: Mention, exact: true, read: func(c *call) {
			local := map[string]string{
				"terraform": "fmt validate", "sam": "build", "wrangler": "dev types", "cdk": "synth ls", "tofu": "fmt validate", "vercel": "build",
				"netlify": "build", "firebase": "emulators:start", "convex": "codegen",
			}[c.Name]
			if c.Name == "supabase" && c.operand(0) == "migration" && c.operand(1) == "new" || shell.Listed(local+" version help", c.operand(0)) && !c.has("--remote") {
				c.raise(Routine, "")
			} else {
				c.raise(Irreversible, "it is a client for a cloud account")
			}
		},
	},
	{names: "docker docker-compose podman podman-compose nerdctl buildah kind", values: "-f -p --file --project-name --profile --env-file", operands: Mention, exact: true, read: func(c *call) {
		composes := c.operand(0) == "compose" && shell.Listed("config version", c.operand(1)) || strings.HasSuffix(c.Name, "compose") && shell.Listed("config version", c.operand(0))
		if composes || c.operand(0) == "help" {
			c.raise(Routine, onlyFiles)
			return
		}
		c.raise(Irreversible, daemon)
		usesDaemon(c)
	}},
	{names: "minikube vagrant colima limactl k3d orb", class: Irreversible, why: "it works with virtual machines or containers outside the sandbox", operands: Mention},
	{
		names: "psql mysql mariadb mysqladmin mongo mongosh mongorestore redis-cli valkey-cli dropdb dropuser createdb pg_restore cqlsh clickhouse-client sqlcmd turso",
		class: Irreversible, why: "it is a client for a database server",
	},
	{names: "pg_isready", class: Routine, why: "it only asks whether a server is up", online: true},
	{names: "sqlite3", single: true, values: "-separator -newline -nullvalue -cmd -init", read: readSqlite},
}

func readCluster(c *call) {
	verb := c.operand(0)
	c.Steered = c.has("--kubeconfig --post-renderer --enable-exec --enable-alpha-plugins") || c.anyOperand("plugin")
	local := shell.Listed("kustomize completion help", verb) || verb == "version" && c.has("--client") ||
		verb == "config" && shell.Listed("current-context get-contexts get-clusters", c.operand(1)) ||
		verb == "create" && slices.Contains(shell.Values(c.valuesOf("--dry-run")), "client")
	switch c.Name {
	case "helm":
		local = shell.Listed("template lint version show package create dependency dep env help", verb) && !c.has("--validate --dry-run")
	case "kustomize":
		local = true
	}
	if local && !c.Steered {
		c.raise(Routine, "it reaches no cluster")
	} else {
		c.raise(Irreversible, "it is a client for a cluster")
	}
	c.distrust(c.operands)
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
