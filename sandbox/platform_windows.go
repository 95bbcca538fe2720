package sandbox

import "github.com/guardrun/guardrun/sandbox/windows"

var platform = backEnd{
	init: func() (int, bool) { return 0, false }, confined: func() bool { return false },
	prepare: windows.Prepare, abilities: windows.Abilities,
}
