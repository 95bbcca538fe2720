package hook

import (
	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/agent/protocol"
)

func (hook) keep(protocol.Call, string, gate.Verdict) error { return nil }

func (hook) endCalls() {}
