package room

import (
	"math/bits"
	"net/http"
	"strings"
	"time"

	"tappet/internal/observe/journal"
	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
)

// need is what the calls of one line have in common: all that a worker looks at before it grants a ticket.
type need struct {
	room, tag, function string
	// rules is wire.RulesHeader.
	rules string
	// async is wire.AsyncHeader, and work the magnitude of wire.StepHeader.
	async string
	work  int
}

// streamSize is about what a listener holds of a stream that waits. Flow control keeps the rest with the caller.
const streamSize = 1 << 20

// call is one that Envoy holds for us.
type call struct {
	need
	step string
	size int64
	// prepares says that it only asks for an instance, which is not worth waiting for.
	prepares bool
	// background says that it comes from the queue, and waits there.
	background bool
	// began is when the gateway had all of it, routed when it was last given a walk, and arrived when it came here.
	began, routed, arrived time.Time
	// hops counts the listeners that it has passed.
	hops int
	// marks are those in wire.RanHeader, and why is what the first round has to say for itself.
	marks map[string]bool
	why   string

	underWay journal.UnderWay

	verdict verdict
	decided chan struct{}
}

func readCall(header http.Header, now time.Time) *call {
	clocks := strings.Split(strings.Join(header.Values(wire.SpentHeader), ","), ",")
	step := header.Get(wire.StepHeader)
	c := &call{
		need: need{
			room:  header.Get(wire.OfferHeader),
			tag:   header.Get(wire.ChosenTagHeader),
			rules: header.Get(wire.RulesHeader),
			async: header.Get(wire.AsyncHeader),
			work:  bits.Len64(uint64(wire.Number(step) / 1000)),
		},
		step:       step,
		size:       wire.Number(header.Get("content-length")),
		prepares:   header.Get(wire.PrepareHeader) != "",
		background: header.Get(wire.BackgroundHeader) != "",
		began:      now.Add(-wire.Elapsed(clocks...)),
		arrived:    now,
		hops:       len(clocks),
		why:        header.Get(wire.WhyHeader),
		decided:    make(chan struct{}),
	}
	if header.Get(wire.StreamHeader) != "" && (c.size == 0 || c.size > streamSize) {
		c.size = streamSize
	}
	c.function, _, _ = wire.SplitTarget(header.Get(":path"))
	c.underWay.Event = journal.Event{
		Call: header.Get(wire.RequestIDHeader), Time: c.began, Function: c.function, Tag: c.tag,
		Chain: header.Get(wire.ChainHeader), Proxy: journal.OwnProxy, Outcome: journal.Waiting,
	}
	// The route is chosen when the headers arrive, so the upload counts here.
	held, _, _ := strings.Cut(strings.TrimSpace(clocks[len(clocks)-1]), "/")
	c.routed = now.Add(-time.Duration(wire.Number(held)) * time.Millisecond)
	for mark := range strings.SplitSeq(header.Get(wire.RanHeader), ",") {
		if mark == "" || mark == wire.CountedMark {
			continue
		}
		if c.marks == nil {
			c.marks = map[string]bool{}
		}
		c.marks[mark] = true
	}
	return c
}

// footprint is about what the call takes in Envoy: two listeners' state, and a copy of its body in each.
func (c *call) footprint() int64 {
	const overhead = 32 << 10
	return int64(c.hops+1) * (c.size + overhead)
}

// fits reports whether the call has not already failed at the place.
func (c *call) fits(p *place) bool {
	return c.marks == nil || !c.marks[wire.Mark(p.Worker)] && !c.marks[wire.UnfitMark(p.Worker)]
}

// outcome is how a call left the room. It is a metric's label.
type outcome string

const (
	placed    outcome = "placed"
	replanned outcome = "replanned"
	hungUp    outcome = "hung_up"
	// With these the caller gets wire.NoWorker. Refused means that no worker was worth waiting for.
	refused   outcome = "refused"
	full      outcome = "full"
	waitedOut outcome = "waited_out"
)

var outcomes = []outcome{placed, replanned, hungUp, refused, full, waitedOut}

type verdict struct {
	outcome outcome
	// A call that is placed has a place and a ticket's id. One that fails has a message.
	place   node.Place
	ticket  string
	message string
}

func (c *call) failure(outcome outcome, detail string) verdict {
	message := `no worker that the tag "` + c.tag + `" permits can take the call` + detail + c.why
	return verdict{outcome: outcome, message: message}
}
