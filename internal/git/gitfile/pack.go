package gitfile

import (
	"bytes"
	"encoding/binary"
	"io"
	"sort"
)

// PackHas reports whether a pack's .idx file lists an object.
func PackHas(idx io.ReaderAt, id []byte) bool {
	const fanoutSize = 256 * 4
	read := func(at int64, n int) []byte {
		data := make([]byte, n)
		_, _ = idx.ReadAt(data, at) // zeros match no object
		return data
	}
	// Version 1 has no header, and puts an offset before each id.
	fanout, first, stride := int64(0), int64(fanoutSize+4), int64(len(id)+4)
	if string(read(0, 4)) == "\xfftOc" {
		fanout, first, stride = 8, 8+fanoutSize, int64(len(id))
	}
	count := int(binary.BigEndian.Uint32(read(fanout+4*int64(id[0]), 4)))
	_, found := sort.Find(count, func(i int) int { return bytes.Compare(id, read(first+int64(i)*stride, len(id))) })
	return found
}
