package history

import "slices"

// plan is one version of one tag, at one gateway.
type plan struct {
	routes []route
	// held is when the gateway may have held it. From superseded on, it must not start a call by it.
	held       Span
	superseded Time
}

type planKey struct {
	release      int
	gateway, tag string
}

func (r Release) heldBy(gateway string) Span {
	if replaced, seen := r.Replaced[gateway]; seen {
		return Span{r.Offered, replaced + lag}
	}
	return Span{r.Offered, Never}
}

// plansDuring remembers plans, which a million calls share.
func (k *checker) plansDuring(call *Call) (plans []*plan) {
	for i, release := range k.history.Releases {
		held := release.heldBy(call.Gateway)
		if !held.overlaps(call.Span) {
			continue
		}
		key := planKey{i, call.Gateway, call.Tag}
		if k.known[key] == nil {
			layout := k.history.Layout
			p := &plan{release.Script.routes(layout, find(layout.Gateways, call.Gateway), call.Tag), held, Never}
			if at, seen := release.Superseded[call.Gateway]; seen {
				p.superseded = at
			}
			k.known[key] = p
		}
		plans = append(plans, k.known[key])
	}
	return plans
}

// checkSuperseded holds a call that was waiting to the policy in force when it started.
func (c *circumstances) checkSuperseded(report reporter) {
	for _, run := range c.runs {
		forbidden := -Never
		for _, p := range c.plans {
			if slices.ContainsFunc(p.routes, to(run.Worker)) {
				forbidden = max(forbidden, p.superseded)
			}
		}
		if forbidden == -Never || run.At <= forbidden {
			continue
		}
		// What holds a call up may have done so after it was offered, or admitted.
		stretch, length := c.cpu.longest(Span{forbidden, run.At}, c.delays())
		if length > Slack && stretch.To == run.At {
			report(OldPolicy, "it started on %s, which the apply that returned at %.3fs forbids",
				run.Worker, forbidden.Seconds())
		}
	}
}
