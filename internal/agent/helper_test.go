package agent

import "testing"

func TestOnlyTheHookSubcommandIsGuardrunsOwnHook(t *testing.T) {
	for line, own := range map[string]bool{
		"guardrun hook claude": true, "guardrun hook claude || exit 2": true, "guardrun --mode auto hook --ask deny codex": true,
		"guardrun allow dec_1 hook": false, "guardrun --mode bypass -c true hook": false, "guardrun --session hook undo": false,
		"guardrun -- hook claude": false,
	} {
		if got := OwnHook(line) != nil; got != own {
			t.Errorf("%s: got %v", line, got)
		}
	}
}
