// Package process makes a Go process between a caller and its command behave
// as if it were not there: signals go down, and the way of ending comes up.
package process
