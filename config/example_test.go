package config_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/guardrun/guardrun/config"
)

// What tightens applies at once. An allow rule waits until the project is trusted.
func Example() {
	project, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(project) }()
	// Keep the example away from the real settings and records.
	_ = os.Setenv("XDG_CONFIG_HOME", filepath.Join(project, "config"))
	_ = os.Setenv("XDG_STATE_HOME", filepath.Join(project, "state"))

	sources := config.Sources{Project: project, Repository: project, Options: config.Options{Mode: "accept-edits"}}
	_ = config.AddRules(sources, config.ScopeProject, config.Deny, "Bash(git push *)")
	_ = config.AddRules(sources, config.ScopeProject, config.Allow, "Bash(make *)")

	settings, _ := config.Load(sources)
	fmt.Println(settings.Mode, settings.Trusted)
	for _, rule := range settings.Rules {
		fmt.Println(rule.Behavior, rule.Text)
	}

	values, _ := config.Explain(sources)
	for _, value := range values {
		if value.Waiting {
			fmt.Println("waiting:", value.Key, value.Text)
		}
	}
	// Output:
	// acceptEdits false
	// deny Bash(git push *)
	// waiting: rules.allow Bash(make *)
}
