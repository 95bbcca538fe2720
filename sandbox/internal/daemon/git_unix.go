//go:build unix

package daemon

import "strconv"

// configureGit gives git a setting that outranks those of its files.
func (e *variables) configureGit(key, value string) {
	count, _ := strconv.Atoi(e.get("GIT_CONFIG_COUNT"))
	e.set("GIT_CONFIG_KEY_"+strconv.Itoa(count), key)
	e.set("GIT_CONFIG_VALUE_"+strconv.Itoa(count), value)
	e.set("GIT_CONFIG_COUNT", strconv.Itoa(count+1))
}
