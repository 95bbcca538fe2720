// Package patch writes changes to files in the form that git apply reads.
package patch

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/ascii85"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/guardrun/guardrun/internal/base/display"
)

// Style says who reads a patch.
type Style int

// On a terminal no byte of a file is sent as it is, and binary files are only named.
const (
	Plain Style = iota
	Terminal
	Coloured
)

// File is a file on one side of a change. Without a Name there is none.
type File struct {
	Name                string
	Symlink, Executable bool
	Content             []byte
}

func (f File) mode() string {
	switch {
	case f.Symlink:
		return "120000"
	case f.Executable:
		return "100755"
	}
	return "100644"
}

// A Sink takes the changes of some work, file by file.
type Sink interface {
	Remark(text string)
	Change(before, after File)
	// Aside takes a change that git apply could not make.
	Aside(before, after File)
	Flush() error
}

// Writer writes one patch.
type Writer struct {
	out    *bufio.Writer
	style  Style
	margin string // before each line
}

// NewWriter returns a Writer, which must be flushed.
func NewWriter(out io.Writer, style Style) *Writer {
	return &Writer{out: bufio.NewWriter(out), style: style}
}

// Flush returns the first error of any write.
func (w *Writer) Flush() error { return w.out.Flush() }

const bold, red, green, yellow, cyan = "1", "31", "32", "33", "36"

func (w *Writer) line(colour, text string) {
	if w.style != Plain {
		cells := strings.Split(text, "\t")
		for i := range cells {
			cells[i] = display.Visible(cells[i])
		}
		text = strings.Join(cells, "\t")
	}
	if w.style == Coloured && colour != "" {
		text = "\x1b[" + colour + "m" + text + "\x1b[m"
	}
	fmt.Fprintln(w.out, w.margin+text)
}

// Remark writes a line that is no part of any change.
func (w *Writer) Remark(text string) {
	w.line(yellow, "# "+display.Visible(text))
}

// Aside is Change in lines that git apply passes over.
func (w *Writer) Aside(before, after File) {
	aside := *w
	aside.margin = "# "
	aside.Change(before, after)
}

// Change writes the difference between two files, if there is any.
func (w *Writer) Change(before, after File) {
	both, same := before.Name != "" && after.Name != "", bytes.Equal(before.Content, after.Content)
	if both && before.Symlink != after.Symlink {
		w.Change(before, File{})
		w.Change(File{}, after)
		return
	}
	if same && before.Name == after.Name && before.mode() == after.mode() {
		return
	}
	from, to := quote("a/"+before.Name), quote("b/"+after.Name)
	switch {
	case before.Name == "":
		w.line(bold, "diff --git "+quote("a/"+after.Name)+" "+to)
		w.line(bold, "new file mode "+after.mode())
		from = "/dev/null"
	case after.Name == "":
		w.line(bold, "diff --git "+from+" "+quote("b/"+before.Name))
		w.line(bold, "deleted file mode "+before.mode())
		to = "/dev/null"
	default:
		w.line(bold, "diff --git "+from+" "+to)
	}
	if both && before.mode() != after.mode() {
		w.line(bold, "old mode "+before.mode())
		w.line(bold, "new mode "+after.mode())
	}
	if both && before.Name != after.Name {
		w.line(bold, "rename from "+quote(before.Name))
		w.line(bold, "rename to "+quote(after.Name))
	}
	switch {
	case same:
	case !Binary(before, after):
		w.line(bold, "--- "+from+tabAfter(from))
		w.line(bold, "+++ "+to+tabAfter(to))
		w.hunks(before.Content, after.Content)
	case w.style == Plain && w.margin == "":
		fmt.Fprintf(w.out, "index %x..%x\nGIT binary patch\n", before.id(), after.id())
		w.literal(after.Content)
		w.literal(before.Content)
	default:
		w.line("", "Binary files "+from+" and "+to+" differ")
	}
}

// tabAfter ends a name with a space in it, for patch(1).
func tabAfter(name string) string {
	if strings.Contains(name, " ") {
		return "\t"
	}
	return ""
}

// Binary reports whether the difference between two files is no text.
func Binary(before, after File) bool {
	return bytes.IndexByte(before.Content, 0) >= 0 || bytes.IndexByte(after.Content, 0) >= 0
}

// Hunks returns the lines of the difference between two texts. Each starts with one
// of @, -, +, a backslash and a space.
func Hunks(before, after []byte) []string {
	const headerLines = 3
	lines := strings.Split(strings.TrimSuffix(string(diff.Diff("", before, "", after)), "\n"), "\n")
	return lines[min(headerLines, len(lines)):]
}

func (w *Writer) hunks(before, after []byte) {
	colours := map[byte]string{'@': cyan, '-': red, '+': green}
	for _, line := range Hunks(before, after) {
		w.line(colours[line[0]], line)
	}
}

// id returns the name that git gives the content.
func (f File) id() (id [sha1.Size]byte) {
	if f.Name == "" {
		return id
	}
	return sha1.Sum(append(fmt.Appendf(nil, "blob %d\x00", len(f.Content)), f.Content...))
}

// literal writes a whole content, compressed, in git's alphabet for base 85.
func (w *Writer) literal(content []byte) {
	const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
	const lengths = 10 // a line's length is a letter, from A for 1
	var packed bytes.Buffer
	compressor := zlib.NewWriter(&packed)
	_, _ = compressor.Write(content)
	_ = compressor.Close()
	fmt.Fprintf(w.out, "literal %d\n", len(content))
	for chunk := range slices.Chunk(packed.Bytes(), 52) {
		padded := append(chunk, make([]byte, -len(chunk)&3)...)
		digits := make([]byte, ascii85.MaxEncodedLen(len(padded)))
		line := bytes.ReplaceAll(digits[:ascii85.Encode(digits, padded)], []byte("z"), []byte("!!!!!"))
		for i := range line {
			line[i] = alphabet[line[i]-'!']
		}
		fmt.Fprintf(w.out, "%c%s\n", alphabet[lengths+len(chunk)-1], line)
	}
	fmt.Fprintln(w.out)
}

// quote writes a name as git does.
func quote(name string) string {
	var out strings.Builder
	for _, b := range []byte(name) {
		switch {
		case b == '"' || b == '\\':
			out.WriteString(`\` + string(b))
		case b < ' ' || b > '~':
			fmt.Fprintf(&out, `\%03o`, b)
		default:
			out.WriteByte(b)
		}
	}
	if out.Len() == len(name) {
		return name
	}
	return `"` + out.String() + `"`
}
