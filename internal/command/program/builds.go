package program

import (
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

// judgeBuild knows the goals and properties by which the plugins of Maven, Gradle and sbt
// reach a registry, a cluster or a repository without a word such as push.
func judgeBuild(c *call) {
	readGoals(c)
	for _, goal := range c.operands {
		words := tokens(goal.Value)
		if plugin := strings.Split(goal.Value, ":"); strings.HasPrefix(c.Name, "mvn") && len(plugin) > 2 { // GROUP:PLUGIN[:VERSION]:GOAL
			name, _, _ := strings.Cut(plugin[len(plugin)-1], "@")
			words = tokens(strings.NewReplacer("-maven-plugin", "", "maven-", "", "-plugin", "").Replace(plugin[1]) + ":" + name)
		} else if c.Name == "sbt" && !onlyChecks(words) { // its paths are projects and configurations
			c.judgeName(words)
		}
		has := func(list string) bool { return anyListed(list, words) }
		switch {
		case onlyChecks(words) || has("help dry"):
		case has("jib") && !has("tar docker"):
			c.raise(Risky, "its goal pushes an image to a registry")
		case has("k8s oc kubernetes openshift fabric8 helm") && has("apply install upgrade uninstall watch"),
			has("scm") && has("checkin tag branch untag"), has("release") && has("prepare perform stage branch repository repositories"),
			has("sonar sonarqube coveralls jreleaser") && !has("config assemble changelog checksum"), has("liquibase") && has("update"):
			c.raise(Risky, "its goal changes something on a server")
		}
	}
	for i, arg := range c.args {
		key, value, _ := strings.Cut(strings.ToLower(arg.Value), "=")
		isOption := strings.HasPrefix(key, "-") || i > 0 && shell.Listed("-D -P", c.args[i-1].Value)
		words := tokens(strings.NewReplacer("-D", "", "-P", "").Replace(arg.Value[:min(len(key), len(arg.Value))]))
		if isOption && value != "false" && !anyListed("skip no dry disable", words) && anyListed("push publish deploy", words[max(len(words)-2, 0):]) &&
			(value == "" || value == "true") || arg.Value == "--scan" {
			c.raise(Risky, "one of its options makes it push or publish")
		}
	}
}
