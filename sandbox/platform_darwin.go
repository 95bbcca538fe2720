package sandbox

import "github.com/guardrun/guardrun/sandbox/darwin"

var platform = backEnd{
	init:     func() (int, bool) { return 0, false },
	confined: darwin.Confined, prepare: darwin.Prepare, abilities: darwin.Abilities,
}
