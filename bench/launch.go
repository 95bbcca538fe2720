//go:build linux

package main

import (
	"context"
	"errors"

	"github.com/guardrun/guardrun/config"
)

const (
	readOnlyLine = "true"
	// The gate sees an edit, and the shell never gets that far.
	supervisedLine = "true || touch never"
)

func (w *world) confirmLaunches(ctx context.Context) error {
	for line, level := range map[string]config.Level{readOnlyLine: config.LevelLandlock, supervisedLine: config.LevelSupervised} {
		if _, err := w.guarded(line)(ctx); err != nil {
			return err
		}
		if err := w.confirm(level); err != nil {
			return err
		}
	}
	return nil
}

func measureLaunch(ctx context.Context, s *site, runs int) ([]figure, error) {
	w := s.usual
	subjects := []subject{w.bare(readOnlyLine), w.wrapped(readOnlyLine), w.guarded(readOnlyLine), w.guarded(supervisedLine)}
	t, err := interleave(ctx, runs, append(subjects, w.baselines(readOnlyLine, supervisedLine)...)...)
	if err != nil {
		return nil, err
	}
	bare, wrapped, readOnly, supervised := t[0], t[1], t[2], t[3]
	return append([]figure{
		ratio("launch of a read-only line", readOnly, wrapped, "bubblewrap", 0.85),
		ratio("", readOnly, bare, "bare", 0),
		ratio("launch of a supervised line", supervised, wrapped, "bubblewrap", 1.4),
		ratio("", supervised, bare, "bare", 0),
		ratio("launch of bubblewrap", wrapped, bare, "bare", 0),
	}, againstBaseline(t[2:], t[4:], "launch of a read-only line", "launch of a supervised line")...), w.confirmLaunches(ctx)
}

// measureScale compares launches in the usual world with those in worlds that
// are ten times as large in one respect. Its target allows for noise only.
func measureScale(ctx context.Context, s *site, runs int) ([]figure, error) {
	variants := []struct {
		name, what string
		grow       func(*size)
	}{
		{"files", "project size", func(n *size) { n.files *= 10 }},
		{"trail", "audit trail", func(n *size) { n.sessions *= 10; n.decisions *= 10 }},
		{"trust", "trusted projects", func(n *size) { n.trusted *= 10 }},
	}
	worlds := []*world{s.usual}
	for _, v := range variants {
		n := usualSize()
		v.grow(&n)
		w, err := s.newWorld(ctx, v.name, n)
		if err != nil {
			return nil, err
		}
		worlds = append(worlds, w)
	}
	var subjects []subject
	for _, w := range worlds {
		subjects = append(subjects, w.guarded(readOnlyLine), w.guarded(supervisedLine))
	}
	t, err := interleave(ctx, runs, subjects...)
	if err != nil {
		return nil, err
	}
	var figures []figure
	for i, v := range variants {
		figures = append(figures,
			ratio("read-only launch, 10x "+v.what, t[2*i+2], t[0], "usual", 1.05),
			ratio("supervised launch, 10x "+v.what, t[2*i+3], t[1], "usual", 1.05))
	}
	for _, w := range worlds {
		err = errors.Join(err, w.confirmLaunches(ctx))
	}
	return figures, err
}
