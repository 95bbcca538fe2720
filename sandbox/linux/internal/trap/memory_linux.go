package trap

import (
	"bytes"
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// errUnreadable says that the caller has closed itself to inspection, or is gone.
var errUnreadable = errors.New("the caller cannot be inspected")

// page divides the size of every page, so a read within it succeeds or fails
// as a whole.
const page = 4096

// read fills buffer from the caller's memory.
func (c *call) read(address uint64, buffer []byte) error {
	if len(buffer) == 0 {
		return nil
	}
	local := []unix.Iovec{{Base: &buffer[0], Len: uint64(len(buffer))}}
	n, err := unix.ProcessVMReadv(int(c.tid), local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(buffer)}}, 0)
	switch {
	case err != nil && !errors.Is(err, unix.EFAULT):
		return errUnreadable
	case n != len(buffer):
		return unix.EFAULT
	}
	c.noteInput(address, buffer)
	return nil
}

// words fills values from the caller's memory.
func (c *call) words(address uint64, values []uint64) error {
	return c.read(address, unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), 8*len(values)))
}

// text reads a C string of fewer than limit bytes.
func (c *call) text(address uint64, limit int) (string, error) {
	var last window
	text, err := c.textIn(&last, address, limit)
	if err == nil {
		c.trimInput(int(address-last.start) + len(text) + 1)
	}
	return text, err
}

// A window is the part of the caller's memory that was read last. It ends with its page.
type window struct {
	start   uint64
	content []byte
}

// textIn is text for one of many strings. They mostly lie side by side, so one read serves several.
func (c *call) textIn(w *window, address uint64, limit int) (string, error) {
	var text []byte
	for len(text) < limit {
		if address-w.start >= uint64(len(w.content)) {
			*w = window{address, c.scratch[:page-address%page]}
			if err := c.read(address, w.content); err != nil {
				return "", err
			}
		}
		part, _, ends := bytes.Cut(w.content[address-w.start:], []byte{0})
		if ends && len(text)+len(part) < limit {
			return string(text) + string(part), nil
		}
		text, address = append(text, part...), address+uint64(len(part))
	}
	return "", unix.ENAMETOOLONG
}

// texts reads an argument list.
func (c *call) texts(address uint64) ([]string, error) {
	const maxOne, maxAll = 32 * page, 8 << 20 // above what execve takes
	var list []string
	var pointers [64]uint64
	var last window
	for total := 0; address != 0 && total < maxAll; {
		chunk := pointers[:max(min(len(pointers), int(page-address%page)/8), 1)]
		if err := c.words(address, chunk); err != nil {
			return nil, err
		}
		for _, pointer := range chunk {
			if pointer == 0 {
				return list, nil
			}
			text, err := c.textIn(&last, pointer, maxOne)
			if err != nil {
				return nil, err
			}
			list, total = append(list, text), total+len(text)+8
		}
		address += uint64(8 * len(chunk))
	}
	return list, nil
}
