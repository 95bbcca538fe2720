package secret

// Scrub returns env without the withheld variables.
func Scrub(env, keep, drop []string) []string {
	return without(env, Withheld(env, "", keep, drop), nil)
}
