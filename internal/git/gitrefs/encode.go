package gitrefs

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
)

// Encode returns the table's file. It has at most one block of refs and one of
// logs, and so needs no index; git lays the records out anew when it compacts.
func (t *Table) Encode() ([]byte, error) {
	header := []byte("REFT\x01\x00\x00\x00")
	header = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(header, t.Min), t.Max)
	if t.IDSize == sha256Size {
		header = append(header, "s256"...)
		header[4] = 2
	}
	refs, logs := blockWriter{idSize: t.IDSize}, blockWriter{idSize: t.IDSize}
	for _, name := range slices.Sorted(maps.Keys(t.Refs)) {
		refs.ref(name, t.Refs[name])
	}
	for _, name := range slices.Sorted(maps.Keys(t.Logs)) {
		for _, index := range slices.Backward(slices.Sorted(maps.Keys(t.Logs[name]))) {
			logs.logEntry(name, t.Logs[name][index])
		}
	}
	blockSize := max(4096, len(header)+blockHeaderSize+max(len(refs.records), len(logs.records))+restartsSize)
	if blockSize > maxBlockSize {
		return nil, errors.New("too many refs change at once")
	}
	header[5], header[6], header[7] = byte(blockSize>>16), byte(blockSize>>8), byte(blockSize)

	file, tail := bytes.NewBuffer(slices.Clone(header)), make([]byte, footerTailSize-4)
	first := len(header)
	if len(refs.records) > 0 {
		head, body := refs.finish('r', first)
		file.Write(append(head, body...))
		first = 0
	}
	if len(logs.records) > 0 {
		binary.BigEndian.PutUint64(tail[logPositionAt:], uint64(file.Len()-first))
		head, body := logs.finish('g', first)
		file.Write(head)
		deflated := zlib.NewWriter(file)
		_, _ = deflated.Write(body) // a buffer takes everything
		_ = deflated.Close()
	}
	footer := slices.Concat(header, tail)
	file.Write(binary.BigEndian.AppendUint32(footer, crc32.ChecksumIEEE(footer)))
	return file.Bytes(), errors.Join(refs.err, logs.err)
}

// restartsSize is that of a block's end: the offset of the first record, and the count 1.
const restartsSize = 3 + 2

type blockWriter struct {
	idSize  int
	records []byte
	err     error
}

// finish returns the block's header and the rest. Offsets count from lead
// bytes before the block.
func (b *blockWriter) finish(blockType byte, lead int) (head, body []byte) {
	lead += blockHeaderSize
	body = append(slices.Clone(b.records), 0, 0, byte(lead), 0, 1)
	return binary.BigEndian.AppendUint32(nil, uint32(blockType)<<24|uint32(lead+len(body))), body
}

func (b *blockWriter) number(n int) {
	digits := []byte{byte(n & 0x7f)}
	for n >>= 7; n > 0; n >>= 7 {
		n--
		digits = append(digits, 0x80|byte(n&0x7f))
	}
	slices.Reverse(digits)
	b.records = append(b.records, digits...)
}

func (b *blockWriter) key(key string, valueType int) {
	b.number(0) // it shares nothing with the key before
	b.number(len(key)<<3 | valueType)
	b.records = append(b.records, key...)
}

func (b *blockWriter) ids(ids ...string) {
	for _, id := range ids {
		raw, err := hex.DecodeString(id)
		if err != nil || len(raw) != b.idSize {
			b.err = fmt.Errorf("%q is no object's id", id)
		}
		b.records = append(b.records, raw...)
	}
}

func (b *blockWriter) ref(name string, ref Ref) {
	start := func(valueType int) {
		b.key(name, valueType)
		b.number(0) // its update index is the table's least
	}
	switch target := ref.Target(); {
	case ref.Value == "":
		start(deletion)
	case target != "":
		start(symbolic)
		b.number(len(target))
		b.records = append(b.records, target...)
	case ref.Peeled != "":
		start(twoIDs)
		b.ids(ref.Value, ref.Peeled)
	default:
		start(oneID)
		b.ids(ref.Value)
	}
}

func (b *blockWriter) logEntry(name string, e LogEntry) {
	key := string(binary.BigEndian.AppendUint64([]byte(name+"\x00"), ^e.Index))
	if e.New == "" {
		b.key(key, deletion)
		return
	}
	b.key(key, oneID)
	b.ids(e.Old, e.New)
	b.records = append(b.records, e.Rest...)
}
