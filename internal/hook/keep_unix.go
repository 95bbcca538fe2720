//go:build unix

package hook

import (
	"slices"

	"github.com/guardrun/guardrun/gate"
	"github.com/guardrun/guardrun/internal/agent/launchdir"
	"github.com/guardrun/guardrun/internal/agent/protocol"
	"github.com/guardrun/guardrun/internal/base/notice"
	"github.com/guardrun/guardrun/internal/journal/record"
	"github.com/guardrun/guardrun/internal/pipeline"
)

// keep keeps what a call is known to change, in a partial entry of the decision
// id. It fails only if the verdict depends on that.
//
// Under launch the entry stays open until the call has ended, since an agent may
// announce several calls before it makes one. Calls that overlap in time share
// the entry of a path. Without launch no later event is certain, so the next
// guardrun process closes it.
func (h hook) keep(call protocol.Call, id string, v gate.Verdict) (err error) {
	spec, targets := h.Keeping(v.Principal), pipeline.TargetsOf(v)
	if spec.ID, spec.Strict = id, v.MustKeep; len(spec.Roots) == 0 || len(targets) == 0 {
		return nil
	}
	defer spec.Store.PruneIfDue()
	if h.folder == "" {
		summary, err := record.Ahead(spec, 0, targets)
		notice.Say(summary.Notice(), "")
		return err
	}
	failure := h.folder.UpdatePending(func(list []launchdir.Pending) []launchdir.Pending {
		own := launchdir.Pending{Call: call.Identity(), Decision: id, Session: h.event.Session, Subagent: h.event.Subagent, Entry: id}
		var waits []launchdir.Pending
		var fresh []record.Target
		for _, target := range targets {
			i := slices.IndexFunc(list, func(p launchdir.Pending) bool { return slices.Contains(p.Paths, target.Path) })
			if i < 0 {
				fresh, own.Paths = append(fresh, target), append(own.Paths, target.Path)
				continue
			}
			shared := own
			shared.Entry, shared.Paths = list[i].Entry, []string{target.Path}
			waits = append(waits, shared)
		}
		var summary record.Summary
		if summary, err = record.Ahead(spec, h.folder.Process(), fresh); err != nil {
			spec.Store.Finish(spec.Project, id)
			return list
		}
		if notice.Say(summary.Notice(), ""); summary.Stored {
			waits = append(waits, own)
		}
		return append(list, waits...)
	})
	if failure != nil && v.MustKeep {
		return failure
	} else if failure != nil {
		notice.Say("this change may not be kept for undo: "+failure.Error(), "")
	}
	return err
}

// endCalls closes the entries that wait only for calls which the event shows to
// have ended.
func (h hook) endCalls() {
	if h.event.Phase == protocol.BeforeCall && !h.profile.SerialCalls {
		return
	}
	if h.folder == "" {
		h.CloseKept()
		return
	}
	if !h.folder.HasPending() {
		return
	}
	_ = h.folder.UpdatePending(func(list []launchdir.Pending) []launchdir.Pending {
		open := slices.DeleteFunc(slices.Clone(list), endedBy(h.event, list))
		for _, p := range list {
			if !slices.ContainsFunc(open, func(other launchdir.Pending) bool { return other.Entry == p.Entry }) {
				h.Store().Finish(h.Project.Dir, p.Entry)
			}
		}
		return open
	})
}

func endedBy(event protocol.Event, list []launchdir.Pending) func(launchdir.Pending) bool {
	switch event.Phase {
	case protocol.BeforeCall:
		// The hooks of one call run side by side, and another may have kept its files already.
		call := event.Calls[0]
		return func(p launchdir.Pending) bool {
			return p.Session == event.Session && p.Subagent == event.Subagent && (call.ID == "" || p.Call != call.Identity())
		}
	case protocol.BetweenTurns, protocol.Start:
		return func(p launchdir.Pending) bool { return p.Session == event.Session }
	case protocol.CallRan, protocol.AfterCalls:
	}
	var decisions []string
	for _, call := range event.Calls {
		identity := call.Identity()
		for _, p := range list {
			if p.Call != identity {
				continue
			}
			// Calls without an id may share an identity. One that was rewritten has several decisions.
			if decisions = append(decisions, p.Decision); call.ID == "" {
				break
			}
		}
	}
	return func(p launchdir.Pending) bool { return slices.Contains(decisions, p.Decision) }
}
