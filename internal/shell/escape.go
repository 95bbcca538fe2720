package shell

import (
	"strconv"
	"strings"
)

// unescape removes each backslash that stands before one of the characters.
func unescape(text, characters string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(characters, text[i+1]) >= 0 {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// unescapeC decodes the escapes of $'...'.
func unescapeC(text string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, `\`)
		if !found || rest == "" {
			return out.String() + text
		}
		out.WriteString(before)
		text = rest[1:]
		if i := strings.IndexByte(`abeEfnrtv\'"?`, rest[0]); i >= 0 {
			out.WriteByte("\a\b\x1b\x1b\f\n\r\t\v\\'\"?"[i])
			continue
		}
		digits, base, most := rest, 8, 3
		if i := strings.IndexByte("xuU", rest[0]); i >= 0 {
			digits, base, most = text, 16, 2<<i
		}
		code, length := leadingNumber(digits, base, most)
		switch {
		case rest[0] == 'c' && text != "":
			out.WriteByte(text[0] & 0x1f)
			text = text[1:]
		case length == 0:
			out.WriteString(`\` + rest[:1])
		case most > 3:
			out.WriteRune(rune(code & 0x1fffff))
			text = digits[length:]
		default:
			out.WriteByte(byte(code & 0xff))
			text = digits[length:]
		}
	}
}

func leadingNumber(text string, base, most int) (value uint64, length int) {
	for length = min(most, len(text)); length > 0; length-- {
		if value, err := strconv.ParseUint(text[:length], base, 32); err == nil {
			return value, length
		}
	}
	return 0, 0
}
