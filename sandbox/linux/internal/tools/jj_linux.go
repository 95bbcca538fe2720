package tools

import (
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
	"github.com/guardrun/guardrun/sandbox/linux/internal/trap"
)

// rewriteConfig returns the writer for jj, which writes git's config in place and takes no
// lock. A refused text leaves the old one.
func (t *tools) rewriteConfig(path string) trap.TextWriter {
	return func(file int, text []byte) *filepolicy.Refusal {
		failure := func(reason string) *filepolicy.Refusal {
			return &filepolicy.Refusal{Blocked: vocab.Blocked{
				Act: "write", Target: path, Reason: reason, Hint: "use git remote or git config", Want: vocab.Want{Kind: vocab.WantGitConfig},
			}}
		}
		before, err := smallfile.Read("/proc/self/fd/"+strconv.Itoa(file), trap.MaxText)
		switch {
		case err != nil || len(text) > trap.MaxText:
			return failure("it is too long to be checked")
		case len(text) == 0:
			return failure("no text came")
		case t.files.CommitsConfig(path):
			if refusal := t.files.CheckConfig(path, string(before), string(text)); refusal != nil {
				return refusal
			}
		}
		if !replaceText(file, text) {
			replaceText(file, before)
			return failure("the disk did not take it")
		}
		return nil
	}
}

// replaceText empties the file first, since two harmless texts can join into a harmful one.
// If it fails, the file is empty.
func replaceText(file int, text []byte) bool {
	if unix.Ftruncate(file, 0) == nil {
		if n, err := unix.Pwrite(file, text, 0); err == nil && n == len(text) {
			return true
		}
	}
	_ = unix.Ftruncate(file, 0)
	return false
}
