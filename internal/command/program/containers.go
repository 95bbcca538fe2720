package program

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/command/shell"
)

// containers are the clients of container engines.
var containers = []entry{{
	names: "docker docker-compose podman podman-compose nerdctl buildah kind", operands: Mention, exact: true, read: readContainers,
	values: "-f -p --file --project-name --profile --env-file",
}}

func readContainers(c *call) {
	composes := c.operand(0) == "compose" && shell.Listed("config version", c.operand(1)) || strings.HasSuffix(c.Name, "compose") && shell.Listed("config version", c.operand(0))
	if composes || c.operand(0) == "help" {
		c.raise(Routine, onlyFiles)
		if at := slices.IndexFunc(c.args, func(w shell.Word) bool { return w.Value == "config" }); at >= 0 {
			c.parse(&entry{values: "-o --output"}, c.args[at+1:])
			c.add(Write, c.valuesOf("-o --output")...)
		}
		return
	}
	c.raise(Irreversible, daemon)
	usesDaemon(c)
	if verb := inspectingWords(c); verb > 0 {
		// podman takes its global options after the verb too, and some name a program or another engine.
		c.Steered = c.has("--runtime* --conmon --hooks-dir --config --module --url --connection --host --context --root --runroot --storage* --network-cmd-path --ssh --address --out")
		if !c.Steered {
			c.Aim = &Aim{Kind: vocab.ActInspect, Act: c.Name + " reading from", Verb: shell.Values(c.words[:verb])}
		}
	}
}

// inspectingWords returns how many words of the command, with the program, say that it only
// reads from the engine. It is 0 for any other command.
func inspectingWords(c *call) int {
	const (
		objects = "container image volume network system context pod service node stack"
		reading = "ps ls list logs inspect images info version top port stats history diff df events show"
	)
	rest := c.words[1:]
	isCompose := strings.HasSuffix(c.Name, "compose")
	if len(rest) > 0 && !isCompose && shell.Listed(objects+" compose", rest[0].Value) {
		isCompose, rest = rest[0].Value == "compose", rest[1:]
	}
	if isCompose {
		var options call
		options.parse(&entry{values: "-f -p --file --project-name --profile --env-file --project-directory", ordered: true}, rest)
		if rest = options.operands; !options.only("-f -p --file --project-name --profile --env-file --project-directory") {
			return 0
		}
	}
	count := len(c.words) - len(rest) + 1
	if c.Name == "kind" || c.Name == "buildah" || len(rest) == 0 || !shell.Listed(reading, rest[0].Value) || shell.Join(c.words[:count]).Unknown {
		return 0
	}
	return count
}
