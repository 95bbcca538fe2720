//go:build unix

package entry

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/disk"
)

// gapBit in a log's mode says that records are missing. A full disk still has
// room for that.
const gapBit = 0o100

// Log is the open log of an entry. The records of one call share a frame, and
// only the last frame can be for a call that was never made.
type Log struct {
	Header
	End
	Dir    string // the entry's folder
	Closed bool   // it has its End
	Gap    bool   // changes were made that it does not have

	file              *os.File
	first, last, size int64 // where the frames start, where the last one does, and where they end
	out               codec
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

// Begin creates the log in an entry's folder, and locks it.
func Begin(dir string, h Header) (*Log, error) {
	file, err := disk.ByPath(dir+"/log").Open(unix.O_RDWR|unix.O_CREAT|unix.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	_ = file.Chmod(0o600) // whatever the umask
	l := &Log{Header: h, Dir: dir, file: file}
	l.out.data = append(l.out.data, magic...)
	l.out.frame(func() { l.out.header(&h) })
	if err = unix.Flock(int(file.Fd()), unix.LOCK_EX); err == nil {
		err = l.flush()
	}
	if err != nil {
		l.Release()
		return nil, err
	}
	l.first = l.size
	return l, nil
}

// Open reads the header and the end of the log in an entry's folder.
func Open(dir string) (*Log, error) {
	file, err := disk.ByPath(dir+"/log").Open(unix.O_RDWR, 0)
	if errors.Is(err, unix.EACCES) || errors.Is(err, unix.EROFS) {
		file, err = disk.ByPath(dir+"/log").Open(unix.O_RDONLY, 0)
	}
	if err != nil {
		return nil, err
	}
	l := &Log{Dir: dir, file: file}
	if err := l.load(); err != nil {
		l.Release()
		return nil, err
	}
	return l, nil
}

func (l *Log) load() error {
	info, err := l.file.Stat()
	if err != nil {
		return err
	}
	l.size, l.Gap = info.Size(), info.Mode()&gapBit != 0
	in := bufio.NewReaderSize(io.NewSectionReader(l.file, 0, l.size), 1024)
	if start, _ := in.Peek(len(magic)); string(start) != magic {
		return ErrDamaged
	}
	_, _ = in.Discard(len(magic))
	payload, err := readFrame(in, nil)
	c := codec{data: payload, reading: true}
	if c.header(&l.Header); err != nil || c.failed {
		return ErrDamaged
	}
	l.first = int64(len(magic) + frameHead + len(payload))
	if tail := make([]byte, endSize); l.size >= l.first+endSize {
		if _, err := l.file.ReadAt(tail, l.size-endSize); err != nil {
			return err
		}
		if end, ok := parseEnd(tail); ok {
			l.End, l.Closed, l.size = end, true, l.size-endSize
		}
	}
	return nil
}

// readFrame returns io.EOF at the end, and io.ErrUnexpectedEOF for a frame
// that was not written whole.
func readFrame(in io.Reader, buffer []byte) ([]byte, error) {
	var head [frameHead]byte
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
	if !intact(head[:], payload) {
		return nil, ErrDamaged
	}
	return payload, nil
}

// Frames calls visit with the records of each frame, which it may not retain.
func (l *Log) Frames(visit func([]Record)) error {
	in := bufio.NewReaderSize(io.NewSectionReader(l.file, l.first, l.size-l.first), int(min(l.size, 64<<10)))
	var payload []byte
	var records []Record
	for at := l.first; ; at += int64(frameHead + len(payload)) {
		var err error
		switch payload, err = readFrame(in, payload); {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF) && !l.Closed:
			l.size = at
			return nil
		case err != nil:
			return ErrDamaged
		}
		records = records[:0]
		for c := (codec{data: payload, reading: true}); len(c.data) > 0; {
			var r Record
			if c.record(&r); c.failed || !l.valid(r) {
				return ErrDamaged
			}
			records = append(records, r)
		}
		l.last = at
		visit(records)
	}
}

// Append writes one frame, with one system call.
func (l *Log) Append(records ...Record) error {
	l.last = l.size
	l.buffer(records...)
	return l.flush()
}

func (l *Log) buffer(records ...Record) {
	l.out.frame(func() {
		for i := range records {
			l.out.record(&records[i])
		}
	})
}

func (l *Log) flush() error {
	n, err := l.file.WriteAt(l.out.data, l.size)
	if l.out.data = l.out.data[:0]; err != nil {
		_ = l.file.Truncate(l.size)
		return err
	}
	l.size += int64(n)
	return nil
}

// Retract takes back the last frame.
func (l *Log) Retract() error {
	l.size = l.last
	return l.file.Truncate(l.size)
}

// Size returns the length of the log.
func (l *Log) Size() int64 { return l.size }

// MarkGap notes that a change is made without its record.
func (l *Log) MarkGap() {
	l.Gap = true
	_ = l.file.Chmod(0o600 | gapBit)
}

// Vouch notes, as the log's time, until when the command can be taken to run.
func (l *Log) Vouch(until time.Time) {
	at := unix.NsecToTimeval(until.UnixNano())
	_ = unix.Futimes(int(l.file.Fd()), []unix.Timeval{at, at})
}

// Lock reports whether nobody else writes or uses the entry, and if so keeps
// them from it until Release.
func (l *Log) Lock() bool {
	return unix.Flock(int(l.file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil && l.load() == nil
}

// Release unlocks and closes the file.
func (l *Log) Release() {
	_ = unix.Flock(int(l.file.Fd()), unix.LOCK_UN) // a child that is being started shares the descriptor
	_ = l.file.Close()
}

// Tree reads the records.
func (l *Log) Tree() (*Tree, error) {
	t := NewTree()
	if err := l.Frames(t.Apply); err != nil {
		return nil, err
	}
	if l.Closed {
		t.End()
	}
	return t, nil
}
