//go:build unix

package audit

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestFilesArePrivate(t *testing.T) {
	log := filepath.Join(scratch(t), "log")
	decide("s", log, "x")
	for _, path := range Files("s", log) {
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode() != 0o600 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

// A size limit cuts a write short in the same way as a full disk.
func TestShortWriteLeavesWholeLines(t *testing.T) {
	log := filepath.Join(scratch(t), "log")
	const limit = 1 << 20 // above the size of any file that the test runner writes
	long := strings.Repeat("x", 2000)
	var before unix.Rlimit
	must(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &before))
	must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: limit, Max: before.Max}))
	var warnings []error
	for i := 0; warnings == nil && i < limit/len(long); i++ {
		warnings = decide("s", log, long)
	}
	decide("s", log, long)
	must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &before))
	if len(warnings) != 1 {
		t.Fatalf("warnings: %v", warnings)
	}
	for _, path := range Files("s", log) {
		wholeLines(t, path)
	}
	decide("s", log, "after")
	for _, path := range Files("s", log) {
		if records := wholeLines(t, path); records[len(records)-2].Principal != "after" {
			t.Errorf("%s lost the line after the short write", path)
		}
	}
}

func TestFIFO(t *testing.T) {
	fifo := filepath.Join(scratch(t), "fifo")
	must(t, unix.Mkfifo(fifo, 0o600))
	if warnings := decide("s", fifo, "x"); len(warnings) != 1 || !errors.Is(warnings[0], errUnread) {
		t.Errorf("without a reader: %v", warnings)
	}
	reader, err := unix.Open(fifo, unix.O_RDONLY|unix.O_NONBLOCK, 0)
	must(t, err)
	defer func() { must(t, unix.Close(reader)) }()
	var warnings []error
	written := 0
	for ; warnings == nil; written++ {
		warnings = decide("s", fifo, "x")
	}
	if written < 2 || len(warnings) != 1 || !errors.Is(warnings[0], errUnread) {
		t.Errorf("with an idle reader, after %d rounds: %v", written, warnings)
	}
	data := make([]byte, 1<<21)
	n, err := unix.Read(reader, data)
	must(t, err)
	if data = data[:n]; bytes.Count(data, []byte("{")) != bytes.Count(data, []byte("}\n")) {
		t.Error("the FIFO holds part of a line")
	}
}

func TestPlantedLinks(t *testing.T) {
	for name, plant := range map[string]func(victim, logs string) error{
		"file": func(victim, logs string) error {
			return os.Symlink(filepath.Join(victim, "log"), filepath.Join(logs, "log"))
		},
		"dangling": func(victim, logs string) error {
			return os.Symlink(filepath.Join(victim, "new"), filepath.Join(logs, "log"))
		},
		"folder": func(victim, logs string) error { return errors.Join(os.Remove(logs), os.Symlink(victim, logs)) },
		"hard": func(victim, logs string) error {
			return os.Link(filepath.Join(victim, "log"), filepath.Join(logs, "log"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := scratch(t)
			victim, logs := filepath.Join(dir, "victim"), filepath.Join(dir, "logs")
			must(t, errors.Join(os.Mkdir(victim, 0o700), os.Mkdir(logs, 0o700), os.WriteFile(filepath.Join(victim, "log"), nil, 0o600)))
			must(t, plant(victim, logs))
			if warnings := decide("s", filepath.Join(logs, "log"), "x"); len(warnings) != 1 || !errors.Is(warnings[0], errLink) {
				t.Errorf("warnings: %v", warnings)
			}
			if entries, _ := os.ReadDir(victim); len(entries) != 1 || len(wholeLines(t, filepath.Join(victim, "log"))) != 0 {
				t.Error("the link was followed")
			}
		})
	}
}

func TestHomeMayBeALink(t *testing.T) {
	dir := scratch(t)
	link := filepath.Join(dir, "home")
	must(t, os.Symlink(t.TempDir(), link))
	t.Setenv("HOME", link)
	if warnings := decide("s", filepath.Join(link, "logs", "log"), "x"); warnings != nil {
		t.Error(warnings)
	}
}
