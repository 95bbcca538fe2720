package pipeline

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/guardrun/guardrun/internal/base/paths"
	"github.com/guardrun/guardrun/internal/base/quote"
)

// maxScript is the most text that the gate reads.
const maxScript = 1 << 20

type script struct {
	text    string
	regular bool // a file that can be read again
}

// readScript reads a script once, with the rights that its shell would have.
func (s *Setup) readScript(name, shell string) (script, error) {
	file, err := openScript(name, shell)
	if err != nil {
		return script{}, cannotRun(name, err)
	}
	defer file.Close()
	// On Linux the descriptor names what was opened, whatever name is by now.
	path, _ := filepath.Abs(file.Name())
	if s.Protected.IsHidden(paths.Real(path)) || s.Protected.IsHidden(paths.Real("/dev/fd/"+strconv.Itoa(int(file.Fd())))) {
		return script{}, refusal(name + ": it is hidden from commands")
	}
	info, statErr := file.Stat()
	// The gate refuses the one byte too many.
	text, err := io.ReadAll(io.LimitReader(file, maxScript+1))
	switch {
	case err != nil:
		return script{}, cannotRun(name, err)
	case slices.Contains(text, 0):
		return script{}, refusal(name+": it is not a text file", fmt.Sprintf("to run a program, write guardrun -- %s", quote.Words(name)))
	}
	return script{string(text), statErr == nil && info.Mode().IsRegular()}, nil
}

// openScript goes on to PATH where bash would.
func openScript(name, shell string) (*os.File, error) {
	file, err := os.Open(name)
	if !errors.Is(err, fs.ErrNotExist) || shell != "bash" || filepath.Base(name) != name {
		return file, err
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
			return os.Open(filepath.Join(dir, name))
		}
	}
	return nil, err
}
