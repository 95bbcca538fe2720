package audit

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/state"
)

// ErrDamaged marks a line that is no record. Reading can go on after it.
var ErrDamaged = errors.New("not an audit record")

// Read returns the records of a session, oldest first. A session without a
// trail has none.
func Read(sessionID string) iter.Seq2[Record, error] {
	return NewReader(sessionID).Next()
}

// A Reader reads trails as they grow.
type Reader struct {
	session string
	places  map[string]*place
}

// A place is how far a file has been read.
type place struct {
	offset int64
	line   int
	first  []byte // tells a file from a later one of the same name
}

// NewReader returns a reader of one session, or of all if sessionID is empty.
func NewReader(sessionID string) *Reader {
	return &Reader{session: sessionID, places: map[string]*place{}}
}

// Next returns the records that no earlier call has returned, session by
// session, with the session that was active last at the end.
func (r *Reader) Next() iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		files, err := r.files()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			yield(Record{}, err)
			return
		}
		for _, info := range files {
			if r.places[info.Name()] == nil {
				r.places[info.Name()] = &place{}
			}
			at := r.places[info.Name()]
			if info.Size() != at.offset && !at.read(info.Name(), yield) {
				return
			}
		}
	}
}

func (r *Reader) files() ([]fs.FileInfo, error) {
	if r.session != "" {
		info, err := os.Stat(trailPath(r.session))
		if err != nil {
			return nil, err
		}
		return []fs.FileInfo{info}, nil
	}
	entries, err := os.ReadDir(state.Trails.Path())
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && filepath.Ext(info.Name()) == extension {
			files = append(files, info)
		}
	}
	slices.SortStableFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	return files, err
}

// read yields the whole lines after p, and reports whether to go on.
func (p *place) read(name string, yield func(Record, error) bool) bool {
	path := state.Trails.Path(name)
	file, err := os.Open(path)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist) || yield(Record{}, err)
	}
	defer func() { _ = file.Close() }()
	start := make([]byte, len(p.first))
	if _, err := file.ReadAt(start, 0); err != nil || !bytes.Equal(start, p.first) {
		*p = place{}
	}
	lines := bufio.NewReader(io.NewSectionReader(file, p.offset, 1<<62))
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return errors.Is(err, io.EOF) || yield(Record{}, err)
		}
		if p.offset == 0 {
			p.first = line[:len(line)-1]
		}
		p.offset += int64(len(line))
		p.line++
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) == 0 {
			continue
		}
		record, whole := parse(line, name)
		if !whole {
			if !yield(record, fmt.Errorf("%s:%d: %w", path, p.line, ErrDamaged)) {
				return false
			}
			// A record that a full disk has cut short has the next one on its line.
			record, whole = parse(line[max(bytes.LastIndex(line, []byte(`{"kind":`)), 0):], name)
		}
		if whole && !yield(record, nil) {
			return false
		}
	}
}

func parse(line []byte, file string) (record Record, whole bool) {
	whole = json.Unmarshal(line, &record) == nil && record.Kind != ""
	record.Session = strings.TrimSuffix(file, extension)
	return record, whole
}

// WithEnds moves the status and duration of each end into its decision, so that a
// call is one record. An end stays if its decision is not among the records.
func WithEnds(records iter.Seq2[Record, error]) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		var held []Record // of one session
		decisions := map[string]int{}
		release := func() bool {
			for _, r := range held {
				if !yield(r, nil) {
					return false
				}
			}
			held, decisions = held[:0], map[string]int{}
			return true
		}
		for r, err := range records {
			if err != nil {
				if !yield(r, err) {
					return
				}
				continue
			}
			if len(held) > 0 && held[0].Session != r.Session && !release() {
				return
			}
			if i, known := decisions[r.ID]; known && r.Kind == KindEnd {
				held[i].Status, held[i].Duration = r.Status, r.Duration
				continue
			}
			if r.Kind == KindDecision {
				decisions[r.ID] = len(held)
			}
			held = append(held, r)
		}
		release()
	}
}

// Latest returns the session that was at work last, and the time of that record. A
// person's undo is no work, or looking after one session would start a later one.
func Latest() (sessionID string, at int64, err error) {
	files, err := NewReader("").files()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", 0, err
	}
	const clockSlack = 2000 // a file's time can be coarser than a record's
	for _, info := range slices.Backward(files) {
		if info.ModTime().UnixMilli()+clockSlack < at {
			break
		}
		new(place).read(info.Name(), func(r Record, err error) bool {
			if err == nil && r.Tool != ToolUndo && r.At > at {
				sessionID, at = r.Session, r.At
			}
			return true
		})
	}
	return sessionID, at, nil
}
