package restore

// confined calls work. Seatbelt confines only a whole process, so here an undo
// relies on following no symlink.
func confined(_ []string, work func() error) error { return work() }
