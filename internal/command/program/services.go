package program

import (
	"slices"

	"github.com/guardrun/guardrun/internal/command/shell"
)

const onlyFiles = "it works on local files, and reaches no account or cluster"

// services are the clients of clusters, clouds and virtual machines.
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
