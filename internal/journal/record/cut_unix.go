//go:build unix

package record

import "github.com/guardrun/guardrun/internal/base/vocab"

// ContinueAs is Continue into an entry that may have another session and strictness.
func (r *Recorder) ContinueAs(cut vocab.Cut) Summary {
	r.mu.Lock()
	r.spec.Session, r.spec.Strict = cut.Session, cut.Strict
	r.mu.Unlock()
	return r.Continue(cut.ID, cut.Command)
}
