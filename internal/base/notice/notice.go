// Package notice prints guardrun's own messages on stderr.
package notice

import (
	"fmt"
	"os"

	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/hint"
)

// Warn prints an error with its hint.
func Warn(err error) {
	Say(err.Error(), hint.Of(err))
}

// Say prints a message, and the next thing to do. Either may be empty, and
// each stays on one line whatever it quotes.
func Say(message, next string) {
	var text string
	if message != "" {
		text = "guardrun: " + display.Visible(message) + "\n"
	}
	if next != "" {
		text += "guardrun: hint: " + display.Visible(next) + "\n"
	}
	fmt.Fprint(os.Stderr, text)
}
