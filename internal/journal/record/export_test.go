//go:build unix

package record

// SealAtOnce makes the recorder act as if it knew too many files already.
func (r *Recorder) SealAtOnce() { r.maxInodes = 0 }
