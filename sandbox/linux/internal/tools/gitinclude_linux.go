package tools

import (
	"github.com/guardrun/guardrun/internal/base/smallfile"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/policy/filepolicy"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/sandbox/linux/internal/trap"
)

// includedTexts returns what the files that git's config includes hold now.
func includedTexts(files *filepolicy.Policy) map[string]string {
	texts := map[string]string{}
	for _, entry := range files.Protected.Entries {
		if entry.Kind == protected.GitInclude {
			texts[entry.Path] = smallfile.Text(entry.Path)
		}
	}
	return texts
}

// checkOut returns the writer for git's checkout of an included file. git has removed
// the old file by then, so a refused text gives way to the one that the command found.
func (t *tools) checkOut(path string) trap.TextWriter {
	return func(file int, text []byte) *filepolicy.Refusal {
		failure := func(reason string) *filepolicy.Refusal {
			return &filepolicy.Refusal{Blocked: vocab.Blocked{Act: "write", Target: path, Reason: reason, Hint: "ask the user to check it out"}}
		}
		refusal := t.files.CheckCheckout(path, t.included[path], string(text))
		if len(text) > trap.MaxText {
			refusal = failure("git's config includes it, and it is too long to be checked")
		}
		if refusal != nil {
			text = []byte(t.included[path])
		}
		if replaceText(file, text) {
			return refusal
		}
		return failure("the disk did not take it")
	}
}
