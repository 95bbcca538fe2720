//go:build unix

package mcp

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/guardrun/guardrun/internal/agent/rawjson"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/base/vocab"
)

const maxMessage = 256 << 20

// A message is the part of a JSON-RPC request, notification or reply that the relay reads.
type message struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
}

// eachLine hands on each message with its newline, until the input ends or one is too long.
func eachLine(input io.Reader, handle func(line []byte)) {
	lines := bufio.NewScanner(input)
	lines.Buffer(make([]byte, 64<<10), maxMessage)
	var line []byte
	for lines.Scan() {
		line = append(append(line[:0], lines.Bytes()...), '\n')
		handle(line)
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		notice.Warn(fmt.Errorf("mcp: a message is over %d MiB, so the connection ends", maxMessage>>20))
	}
}

// key returns an id in one spelling, as a server may escape a string differently.
func key(id json.RawMessage) string {
	var text string
	if json.Unmarshal(id, &text) == nil {
		return `"` + text
	}
	return string(id)
}

// marksOf returns what the result of tools/list says of each tool.
func marksOf(result json.RawMessage) map[string]vocab.ToolFacts {
	var list struct {
		Tools []struct {
			Name        string
			Annotations struct{ ReadOnlyHint, OpenWorldHint, DestructiveHint *bool }
		}
	}
	if json.Unmarshal(result, &list) != nil {
		return nil
	}
	marks := map[string]vocab.ToolFacts{}
	for _, tool := range list.Tools {
		readOnly, openWorld, destructive := tool.Annotations.ReadOnlyHint, tool.Annotations.OpenWorldHint, tool.Annotations.DestructiveHint
		marks[tool.Name] = vocab.ToolFacts{
			Marked:   readOnly != nil || openWorld != nil || destructive != nil,
			ReadOnly: readOnly != nil && *readOnly, Local: openWorld != nil && !*openWorld,
		}
	}
	return marks
}

func textContent(text string) json.RawMessage {
	return rawjson.Of([]json.RawMessage{rawjson.Of(map[string]string{"type": "text", "text": text})})
}

// toolError returns the reply that shows the model why its call was not made.
func toolError(id json.RawMessage, text string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":{"isError":true,"content":%s}}`+"\n", id, textContent(text))
}

// withText adds text to the content of a tool's reply. A reply with no result stays as it is.
func withText(line []byte, text string) []byte {
	reply, err := rawjson.Parse(line)
	if err != nil || reply["result"] == nil {
		return line
	}
	reply["result"] = rawjson.Merge(reply["result"], rawjson.Of(rawjson.Object{"content": textContent(text)}))
	return append(rawjson.Of(reply), '\n')
}

func (r *relay) toAgent(line []byte) {
	r.output.Lock()
	defer r.output.Unlock()
	_, _ = os.Stdout.Write(line) // an agent that is gone has closed the input too
}
