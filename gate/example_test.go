package gate_test

import (
	"fmt"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
)

func Example() {
	project, err := roots.At(".")
	if err != nil {
		fmt.Println(err)
		return
	}
	settings := config.Settings{
		Mode: config.ModeAuto, Workspace: config.WorkspaceWrite, Trusted: true,
		Rules: []config.Rule{{Behavior: config.Deny, Text: "Bash(git push *)"}},
	}
	writable := roots.New(project, settings.Workspace, settings.Write)
	g, err := gate.New(gate.Policy{Settings: settings, Roots: writable, Protected: protected.New(writable, nil, nil)})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, line := range []string{"go test ./...", "git stash drop", "make && timeout 60 git push"} {
		verdict := g.Line(gate.Context{Dir: project.Dir, Shell: "bash"}, line, nil)
		fmt.Printf("%s: %s\n", verdict.Behavior, verdict.Reason)
	}
	// Output:
	// allow: go test ./...: it runs the project's code or tools, which auto mode allows
	// ask: git stash drop: it discards work; auto mode asks first
	// deny: timeout 60 git push: it matches the deny rule Bash(git push *)
}
