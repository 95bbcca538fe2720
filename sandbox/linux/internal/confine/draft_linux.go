package confine

import (
	"slices"
	"sync"
	"time"
)

// terms are all that a command's ruleset depends on before it is given its roots.
type terms struct {
	exceptions      []exception
	network, scoped uint64
}

func (c *Plan) terms() terms {
	network, scoped := c.outward()
	return terms{c.exceptions(), network, scoped}
}

func (t terms) equal(other terms) bool {
	return t.network == other.network && t.scoped == other.scoped && slices.Equal(t.exceptions, other.exceptions)
}

// A draft is a ruleset that is to let a command read all but the exceptions.
type draft struct {
	ruleset
	err   error // if set, there is no ruleset
	terms terms
	at    time.Time
	// fill grants the reading, or waits for the thread that is doing so.
	fill func() error
}

func (v abi) draft(t terms) *draft {
	handled := write | makeDevices | ioctl
	for _, e := range t.exceptions {
		handled |= e.withheld
	}
	d := &draft{terms: t, at: time.Now()}
	d.ruleset, d.err = v.newRuleset(handled, t.network, t.scoped)
	d.fill = sync.OnceValue(func() error {
		if d.err != nil {
			return d.err
		}
		return d.grantExcept("/", read|connect, t.exceptions)
	})
	return d
}
