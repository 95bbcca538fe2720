//go:build !linux

package jobs

// List returns ErrUnsupported.
func List(string) ([]Job, error) { return nil, ErrUnsupported }

// Has reports false.
func Has(string, int) bool { return false }

// ListenerAt returns "".
func ListenerAt(string) string { return "" }

// SessionOf returns 0.
func SessionOf(int) SessionKey { return 0 }

// End returns ErrUnsupported.
func End(string, []Job) ([]Job, error) { return nil, ErrUnsupported }
