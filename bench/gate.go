//go:build linux

package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/protected"
	"github.com/guardrun/guardrun/roots"
)

// The built-in corpus is model-written, in the manner of a coding agent.
//
//go:embed corpus.jsonl
var builtinCorpus []byte

// measureGate times the verdict on each line of the corpus, in this process.
// Each line gets a new gate, as at a launch, so it finds nothing cached there.
func measureGate(ctx context.Context, s *site, runs int) ([]figure, error) {
	w := s.usual
	lines, err := readCorpus(s.corpus)
	if err != nil {
		return nil, err
	}
	policy, err := w.gatePolicy()
	if err != nil {
		return nil, err
	}
	const linesPerLaunch = 10
	where := gate.Context{Dir: w.project, Env: w.env, Shell: "bash"}
	var made, judged, launched []time.Duration
	allowed := 0
	for i := range runs * len(lines) {
		if i%linesPerLaunch == 0 {
			took, err := w.bare(readOnlyLine)(ctx)
			if err != nil {
				return nil, err
			}
			launched = append(launched, took)
		}
		line := lines[i%len(lines)]
		if s.recordedIn != "" {
			line = strings.ReplaceAll(line, s.recordedIn, w.project)
		}
		start := time.Now()
		g, err := gate.New(policy)
		if err != nil {
			return nil, err
		}
		ready := time.Now()
		verdict := g.Line(where, line, nil)
		judged, made = append(judged, time.Since(ready)), append(made, ready.Sub(start))
		if verdict.Behavior == config.Allow {
			allowed++
		}
	}
	bare := quantile(launched, 0.5)
	name := fmt.Sprintf("gate alone, %d lines, %d%% allowed", len(lines), 100*allowed/len(judged))
	return []figure{
		ratio(name, quantile(judged, 0.5), bare, "bare launch", 0.05),
		ratio("  at the 99th percentile", quantile(judged, 0.99), bare, "bare launch", 0),
		ratio("  making the gate, once for each launch", quantile(made, 0.5), bare, "bare launch", 0),
	}, nil
}

// gatePolicy loads the world's policy. The packages read the environment, so it
// makes the world's the environment of this process, for good.
func (w *world) gatePolicy() (gate.Policy, error) {
	os.Clearenv()
	for _, variable := range w.env {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			return gate.Policy{}, err
		}
	}
	project := roots.Find(w.project)
	settings, err := config.Load(config.Sources{Project: project.Dir, Repository: project.Repository, Session: session})
	if err != nil {
		return gate.Policy{}, err
	}
	r := roots.New(project, settings.Workspace, settings.Write)
	return gate.Policy{Settings: settings, Roots: r, Protected: protected.New(r, settings.Protect, settings.Hide)}, nil
}

func readCorpus(file string) ([]string, error) {
	data := builtinCorpus
	if file != "" {
		var err error
		if data, err = os.ReadFile(file); err != nil {
			return nil, err
		}
	}
	var lines []string
	for i, text := range bytes.Split(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\n")) {
		if len(bytes.TrimSpace(text)) == 0 {
			continue
		}
		var entry struct{ Command *string }
		if err := json.Unmarshal(text, &entry); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, i+1, err)
		}
		if entry.Command == nil {
			return nil, fmt.Errorf("%s:%d: no command field", file, i+1)
		}
		lines = append(lines, *entry.Command)
	}
	if len(lines) == 0 {
		return nil, errors.New(file + " is empty")
	}
	return lines, nil
}
