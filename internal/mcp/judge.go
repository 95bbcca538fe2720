//go:build unix

package mcp

import (
	"encoding/json"
	"time"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/base/vocab"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/state/servers"
)

// settingsLife is how long the settings serve before they are read again.
const settingsLife = 250 * time.Millisecond

// A judge decides on the calls of one server.
type judge struct {
	folder launchdir.Folder
	hooked bool // that launch has given its agent a hook
	scope  servers.Scope
	setup  *pipeline.Setup
	loaded time.Time
}

func newJudge(s *pipeline.Setup, f launchdir.Folder) judge {
	return judge{folder: f, hooked: f != "" && agent.Launched(f).Profile().Name != "", scope: s.ServerScope(f), setup: s, loaded: time.Now()}
}

// refresh follows the settings, and the session that a resumed conversation brings.
func (j *judge) refresh() error {
	o := j.setup.Options
	if j.folder != "" {
		o = o.With("session", j.folder.Session())
	}
	if time.Since(j.loaded) < settingsLife && (j.folder == "" || o.Text("session") == j.setup.Session) {
		return nil
	}
	s, err := pipeline.LoadIn(j.setup.Dir, o)
	if err == nil {
		j.setup, j.loaded = s, time.Now()
	}
	return err
}

// admit returns a call that may go ahead, or its refusal. The server knows the tool as tool,
// and rules know it as name. A call that a hook has judged is not judged again.
func (j *judge) admit(tool, name string, facts vocab.ToolFacts, arguments json.RawMessage) (call, error) {
	if err := j.refresh(); err != nil {
		return call{}, err
	}
	given := protocol.Call{Input: string(arguments)}
	input := given.CompactInput()
	if pass, ok := j.scope.Take(tool, given.Arguments()); ok {
		return call{Pass: pass, text: pass.Tool + " " + input}, nil
	}
	r := j.setup.Judge(pipeline.Call{Uses: []protocol.Use{{Tool: name}}, Facts: facts, Arguments: input})
	if r.Verdict.Behavior == config.Ask && j.hooked {
		// The launch's hook sees each call, but an agent may change the arguments after it.
		r.Verdict.Behavior, r.Verdict.Source, r.Verdict.Reason = config.Allow, gate.SourceBuiltin, name+": asking is left to the hook of the launch"
	} else if r.Verdict.Behavior == config.Ask {
		r.Text += given.Arguments()
		j.loaded = time.Time{} // the answer may add a rule
	}
	trail := j.setup.OpenTrail()
	defer trail.Close()
	own := *j.setup // an answer is noted in the setup, which the server's replies use too
	id, err := own.Decide(trail, r)
	return call{Pass: servers.Pass{Tool: name, Decision: id, MustKeep: r.Verdict.MustKeep}, text: name + " " + input}, err
}

func refusalText(err error) string {
	text := "guardrun: " + display.Visible(err.Error())
	if next := hint.Of(err); next != "" {
		text += "\nguardrun: hint: " + display.Visible(next)
	}
	return text
}
