//go:build unix

package screen

import (
	"strings"
	"time"
)

// A key is a printable character, or one of these names.
type key string

const (
	keyUp        key = "up"
	keyDown      key = "down"
	keyLeft      key = "left"
	keyRight     key = "right"
	keyPageUp    key = "page up"
	keyPageDown  key = "page down"
	keyHome      key = "home"
	keyEnd       key = "end"
	keyTab       key = "tab"
	keyEnter     key = "enter"
	keyEscape    key = "escape"
	keyInterrupt key = "interrupt"
	keySuspend   key = "suspend"
	keyRefresh   key = "refresh"
)

func keyOf(input string) key {
	switch input {
	case "k", "\x1b[A", "\x1bOA":
		return keyUp
	case "j", "\x1b[B", "\x1bOB":
		return keyDown
	case "l", "\x1b[C", "\x1bOC":
		return keyRight
	case "h", "\x1b[D", "\x1bOD":
		return keyLeft
	case "b", "\x1b[5~":
		return keyPageUp
	case " ", "\x1b[6~":
		return keyPageDown
	case "g", "\x1b[H", "\x1bOH", "\x1b[1~", "\x1b[7~":
		return keyHome
	case "G", "\x1b[F", "\x1bOF", "\x1b[4~", "\x1b[8~":
		return keyEnd
	case "\t", "\x1b[Z":
		return keyTab
	case "\r", "\n":
		return keyEnter
	case "\x1b":
		return keyEscape
	case "\x03":
		return keyInterrupt
	case "\x1a":
		return keySuspend
	case "\x0c":
		return keyRefresh
	}
	if len(input) == 1 && input > " " && input <= "~" {
		return key(input)
	}
	return ""
}

// typing is the keys that arrived at once.
type typing struct {
	keys []key
	at   time.Time
}

// A keyboard turns input into keys. It drops pasted text and the sequences that it does not know.
type keyboard struct {
	partial string // the start of a sequence
	pasting bool
}

func (b *keyboard) read(input string) (keys []key) {
	input, b.partial = b.partial+input, ""
	for input != "" {
		size := sequenceSize(input)
		if size == 0 || input == "\x1b" && b.pasting {
			b.partial = input
			break
		}
		switch sequence := input[:size]; {
		case sequence == "\x1b[200~", sequence == "\x1b[201~":
			b.pasting = sequence == "\x1b[200~"
		case keyOf(sequence) == keyInterrupt, !b.pasting && keyOf(sequence) != "":
			keys = append(keys, keyOf(sequence))
		}
		input = input[size:]
	}
	return keys
}

// sequenceSize returns the bytes of the first key or sequence, or 0 if more must come.
func sequenceSize(input string) int {
	switch {
	case input[0] != '\x1b' || len(input) == 1 || input[1] == '\x1b':
		return 1
	case input[1] != '[' && input[1] != 'O':
		return 2
	}
	end := strings.IndexFunc(input[2:], func(r rune) bool { return r < ' ' || r >= '@' })
	if end < 0 {
		return 0
	} else if input[2+end] < ' ' {
		return 2 + end // it was broken off
	}
	return 3 + end
}
