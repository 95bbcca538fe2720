// Package signals makes a Go process between a caller and its command behave
// as if it were not there.
package signals
