package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/guardrun/guardrun/internal/base/display"
)

// askCodex starts an app server of Codex's with flags, and returns its result for
// one request.
func askCodex(l *Launch, flags []string, method string, params object) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(context.Background(), probePatience)
	defer cancel()
	cmd := exec.CommandContext(ctx, l.Path, append(slices.Clone(flags), "app-server")...)
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr, cmd.WaitDelay = l.Env, &stderr, time.Second
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = replies.Close() })()
	fmt.Fprintln(requests, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"guardrun","version":"1"}}}`)
	fmt.Fprintf(requests, `{"id":2,"method":%s,"params":%s}`+"\n", encode(method), encode(params))
	result, err := readCodexResult(replies)
	// The server ends with its input.
	_ = requests.Close()
	if cmd.Wait() != nil && err != nil {
		err = fmt.Errorf("%w: %s", err, display.Visible(strings.TrimSpace(stderr.String())))
	}
	return result, err
}

func readCodexResult(replies io.Reader) (json.RawMessage, error) {
	for decoder := json.NewDecoder(replies); ; {
		var reply struct {
			ID     int
			Result json.RawMessage
			Error  struct{ Message string }
		}
		switch err := decoder.Decode(&reply); {
		case err != nil:
			return nil, fmt.Errorf("it gave no answer (%w)", err)
		case reply.ID != 2:
		case reply.Result == nil:
			return nil, errors.New(reply.Error.Message)
		default:
			return reply.Result, nil
		}
	}
}
