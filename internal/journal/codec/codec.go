// Package codec is the encoding that logs and manifests share: frames with a
// checksum, which hold varints and counted texts.
package codec

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"github.com/guardrun/guardrun/internal/journal/disk"
)

const (
	// FrameHead is the size of the length and the checksum that start a frame.
	FrameHead = 8
	maxFrame  = 16 << 20
)

// ErrDamaged is the error for bytes that guardrun cannot have written.
var ErrDamaged = errors.New("its records are damaged")

// A Codec reads fields from Data or appends them to it, so that each layout is
// written down once.
type Codec struct {
	Data            []byte
	Reading, Failed bool
}

// Number carries an integer.
func Number[T ~byte | int | int64 | uint32 | uint64](c *Codec, field *T) {
	if !c.Reading {
		c.Data = binary.AppendUvarint(c.Data, uint64(*field))
		return
	}
	n, size := binary.Uvarint(c.Data)
	if size <= 0 {
		c.Failed = true
		return
	}
	*field, c.Data = T(n), c.Data[size:]
}

// count carries the length of something that takes a byte for each element.
func (c *Codec) count(n int) int {
	Number(c, &n)
	if c.Reading && (c.Failed || n < 0 || n > len(c.Data)) {
		c.Failed = true
		return 0
	}
	return n
}

// Text carries a string of any bytes.
func (c *Codec) Text(field *string) {
	if n := c.count(len(*field)); c.Reading {
		*field, c.Data = string(c.Data[:n]), c.Data[n:]
	} else {
		c.Data = append(c.Data, *field...)
	}
}

// Texts carries a list of strings.
func (c *Codec) Texts(field *[]string) {
	if n := c.count(len(*field)); c.Reading && n > 0 {
		*field = make([]string, n)
	}
	for i := range *field {
		c.Text(&(*field)[i])
	}
}

// Flag carries a truth value.
func (c *Codec) Flag(field *bool) {
	var n byte
	if *field {
		n = 1
	}
	Number(c, &n)
	*field = n != 0
}

// Version carries a file's version.
func (c *Codec) Version(v *disk.Version) {
	Number(c, &v.Inode)
	Number(c, &v.Size)
	Number(c, &v.Modified)
}

// State carries a file's state.
func (c *Codec) State(s *disk.State) {
	Number(c, &s.Mode)
	Number(c, &s.UID)
	Number(c, &s.GID)
	Number(c, &s.Device)
	Number(c, &s.Links)
	c.Version(&s.Version)
	Number(c, &s.Changed)
	c.Text(&s.Target)
	c.Text(&s.Sum)
}

// Frame appends what fill encodes, behind its length and checksum.
func (c *Codec) Frame(fill func()) {
	start := len(c.Data)
	c.Data = append(c.Data, make([]byte, FrameHead)...)
	fill()
	payload := c.Data[start+FrameHead:]
	binary.LittleEndian.PutUint32(c.Data[start:], uint32(len(payload)))
	binary.LittleEndian.PutUint32(c.Data[start+4:], crc32.ChecksumIEEE(payload))
}

// ReadFrame returns the next frame's payload, in buffer if it fits. The error
// is io.EOF at the end, and io.ErrUnexpectedEOF for a frame that is cut short.
func ReadFrame(in io.Reader, buffer []byte) ([]byte, error) {
	var head [FrameHead]byte
	if _, err := io.ReadFull(in, head[:]); err != nil {
		return nil, err
	}
	size := int(binary.LittleEndian.Uint32(head[:]))
	if size > maxFrame {
		return nil, ErrDamaged
	}
	payload := slices.Grow(buffer[:0], size)[:size]
	if _, err := io.ReadFull(in, payload); err != nil || size == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	if binary.LittleEndian.Uint32(head[4:]) != crc32.ChecksumIEEE(payload) {
		return nil, ErrDamaged
	}
	return payload, nil
}
