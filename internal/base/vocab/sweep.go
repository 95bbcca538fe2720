package vocab

// A Sweep is git throwing away, at and below a path, files that it picks itself.
type Sweep struct {
	Path string
	// Edited files differ from the index. Untracked and Ignored ones are not in it,
	// and count inside such folders only with Folders.
	Edited, Untracked, Ignored, Folders bool
	// Staged is set if what is staged goes too.
	Staged bool
}
