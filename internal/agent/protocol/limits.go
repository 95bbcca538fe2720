package protocol

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/guardrun/guardrun/internal/base/hint"
)

// The bounds of a hook's input. An agent waits for the answer, and some go ahead
// if it is late.
const (
	maxEvent  = 16 << 20 // bytes: an event holds whole files
	maxValues = 250_000  // of JSON, which take far more memory than their text
	maxCalls  = 10_000
	maxFiles  = 10_000   // of one patch
	maxName   = 32 << 10 // bytes in a path, a tool's name or a session's; no system takes a longer path
	maxNames  = 4 << 20  // bytes in all the paths of a call
)

func tooLarge(what string) error {
	return hint.Wrap(errors.New(what), "split the work into smaller calls")
}

// ReadInput returns the input of an agent's hook, unless it is beyond the bounds.
func ReadInput(input io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(input, maxEvent+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxEvent:
		return nil, tooLarge(fmt.Sprintf("the input is over %d MiB", maxEvent>>20))
	case separators(text) >= maxValues:
		return nil, tooLarge(fmt.Sprintf("the input has over %d JSON values", maxValues))
	}
	return bytes.TrimPrefix(text, []byte("\ufeff")), nil
}

// separators counts the commas of JSON text that are not in a string.
func separators(text []byte) (count int) {
	for i, inString := 0, false; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case c == ',' && !inString:
			count++
		}
	}
	return count
}

func (c Call) checkSize() error {
	longest, total := len(c.Dir), 0
	for _, use := range c.Uses {
		longest, total = max(longest, len(use.Tool), len(use.Arg)), total+len(use.Arg)
	}
	switch {
	case len(c.Uses) > maxFiles:
		return tooLarge(fmt.Sprintf("the patch names over %d files", maxFiles))
	case longest > maxName:
		return fmt.Errorf("a path or a tool's name is over %d KiB", maxName>>10)
	case total > maxNames:
		return tooLarge(fmt.Sprintf("the paths in the patch are over %d MiB in all", maxNames>>20))
	}
	return nil
}
