package runaway

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/process"
)

// macOS has no marks, lets no process adopt orphans, and has only the limits.

func sameCommand(int) func(int) bool { return func(int) bool { return true } }
func hasChildren() bool              { return true }
func adoptOrphans() error            { return nil }

type machine struct{}

func newMachine([]string) *machine             { return &machine{} }
func (*machine) check(*finding, process.Table) {}

// resident returns a process's footprint, which leaves out clean and shared pages.
func resident(pid int) int64 {
	const callUsage, version, atFootprint = 9, 0, 9 // proc_pid_rusage, and struct rusage_info_v0 in words
	var usage [12]int64
	_, _, _ = unix.Syscall6(unix.SYS_PROC_INFO, callUsage, uintptr(pid), version, 0, uintptr(unsafe.Pointer(&usage)), 0) //nolint:staticcheck // x/sys has no wrapper
	return usage[atFootprint]
}

func proportional(pid int) int64 { return resident(pid) }
