package filepolicy

// IsHookName reports whether git runs a file of that name as a hook.
func IsHookName(name string) bool { return matchesEnd(hookNames, []string{name}) }
