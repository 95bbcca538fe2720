// Package portowner lets lsof and fuser find who has a port.
//
// Landlock closes to a command the descriptors of all processes outside it, the servers
// of earlier commands too. So for a line that names one of those tools, guardrun looks
// before it confines itself, and stands in for the tool by a link to its own executable.
// Where that finds nobody, or does not know an argument, the real tool runs.
package portowner
