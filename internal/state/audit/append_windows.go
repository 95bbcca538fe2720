package audit

import (
	"os"
	"path/filepath"
)

type appender struct{ file *os.File }

func openAppender(path string, flags int) (*appender, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|flags, 0o600)
	if err != nil {
		return nil, err
	}
	return &appender{file}, nil
}

// openLog follows links: without a sandbox, a command can itself write wherever
// one leads.
func openLog(path string) (*appender, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return openAppender(path, os.O_CREATE)
}

func (a *appender) append(line []byte) error {
	_, err := a.file.Write(line)
	return err
}

func (a *appender) close() { _ = a.file.Close() }
