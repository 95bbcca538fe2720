package shell

// Steers reports whether a variable with that value changes which code a command runs.
func Steers(name, value string) bool {
	return Listed(steeringVariables, name) && !idle(name, value)
}
