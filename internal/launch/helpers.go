//go:build unix

package launch

import (
	"cmp"
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/agent"
	"github.com/guardrun/guardrun/internal/approval/allow"
	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/policy/rule"
	"github.com/guardrun/guardrun/internal/state/audit"
)

// sayUnguarded names the hooks and servers that will run outside the sandbox.
func sayUnguarded(s *pipeline.Setup, l *agent.Launch) {
	if len(s.Settings.Unguarded) > 0 {
		notice.Say("unguarded, as your settings say: "+strings.Join(s.Settings.Unguarded, ", "), "")
	}
	for _, text := range l.Unguarded {
		notice.Say("unguarded, as "+l.Name()+" gives no way to confine them: "+text, "")
	}
}

// A helperBlock is what a hook or a server was kept from, under one decision.
type helperBlock struct {
	offer allow.Record
	id    string
	acts  []string
}

// addHelperBlock takes a block for a helper's if the offer under its id is for one.
func (t *tally) addHelperBlock(record audit.Record) bool {
	i := slices.IndexFunc(t.helpers, func(b helperBlock) bool { return b.id == record.ID })
	if i < 0 {
		offer, err := allow.Find(record.ID)
		if err != nil || !rule.IsHelper(offer.Command) {
			return false
		}
		i, t.helpers = len(t.helpers), append(t.helpers, helperBlock{offer: offer, id: record.ID})
	}
	t.helpers[i].acts = withNew(t.helpers[i].acts, record.Act+" "+record.Target)
	return true
}

// sayHelperBlocks explains each block once, though a hook meets it at every call.
func sayHelperBlocks(blocks []helperBlock) {
	var said []string
	for _, b := range blocks {
		text := display.Clip(b.offer.Command, maxWidth/2) + ": " + strings.Join(shorten(b.acts), ", ")
		if !slices.Contains(said, text) && len(said) < maxListed {
			said = append(said, text)
			notice.Say("blocked: "+display.Visible(text), cmp.Or(b.offer.Hint(b.id), pipeline.HelperAdvice(b.offer.Command)))
		}
	}
}
