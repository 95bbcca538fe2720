package gate

import (
	"github.com/guardrun/guardrun/internal/command/program"
	"github.com/guardrun/guardrun/internal/command/shell"
	"github.com/guardrun/guardrun/roots"
)

// maxSweeps bounds the sweeps of one request.
const maxSweeps = 100

// noteSweeps resolves the places in which git will discard files.
func (s step) noteSweeps(use program.Use, scope shell.Scope) {
	for _, sweep := range use.Sweeps {
		dir := chdir(scope, use.Dir).Dir()
		if dir == "" || len(s.sweeps) == maxSweeps {
			return
		}
		if sweep.Path == "" {
			sweep.Path = roots.Find(dir).Dir
		}
		if at, ok := s.locate(program.Path{Word: shell.Word{Value: sweep.Path}, Entry: true}, dir); ok && sweep.Path != "" {
			sweep.Path = at.path
			s.sweeps = append(s.sweeps, sweep)
		}
	}
}
