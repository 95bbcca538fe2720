package integration

import (
	"os"
	"syscall"
)

func resetProcess() {}

func processAttributes(bool) *syscall.SysProcAttr { return &syscall.SysProcAttr{} }

func writeFile(path, text string, mode os.FileMode) error {
	return os.WriteFile(path, []byte(text), mode)
}
