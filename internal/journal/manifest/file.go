package manifest

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"maps"
	"os"
	"slices"
	"strconv"

	"github.com/guardrun/guardrun/internal/journal/codec"
	"github.com/guardrun/guardrun/internal/journal/disk"
)

const (
	// FileName is the manifest's name in its entry's folder.
	FileName = "manifest"
	magic    = "guardrun manifest 2\n"
)

// ErrDamaged is the error for a manifest or a log that guardrun cannot have written.
var ErrDamaged = codec.ErrDamaged

// Manifest is an entry's header and totals. It holds no descriptor.
type Manifest struct {
	Header
	Totals
	Dir string // the entry's folder

	rows iter.Seq[Row] // nil if they are in the file
}

// New returns a manifest that is not stored yet, and counts its rows.
func New(dir string, h Header, t Totals, rows iter.Seq[Row]) *Manifest {
	t.Rows, t.Changes = 0, 0
	for row := range rows {
		if t.Rows++; row.Differs() {
			t.Changes++
		}
	}
	return &Manifest{h, t, dir, rows}
}

// Open reads the header and the totals of the manifest in an entry's folder.
func Open(dir string) (*Manifest, error) {
	file, err := os.Open(dir + "/" + FileName)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return readHead(dir, bufio.NewReaderSize(file, 1024))
}

func readHead(dir string, in *bufio.Reader) (*Manifest, error) {
	if start, _ := in.Peek(len(magic)); string(start) != magic {
		return nil, ErrDamaged
	}
	_, _ = in.Discard(len(magic))
	payload, err := codec.ReadFrame(in, nil)
	m, c := &Manifest{Dir: dir}, codec.Codec{Data: payload, Reading: true}
	if m.code(&c); err != nil || c.Failed {
		return nil, ErrDamaged
	}
	return m, nil
}

// Each calls visit with each row in order, and holds few at a time. Every path
// that it passes is clean and lies in the roots.
func (m *Manifest) Each(visit func(Row)) error {
	if m.rows != nil {
		for row := range m.rows {
			visit(row)
		}
		return nil
	}
	file, err := os.Open(m.Dir + "/" + FileName)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	in := bufio.NewReader(file)
	stored, err := readHead(m.Dir, in)
	if err != nil {
		return err
	}
	var payload []byte
	for count := 0; ; {
		if payload, err = codec.ReadFrame(in, payload); errors.Is(err, io.EOF) && count == stored.Rows {
			return nil
		} else if err != nil {
			return ErrDamaged
		}
		for c := (codec.Codec{Data: payload, Reading: true}); len(c.Data) > 0; count++ {
			var row Row
			if row.code(&c); c.Failed || !stored.valid(row) {
				return ErrDamaged
			}
			visit(row)
		}
	}
}

func (h Header) valid(r Row) bool {
	if r.Kind == Move && (!h.Covers(r.From) || disk.Within(r.From, r.Path) || disk.Within(r.Path, r.From)) {
		return false
	}
	return r.Kind == Restored || r.Kind >= Change && r.Kind < Restored && h.Covers(r.Path)
}

// Write stores a manifest that New has returned. It appears whole or not at all.
func (m *Manifest) Write() error {
	draft := m.Dir + "/" + FileName + ".new"
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_ = file.Chmod(0o600) // whatever the umask
	if err = errors.Join(m.encode(file), file.Close()); err == nil {
		err = os.Rename(draft, m.Dir+"/"+FileName)
	}
	if err != nil {
		_ = os.Remove(draft)
		return err
	}
	m.rows = nil
	return nil
}

func (m *Manifest) encode(to io.Writer) error {
	const frameSize = 32 << 10
	out, rows := codec.Codec{Data: []byte(magic)}, codec.Codec{}
	out.Frame(func() { m.code(&out) })
	flush := func() error {
		if len(rows.Data) > 0 {
			out.Frame(func() { out.Data = append(out.Data, rows.Data...) })
		}
		_, err := to.Write(out.Data)
		out.Data, rows.Data = out.Data[:0], rows.Data[:0]
		return err
	}
	count := 0
	for row := range m.rows {
		count++
		if row.code(&rows); len(rows.Data) >= frameSize {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if count != m.Rows {
		return io.ErrUnexpectedEOF // their source could not be read again
	}
	return flush()
}

// CopyPath returns the file that holds a content of the entry in dir.
func CopyPath(dir string, number uint64) string {
	return dir + "/" + CopyName(number)
}

// CopyName returns the name of that file. ext4 searches a block of names one by
// one, so it takes long ones faster than short ones.
func CopyName(number uint64) string {
	const zeros = "00000000000000000000000000000000"
	digits := strconv.FormatUint(number, 10)
	return zeros[len(digits):] + digits
}

// Code reads or writes the header as the first frame of a log.
func (h *Header) Code(c *codec.Codec) {
	h.codeStart(c)
	h.codeEnd(c)
}

// codeEnd is for the end of a frame, since format 1 lacks the field.
func (h *Header) codeEnd(c *codec.Codec) {
	if c.Reading && len(c.Data) > 0 || len(h.Unmet) > 0 {
		c.Texts(&h.Unmet)
	}
}

func (h *Header) codeStart(c *codec.Codec) {
	c.Text(&h.ID)
	c.Text(&h.Session)
	c.Text(&h.Command)
	c.Text(&h.Project)
	codec.Number(c, &h.At)
	c.Texts(&h.Roots)
	c.Flag(&h.FollowUp)
	c.Flag(&h.Partial)
	codec.Number(c, &h.Process)
	c.Texts(&h.Undoes)
	c.Texts(&h.Partly)
}

func (m *Manifest) code(c *codec.Codec) {
	m.codeStart(c)
	codec.Number(c, &m.Rows)
	codec.Number(c, &m.Changes)
	codec.Number(c, &m.Bytes)
	c.Flag(&m.Finished)
	c.Flag(&m.Gap)
	c.Texts(&m.Rebuildable)
	c.Flag(&m.Dropped)
	codec.Number(c, &m.Until)
	dirs := slices.Sorted(maps.Keys(m.Surveys))
	if c.Texts(&dirs); c.Reading && len(dirs) > 0 {
		m.Surveys = map[string][]byte{}
	}
	for _, dir := range dirs {
		survey := string(m.Surveys[dir])
		if c.Text(&survey); c.Reading {
			m.Surveys[dir] = []byte(survey)
		}
	}
	m.codeEnd(c)
}

func (r *Row) code(c *codec.Codec) {
	codec.Number(c, &r.Kind)
	codec.Number(c, &r.At)
	c.Text(&r.Path)
	c.Text(&r.From)
	for _, side := range [...]*Side{&r.Before, &r.After} {
		c.State(&side.State)
		codec.Number(c, &side.Copy)
		c.Flag(&side.Original)
		c.Text(&side.Lost)
		c.Flag(&side.Unknown)
	}
	c.Flag(&r.Open)
	r.Origin.Code(c)
}

// Code reads or writes the origin, which logs have too.
func (o *Origin) Code(c *codec.Codec) {
	if codec.Number(c, &o.Entry); o.Entry != 0 {
		codec.Number(c, &o.Row)
	}
}
