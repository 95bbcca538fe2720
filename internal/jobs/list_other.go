//go:build !linux

package jobs

// List returns ErrUnsupported.
func List(string) ([]Job, error) { return nil, ErrUnsupported }

// Has reports false.
func Has(string, int) bool { return false }

// ListenerAt returns "".
func ListenerAt(string) string { return "" }
