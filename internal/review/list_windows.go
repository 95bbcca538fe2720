package review

// List returns the sessions, the latest last. Windows keeps no changes, so they are those with a trail.
func List() ([]Summary, error) {
	l := listing{}
	err := l.readTrails()
	return l.sorted(), err
}
