// Package launch starts an agent whose commands go through guardrun.
package launch
