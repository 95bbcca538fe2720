package doctor

import (
	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/pipeline"
)

// reversible says whether that mode can keep its promise here.
func (d *doctor) reversible(s *pipeline.Setup) {
	switch obstacle := s.HoldObstacle(); {
	case s.Settings.Mode != config.ModeReversible:
	case obstacle != nil:
		d.report(notable, "reversible", "asks as auto does: "+obstacle.Error(), hint.Of(obstacle))
	default:
		d.report(good, "reversible", "unknown programs run held, and their changes are kept", "")
	}
}
