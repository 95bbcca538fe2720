package sandbox

import "github.com/guardrun/guardrun/sandbox/linux"

var platform = backEnd{
	init: linux.Init, confined: linux.Confined, prepare: linux.Prepare, abilities: linux.Abilities, canHold: linux.CanHold,
	lendsSockets: linux.LendsSockets,
}
