//go:build unix

package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/state/audit"
	"github.com/guardrun/guardrun/internal/state/servers"
	"github.com/guardrun/guardrun/sandbox"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// A relay passes the messages of one server on.
type relay struct {
	server  agent.Helper
	started string // the id of the decision that started it
	judge   judge  // only the agent's messages use it
	output  sync.Mutex

	mu       sync.Mutex
	setup    *pipeline.Setup
	cuts     *json.Encoder
	reports  *json.Decoder
	lists    map[string]bool // the open requests for tools/list
	calls    []call          // those that are open, the oldest first
	tools    map[string]vocab.ToolFacts
	withdraw func()
}

// A call is a tools/call that may go ahead.
type call struct {
	servers.Pass
	key, text string
}

func newRelay(s *pipeline.Setup, f launchdir.Folder, server agent.Helper) *relay {
	return &relay{
		server: server, started: s.RecordHelper(server), judge: newJudge(s, f), setup: s,
		lists: map[string]bool{}, tools: map[string]vocab.ToolFacts{}, withdraw: func() {},
	}
}

// fromAgent passes a message on, unless it is a call that is refused. It also refuses what
// it cannot read, such as a batch, in which the server might find a call.
func (r *relay) fromAgent(line []byte, server io.Writer) {
	var m message
	var params struct {
		Name                 string
		Arguments, RequestID json.RawMessage
	}
	if len(bytes.TrimSpace(line)) == 0 {
		return
	}
	err := json.Unmarshal(bytes.TrimPrefix(line, []byte("\ufeff")), &m)
	if err != nil || m.Method == "tools/call" && (json.Unmarshal(m.Params, &params) != nil || params.Name == "" || m.ID == nil) {
		r.toAgent(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32600,"message":%q}}`+"\n", cmp.Or(string(m.ID), "null"),
			"guardrun: each line must be one JSON-RPC message, and a call needs an id and a name"))
		return
	}
	switch m.Method {
	case "tools/list":
		r.mu.Lock()
		r.lists[key(m.ID)] = true
		r.mu.Unlock()
	case "tools/call":
		if err := r.begin(key(m.ID), params.Name, params.Arguments); err != nil {
			r.toAgent(toolError(m.ID, refusalText(err)))
			return
		}
	case "notifications/cancelled": // no reply will come
		_ = json.Unmarshal(m.Params, &params)
		r.end(key(params.RequestID), false)
	}
	_, _ = server.Write(line) // if the server has ended, so will the relay
}

func (r *relay) fromServer(line []byte) {
	var m message
	if json.Unmarshal(line, &m) == nil && m.Method == "" && m.ID != nil {
		r.learn(key(m.ID), m.Result)
		var result struct{ IsError bool }
		_ = json.Unmarshal(m.Result, &result)
		if lines := r.end(key(m.ID), result.IsError || m.Result == nil); len(lines) > 0 {
			line = withText(line, strings.Join(lines, "\n"))
		}
	}
	r.toAgent(line)
}

// learn publishes the marks in a reply to tools/list, for the agent's hook.
func (r *relay) learn(request string, result json.RawMessage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.lists[request] {
		return
	}
	delete(r.lists, request)
	report := r.cut(audit.NewID())
	r.explain(r.started, report.Blocked)
	for name, facts := range marksOf(result) {
		facts.Kept = report.Kept
		r.tools[servers.RuleName(r.server.Name, name)] = facts
	}
	var err error
	if r.withdraw, err = r.judge.scope.Publish(r.tools); err != nil {
		notice.Warn(fmt.Errorf("a hook will not know the marks of %s: %w", r.server.Shown(), err))
	}
}

// begin judges a call, and starts its entry.
func (r *relay) begin(request, tool string, arguments json.RawMessage) error {
	name := servers.RuleName(r.server.Name, tool)
	r.mu.Lock()
	facts := r.tools[name]
	r.mu.Unlock()
	c, err := r.judge.admit(tool, name, facts, arguments)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	earlier := r.started
	if len(r.calls) > 0 {
		earlier = r.calls[0].Decision
	}
	c.key = request
	r.setup, r.calls = r.judge.setup, append(r.calls, c)
	r.explain(earlier, r.cut(c.Decision).Blocked)
	return nil
}

// end closes the entry of a call, and returns what the model is to be told about it.
func (r *relay) end(request string, failed bool) (lines []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.calls, func(c call) bool { return c.key == request })
	if i < 0 {
		return nil
	}
	c := r.calls[i]
	r.calls = slices.Delete(r.calls, i, i+1)
	report := r.cut(audit.NewID())
	if lines = r.explain(c.Decision, report.Blocked); !failed && len(sandbox.Notable(policy.Outcome{Blocked: report.Blocked})) == 0 {
		lines = nil
	}
	for _, b := range report.Blocked {
		if b.Want.Kind == vocab.WantLoss && r.setup.WriteStops(c.Tool, vocab.Stop{Tried: b.Act + " " + b.Target, Loss: b.Reason}) == nil {
			lines = append(lines, "guardrun: hint: make exactly the same call again: the user will be asked, and a yes lets it through")
			break
		}
	}
	return lines
}

// cut starts an entry for the calls that are open. Calls that overlap share it, as nothing
// tells whose a change is. Without a supervisor the report is empty.
func (r *relay) cut(id string) (report vocab.CutReport) {
	const maxText = 16 << 10
	cut := vocab.Cut{ID: id, Session: r.setup.Session}
	var texts []string
	for _, c := range r.calls {
		texts, cut.Strict = append(texts, c.text[:min(len(c.text), maxText/len(r.calls))]), cut.Strict || c.MustKeep
	}
	cut.Command = cmp.Or(strings.Join(texts, " & "), r.server.Rule())
	if r.cuts.Encode(cut) != nil || r.reports.Decode(&report) != nil {
		return vocab.CutReport{}
	}
	notice.Say(report.Notice, "")
	return report
}

// explain records blocks, and writes them to the server's log.
func (r *relay) explain(id string, blocked []vocab.Blocked) []string {
	lines := r.setup.ExplainHelper(r.server, id, blocked)
	for _, line := range lines {
		fmt.Fprintln(os.Stderr, line)
	}
	return lines
}

func (r *relay) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.withdraw()
}
