package program

import (
	"slices"

	"github.com/guardrun/guardrun/internal/command/shell"
)

const onlyFiles = "it works on local files, and reaches no account or cluster"

const showsLogin = "it only says who is logged in"

// asksWhoIsLoggedIn reports whether a client only names its account, and shows no token.
func asksWhoIsLoggedIn(c *call) bool {
	return c.only("--json --text") && slices.Contains(map[string][]string{
		"claude": {"auth status"}, "codex": {"login status"}, "opencode": {"auth list", "auth ls"}, "cursor-agent": {"status", "whoami"},
		"aws": {"sts get-caller-identity"}, "gcloud": {"auth list"}, "az": {"account show"}, "fly": {"auth whoami"}, "flyctl": {"auth whoami"},
		"heroku": {"whoami", "auth:whoami"}, "vercel": {"whoami"}, "wrangler": {"whoami"}, "railway": {"whoami"}, "pulumi": {"whoami"},
		"firebase": {"login:list"}, "modal": {"profile current"},
	}[c.Name], shell.Join(c.operands).Value)
}

// services are the clients of clusters, clouds and virtual machines.
var services = []entry{
	{names: "kubectl helm kustomize oc", values: "-n -f -o --namespace --context --kubeconfig --values --set", operands: Mention, exact: true, read: readCluster},
	{
		names: `aws gcloud gsutil bq az terraform tofu terragrunt pulumi cdk sam serverless sst ansible ansible-playbook eksctl flyctl fly
			heroku vercel netlify wrangler firebase doctl vault supabase railway convex stripe argocd flux rclone s3cmd
			modal sky runpodctl kaggle databricks snowsql azd azcopy oci hcloud linode-cli scw ibmcloud aliyun koyeb amplify eb pscale neonctl
			nomad consul helmfile skaffold istioctl velero packer twilio sbatch srun scancel qsub qdel`,
		operands: Mention, exact: true, read: func(c *call) {
			local := map[string]string{
				"terraform": "fmt validate", "sam": "build", "wrangler": "dev types", "cdk": "synth ls", "tofu": "fmt validate", "vercel": "build",
				"netlify": "build", "firebase": "emulators:start", "convex": "codegen", "packer": "fmt validate",
			}[c.Name]
			if c.Name == "supabase" && c.operand(0) == "migration" && c.operand(1) == "new" || shell.Listed(local+" version help", c.operand(0)) && !c.has("--remote") {
				c.raise(Routine, "")
			} else if asksWhoIsLoggedIn(c) {
				c.raise(Routine, showsLogin)
				c.Online = true
			} else {
				c.raise(Irreversible, "it is a client for a cloud account")
			}
		},
	},
	{names: "minikube vagrant colima limactl k3d orb", class: Irreversible, why: "it works with virtual machines or containers outside the sandbox", operands: Mention},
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
