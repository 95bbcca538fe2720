package pipeline

import (
	"time"

	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/journal/record"
)

// Windows has no journal, as it has no sandbox.

func (*Setup) keepAhead(string, string, gate.Verdict, int) bool { return false }

func keptBy(record.Spec, bool) (func(string) bool, func(int64, bool) bool) { return nil, nil }

// CloseKept has nothing to close.
func (*Setup) CloseKept() {}

func latestKept() (sessionID string, at time.Time) { return "", at }
