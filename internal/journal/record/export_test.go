//go:build unix

package record

// SealAtOnce makes the recorder and its log act as if they knew too many files already.
func (r *Recorder) SealAtOnce() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.maxInodes = 0; r.begin() == nil {
		r.log.MaxRows = 0
	}
}
