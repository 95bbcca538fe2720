package gitrefs

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strings"
)

// Table is one reftable, or a stack of them merged. A record that has no value
// deletes the one with its key in the tables below.
type Table struct {
	IDSize   int    // in bytes
	Min, Max uint64 // its update indexes
	Refs     map[string]Ref
	Logs     map[string]map[uint64]LogEntry
}

// NewTable returns a table without records.
func NewTable() *Table {
	return &Table{IDSize: sha1Size, Refs: map[string]Ref{}, Logs: map[string]map[uint64]LogEntry{}}
}

// SetLog adds or replaces a record of a ref's log.
func (t *Table) SetLog(name string, e LogEntry) {
	if t.Logs[name] == nil {
		t.Logs[name] = map[uint64]LogEntry{}
	}
	t.Logs[name][e.Index] = e
}

// Log returns a ref's log, the earliest entry first.
func (t *Table) Log(name string) (log []LogEntry) {
	for _, index := range slices.Sorted(maps.Keys(t.Logs[name])) {
		if e := t.Logs[name][index]; e.New != "" {
			log = append(log, e)
		}
	}
	return log
}

// Cover lays a later table over t.
func (t *Table) Cover(later *Table) {
	t.IDSize, t.Max = later.IDSize, max(t.Max, later.Max)
	maps.Copy(t.Refs, later.Refs)
	for name, log := range later.Logs {
		for _, e := range log {
			t.SetLog(name, e)
		}
	}
}

// The format is that of git's Documentation/technical/reftable.
const (
	sha1Size, sha256Size = 20, 32
	headerSize           = 24 // version 2 adds the hash's name
	blockHeaderSize      = 4
	footerTailSize       = 5*8 + 4 // five positions and a CRC follow a copy of the header
	logPositionAt        = 3 * 8
	maxBlockSize         = 1<<24 - 1
)

// The types of a ref's record. A log's is deletion or oneID.
const (
	deletion = iota
	oneID
	twoIDs
	symbolic
)

var errTable = errors.New("it is no valid reftable")

// ParseTable reads one reftable.
func ParseTable(data []byte) (*Table, error) {
	if len(data) < 2*headerSize+footerTailSize || string(data[:4]) != "REFT" || data[4] != 1 && data[4] != 2 {
		return nil, errTable
	}
	t, header := NewTable(), headerSize
	t.Min, t.Max = binary.BigEndian.Uint64(data[8:]), binary.BigEndian.Uint64(data[16:])
	if data[4] == 2 {
		if header += 4; string(data[headerSize:header]) == "s256" {
			t.IDSize = sha256Size
		}
	}
	end := len(data) - header - footerTailSize
	if end < header || crc32.ChecksumIEEE(data[end:len(data)-4]) != binary.BigEndian.Uint32(data[len(data)-4:]) {
		return nil, errTable
	}
	logs := binary.BigEndian.Uint64(data[end+header+logPositionAt:])
	ok := logs <= uint64(end) && t.readBlocks(data[:end], 0, header, 'r') && t.readBlocks(data[:end], int(logs), header, 'g')
	if !ok {
		return nil, errTable
	}
	return t, nil
}

// readBlocks reads the run of blocks of one type at start. The file's header
// counts as a part of the first block.
func (t *Table) readBlocks(data []byte, start, header int, blockType byte) bool {
	for at := max(start, header); at+blockHeaderSize <= len(data) && data[at] == blockType; at = start {
		body := at + blockHeaderSize
		size := int(binary.BigEndian.Uint32(data[at:])&maxBlockSize) - (body - start)
		if size < 2 {
			return false
		}
		var records []byte
		if rest := bytes.NewReader(data[body:]); blockType == 'g' {
			inflated, err := zlib.NewReader(rest)
			if err == nil {
				records, err = io.ReadAll(io.LimitReader(inflated, int64(size)+1))
			}
			if err != nil {
				return false
			}
			start = len(data) - rest.Len()
		} else {
			records = data[body:min(body+size, len(data))]
			start = len(data) - len(bytes.TrimLeft(data[body+len(records):], "\x00"))
		}
		if len(records) != size || !t.readRecords(records, blockType) {
			return false
		}
	}
	return true
}

func (t *Table) readRecords(block []byte, blockType byte) bool {
	restarts := 2 + 3*int(binary.BigEndian.Uint16(block[len(block)-2:]))
	if restarts > len(block) {
		return false
	}
	r, key := reader{rest: block[:len(block)-restarts]}, ""
	for len(r.rest) > 0 && !r.failed {
		shared, sizeAndType := r.number(), r.number()
		if shared > uint64(len(key)) {
			return false
		}
		if key = key[:shared] + r.take(sizeAndType>>3); blockType == 'r' {
			t.Refs[key] = r.ref(sizeAndType&7, t.IDSize)
			continue
		}
		name, reversed, _ := strings.Cut(key, "\x00")
		if len(reversed) != 8 {
			return false
		}
		e := r.logEntry(sizeAndType&7, t.IDSize)
		e.Index = ^binary.BigEndian.Uint64([]byte(reversed))
		t.SetLog(name, e)
	}
	return !r.failed
}

type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) take(n uint64) (text string) {
	if n > uint64(len(r.rest)) {
		r.failed = true
		return ""
	}
	text, r.rest = string(r.rest[:n]), r.rest[n:]
	return text
}

func (r *reader) number() (n uint64) {
	for i, b := range r.rest {
		if n |= uint64(b & 0x7f); b < 0x80 {
			r.rest = r.rest[i+1:]
			return n
		}
		n = (n + 1) << 7
	}
	r.failed = true
	return 0
}

func (r *reader) text() string { return r.take(r.number()) }

func (r *reader) id(size int) string { return hex.EncodeToString([]byte(r.take(uint64(size)))) }

func (r *reader) ref(valueType uint64, idSize int) (ref Ref) {
	r.number() // the update index
	switch valueType {
	case deletion:
	case oneID:
		ref.Value = r.id(idSize)
	case twoIDs:
		ref.Value, ref.Peeled = r.id(idSize), r.id(idSize)
	case symbolic:
		ref.Value = "ref: " + r.text()
	default:
		r.failed = true
	}
	return ref
}

func (r *reader) logEntry(valueType uint64, idSize int) (e LogEntry) {
	if valueType == deletion {
		return e
	}
	e.Old, e.New = r.id(idSize), r.id(idSize)
	rest := r.rest
	_, _, _, _ = r.text(), r.text(), r.number(), r.take(2) // name, email, time and zone
	e.Message = strings.TrimSuffix(r.text(), "\n")
	e.Rest = string(rest[:len(rest)-len(r.rest)])
	return e
}
