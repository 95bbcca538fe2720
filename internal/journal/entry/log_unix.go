//go:build unix

package entry

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/journal/codec"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/journal/manifest"
)

const (
	// FileName is the log's name in its entry's folder.
	FileName = "log"

	magic, firstMagic = "guardrun undo 2\n", "guardrun undo 1\n"
	// gapBit in a log's mode says that records are missing. A full disk still has
	// room for that.
	gapBit = 0o100
)

// Log is the open log of an entry. The records of one call share a frame, and
// only the last frame can be for a call that was never made.
type Log struct {
	Header
	End
	Dir      string             // the entry's folder
	Closed   bool               // no record follows
	Gap      bool               // changes were made that it does not have
	Manifest *manifest.Manifest // once this process has closed it
	Copies   uint64             // the number of the latest copy
	MaxRows  int                // how many rows its reduction holds before it seals deletions

	file              *os.File
	format            int
	first, last, size int64 // where the frames start, where the last one does, and where they end
	out               codec.Codec
	results           results
	recordedAt        string // the project's path in the file, if it has moved since
	arriving          string // a folder that came in from outside, whose listing a kill may have cut short
}

// CopyPath returns the file that holds a content of the entry in dir.
func CopyPath(dir string, number uint64) string { return manifest.CopyPath(dir, number) }

// Begin creates the log in an entry's folder, and locks it.
func Begin(dir string, h Header) (*Log, error) {
	file, err := disk.ByPath(dir+"/"+FileName).Open(unix.O_RDWR|unix.O_CREAT|unix.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	_ = file.Chmod(0o600) // whatever the umask
	l := &Log{Header: h, Dir: dir, MaxRows: maxRows, file: file, format: 2}
	l.out.Data = append(l.out.Data, magic...)
	l.out.Frame(func() { h.Code(&l.out) })
	if err = unix.Flock(int(file.Fd()), unix.LOCK_EX); err == nil {
		err = l.Append()
	}
	if err != nil {
		l.Release()
		return nil, err
	}
	l.first = l.size
	return l, nil
}

// Open reads the header of the log in an entry's folder.
func Open(dir string) (*Log, error) {
	name := disk.ByPath(dir + "/" + FileName)
	file, err := name.Open(unix.O_RDWR, 0)
	if errors.Is(err, unix.EACCES) || errors.Is(err, unix.EROFS) {
		file, err = name.Open(unix.O_RDONLY, 0)
	}
	if err != nil {
		return nil, err
	}
	l := &Log{Dir: dir, MaxRows: maxRows, file: file}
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
	switch start, _ := in.Peek(len(magic)); string(start) {
	case magic:
		l.format = 2
	case firstMagic:
		l.format = 1
	default:
		return ErrDamaged
	}
	_, _ = in.Discard(len(magic))
	payload, err := codec.ReadFrame(in, nil)
	c := codec.Codec{Data: payload, Reading: true}
	l.Header, l.recordedAt = Header{}, ""
	if l.Code(&c); err != nil || c.Failed {
		return ErrDamaged
	}
	l.first = int64(len(magic) + codec.FrameHead + len(payload))
	if l.format == 1 {
		return l.loadFirstFormat()
	}
	return nil
}

// loadFirstFormat reads the frame that ends a closed log of format 1: the byte
// 255, the size of the copies in 64 bits, and whether the work was finished.
func (l *Log) loadFirstFormat() error {
	const endMark, endSize = 0xff, codec.FrameHead + 10
	if len(l.Partly) > 0 { // the field held the paths to which an undo was limited
		l.Partly = l.Undoes
	}
	if l.size < l.first+endSize {
		return nil
	}
	tail := make([]byte, endSize)
	if _, err := l.file.ReadAt(tail, l.size-endSize); err != nil {
		return err
	}
	if end, err := codec.ReadFrame(bytes.NewReader(tail), nil); err == nil && len(end) == 10 && end[0] == endMark {
		l.Finished, l.Closed, l.size = end[9] != 0, true, l.size-endSize
	}
	return nil
}

// Rebase makes the log read as if its project had always been where it is now.
// It comes after Lock, and no record may be appended afterwards.
func (l *Log) Rebase(project string) {
	if project == "" || project == l.Project || l.recordedAt != "" {
		return
	}
	l.recordedAt, l.Project = l.Project, project
	for i, root := range l.Roots {
		l.Roots[i] = l.rebased(root)
	}
}

func (l *Log) rebased(path string) string {
	if !disk.Within(path, l.recordedAt) {
		return path
	}
	return l.Project + path[len(l.recordedAt):]
}

// Frames calls visit with the records of each frame, which it may not retain.
func (l *Log) Frames(visit func([]Record)) error {
	in := bufio.NewReaderSize(io.NewSectionReader(l.file, l.first, l.size-l.first), int(min(l.size, 64<<10)))
	var payload []byte
	var records []Record
	for at := l.first; ; at += int64(codec.FrameHead + len(payload)) {
		var err error
		switch payload, err = codec.ReadFrame(in, payload); {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF) && !l.Closed:
			l.size = at
			return nil
		case err != nil:
			return ErrDamaged
		}
		records = records[:0]
		for c := (codec.Codec{Data: payload, Reading: true}); len(c.Data) > 0; {
			var r Record
			r.code(&c, l.format)
			if r.Path, r.To = l.rebased(r.Path), l.rebased(r.To); c.Failed || !r.valid(&l.Header) {
				return ErrDamaged
			}
			records, l.Copies = append(records, r), max(l.Copies, r.Copy)
		}
		l.last = at
		visit(records)
	}
}

// Queue adds a frame that is written with the next Append. Its records get the
// present time.
func (l *Log) Queue(records ...Record) {
	now := time.Now().UnixNano()
	l.last = l.size + int64(len(l.out.Data))
	l.out.Frame(func() {
		for i := range records {
			records[i].At = now
			records[i].code(&l.out, l.format)
		}
	})
}

// HasQueued reports whether a frame waits to be written.
func (l *Log) HasQueued() bool { return len(l.out.Data) > 0 }

// Append writes the queued frames, and one with the records if there are any, in one
// system call. If that fails, the queued frames stay queued.
func (l *Log) Append(records ...Record) error {
	queued := len(l.out.Data)
	if len(records) > 0 {
		l.Queue(records...)
	}
	n, err := l.file.WriteAt(l.out.Data, l.size)
	if err != nil {
		l.out.Data = l.out.Data[:queued]
		_ = l.file.Truncate(l.size)
		return err
	}
	l.out.Data, l.size = l.out.Data[:0], l.size+int64(n)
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

// Heartbeat notes, as the log's time, until when the command can be taken to run.
func (l *Log) Heartbeat(until time.Time) {
	at := unix.NsecToTimeval(until.UnixNano())
	// Control keeps a concurrent Release from giving the descriptor's number to another file.
	if raw, err := l.file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.Futimes(int(fd), []unix.Timeval{at, at}) })
	}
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

func (r *Record) code(c *codec.Codec, format int) {
	codec.Number(c, &r.Kind)
	c.Text(&r.Path)
	c.Text(&r.To)
	c.State(&r.State)
	codec.Number(c, &r.Copy)
	c.Text(&r.Lost)
	c.Version(&r.Same)
	if format > 1 {
		codec.Number(c, &r.At)
	}
	if r.Kind == Revive {
		r.Origin.Code(c)
	}
}

func (r *Record) valid(h *Header) bool {
	moves := r.Kind == Move || r.Kind == Swap
	if moves && (!h.Covers(r.To) || disk.Within(r.To, r.Path) || disk.Within(r.Path, r.To)) {
		return false
	}
	return r.Kind >= Touch && r.Kind <= lastKind && (r.Kind == Restore || h.Covers(r.Path))
}
