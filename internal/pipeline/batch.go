package pipeline

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
)

// maxBatchLine leaves room for the longest text that the gate reads, with every
// byte of it escaped.
const maxBatchLine = 8 << 20

// CheckBatch answers each line as it arrives. A line that cannot be read is
// denied, so that the answers stay in step with the questions.
func (s *Setup) CheckBatch(in io.Reader, out io.Writer) error {
	number := 0
	for line, err := range boundedLines(in, maxBatchLine) {
		if err != nil {
			return err
		}
		number++
		command, err := batchCommand(line)
		verdict := gate.Verdict{Behavior: config.Deny, Source: gate.SourceParse}
		switch {
		case err != nil:
			verdict.Reason = fmt.Sprintf("input line %d: %v", number, err)
		case command == nil:
			continue
		default:
			verdict = s.Judge(Call{Line: *command}).Verdict
		}
		if err := WriteVerdictJSON(out, verdict); err != nil {
			return err
		}
	}
	return nil
}

// boundedLines yields each line without its newline. It yields the start of a line
// as soon as that is longer than limit, and passes over the rest.
func boundedLines(in io.Reader, limit int) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		reader := bufio.NewReaderSize(in, 64<<10)
		var line []byte
		for {
			piece, err := reader.ReadSlice('\n')
			ended := !errors.Is(err, bufio.ErrBufferFull)
			if ended && err != nil && err != io.EOF {
				yield(nil, err)
				return
			}
			if len(line) <= limit {
				line = append(line, bytes.TrimSuffix(piece, []byte("\n"))...)
				if (ended || len(line) > limit) && !yield(line, nil) {
					return
				}
			}
			if err == io.EOF {
				return
			}
			if ended {
				line = line[:0]
			}
		}
	}
}

// batchCommand returns nil for a blank line.
func batchCommand(line []byte) (*string, error) {
	if len(line) > maxBatchLine {
		return nil, fmt.Errorf("it is over %d MiB", maxBatchLine>>20)
	}
	if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) == 0 {
		return nil, nil
	}
	var row struct {
		Command *string `json:"command"`
	}
	err := json.Unmarshal(line, &row)
	if _, malformed := errors.AsType[*json.SyntaxError](err); malformed {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	if err != nil || row.Command == nil {
		return nil, errors.New(`it is not an object with a string "command"`)
	}
	return row.Command, nil
}
