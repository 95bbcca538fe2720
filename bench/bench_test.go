//go:build linux

package main

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardrun/guardrun/config"
)

func TestInterleaveTakesTurnsAndReturnsMedians(t *testing.T) {
	var order []int
	scripted := func(id int, times ...time.Duration) subject {
		return func(context.Context) (time.Duration, error) {
			order = append(order, id)
			return times[(len(order)-1)/2], nil
		}
	}
	got, err := interleave(t.Context(), 3, scripted(0, 900, 1, 5), scripted(1, 20, 30, 10))
	if want := []time.Duration{5, 20}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	for round := range slices.Chunk(order, 2) {
		if round[0] == round[1] {
			t.Errorf("a subject ran twice in a round: %v", order)
		}
	}
}

func TestVerdict(t *testing.T) {
	for value, want := range map[float64]string{0.7: "met", 0.75: "met", 0.7501: "MISSED", math.NaN(): "MISSED"} {
		if got := (figure{value: value, target: 0.75}).String(); !strings.Contains(got, want) {
			t.Errorf("%v: got %q, want %q", value, got, want)
		}
	}
}

func TestSlackWidensTheLimitOfShortJobs(t *testing.T) {
	for bare, want := range map[time.Duration]float64{300 * time.Millisecond: 1.5, 10 * time.Second: 1.05} {
		if got := (job{target: 1.05, slack: buildSlack}).limit(bare); got != want {
			t.Errorf("%v: got %v, want %v", bare, got, want)
		}
	}
}

func TestConfigHasAHundredRules(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", dir)
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	if err := os.CopyFS(filepath.Join(dir, "guardrun"), os.DirFS(".")); err != nil {
		t.Fatal(err)
	}
	settings, err := config.Load(config.Sources{})
	if err != nil || len(settings.Rules) != 100 || !settings.Audit {
		t.Errorf("got %d rules, audit %v, error %v", len(settings.Rules), settings.Audit, err)
	}
}

func TestReadCorpus(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeff{\"command\":\"ls\"}\r\n\r\n{\"command\":\"pwd\"}": "ls pwd",
		"{\"command\":\"ls\"}\n{\"line\":\"ls\"}\n":               ":2: no command field",
		"ls\n": ":1: invalid character",
		"\n":   "is empty",
	} {
		file := filepath.Join(t.TempDir(), "corpus")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		lines, err := readCorpus(file)
		got := strings.Join(lines, " ")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
