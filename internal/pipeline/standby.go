package pipeline

import (
	"os"
	"sync"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/command/shellflag"
	"github.com/guardrun/guardrun/internal/warmstart"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
	"github.com/guardrun/guardrun/sandbox"
)

// A headStart is what is done beside the gate. Whichever of the two first needs
// the paths that are always hidden looks for them.
type headStart struct {
	sandbox.Standby
	always func() protected.Paths
}

func startAhead(writes func() bool) headStart {
	always := sync.OnceValue(protected.Always)
	guess := func() bool {
		warmstart.GrowStack()
		return writes()
	}
	return headStart{sandbox.StandBy(guess, always), always}
}

// shellWrites guesses, before any setting has been read, whether a shell with
// these arguments will need a supervisor. A wrong guess costs only time.
func shellWrites(args []string) bool {
	const long = 16 << 10
	call, err := shellflag.Parse("bash", args)
	if err != nil || call.Input != shellflag.Line || len(call.Text) > long {
		return err == nil && call.Input != shellflag.None
	}
	if wrapped, ok := agent.Unwrap(call.Text); ok {
		call.Text = wrapped.Command
	}
	return writes(func(g *gate.Gate, ctx gate.Context) gate.Verdict { return g.Line(ctx, call.Text, nil) })
}

// programWrites is shellWrites for an argument list.
func programWrites(argv []string) bool {
	const long = 1000
	return len(argv) > long || writes(func(g *gate.Gate, ctx gate.Context) gate.Verdict { return g.Program(ctx, argv) })
}

func writes(judge func(*gate.Gate, gate.Context) gate.Verdict) bool {
	dir := currentDir()
	g, err := gate.New(gate.Policy{
		Settings: config.Settings{Mode: config.ModeBypass},
		Roots: roots.Roots{Project: roots.Project{Dir: dir}, Workspace: config.WorkspaceWrite, Places: []roots.Root{
			{Path: os.DevNull, Zone: roots.Device}, {Path: os.TempDir(), Zone: roots.Temporary},
		}},
	})
	return err == nil && judge(g, gate.Context{Dir: dir, Env: os.Environ()}).Reach == gate.ReachRoots
}
