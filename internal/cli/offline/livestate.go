package offline

import (
	"fmt"
	"slices"

	"tappet/internal/analysis/proof"
	"tappet/internal/protocol/admin"
	"tappet/policy"
)

// liveState is the state of a running system's members. A nil one marks nothing.
type liveState struct{ workers, controllers map[string]admin.Member }

func liveStateOf(status *admin.Status) *liveState {
	if status == nil {
		return nil
	}
	p := &liveState{map[string]admin.Member{}, map[string]admin.Member{}}
	for _, w := range status.Workers {
		p.workers[w.Label] = w
	}
	for _, c := range status.Controllers {
		p.controllers[c.Label] = c
	}
	return p
}

// planned marks drained controllers, which changes the plan. Drained workers stay in it, to be shown as such.
func (p *liveState) planned(topology policy.Topology) policy.Topology {
	if p != nil {
		topology.Controllers = slices.Clone(topology.Controllers)
		for i, c := range topology.Controllers {
			topology.Controllers[i].Down = p.controllers[c.Label].Draining
		}
	}
	return topology
}

// offerState is how one offer would be answered now.
type offerState struct {
	policy.Offer
	// State is accepts, refuses, full, down, draining, or depends where the status does not tell.
	State  string `json:"state"`
	Detail string `json:"detail,omitempty"`
}

const (
	accepts = "accepts"
	depends = "depends"
)

func (p *liveState) offerState(offer policy.Offer) offerState {
	w, known := p.workers[offer.Worker]
	switch {
	case !known:
		return offerState{offer, depends, "it is not in the topology yet"}
	case w.Draining:
		return offerState{offer, "draining", ""}
	case !w.Healthy:
		return offerState{offer, "down", ""}
	case w.Load == nil:
		return offerState{offer, depends, "it reports no load"}
	}
	figures := fmt.Sprintf("%d/%d calls, %.0f%% CPU", w.Load.Running, w.Load.Slots, w.Load.CPUPercent)
	if w.Load.Queued > 0 {
		figures += fmt.Sprintf(", %d queued", w.Load.Queued)
	}
	rule := offer.Rule
	load := proof.Load{Calls: w.Load.Running + w.Load.Queued, CPU: w.Load.CPUPercent}
	thresholds := policy.Offer{Rule: policy.Rule{CapacityUsed: rule.CapacityUsed, MaxConcurrent: rule.MaxConcurrent}}
	switch refusal := load.Refusal(thresholds, 0); {
	case refusal != "":
		return offerState{offer, "refuses", "by " + refusal + "; " + figures}
	case w.Load.Running >= w.Load.Slots:
		return offerState{offer, "full", figures}
	case rule.MaxLatency > 0:
		return offerState{offer, depends, "on the call's cost; " + figures}
	case w.Load.Running == 0 && load.Refusal(offer, 0) != "":
		return offerState{offer, "refuses", "by affinity; " + figures}
	case w.Load.Running > 0 && (len(rule.Affinity) > 0 || offer.Share != policy.Share{}):
		return offerState{offer, depends, "on which calls are running; " + figures}
	}
	return offerState{offer, accepts, figures}
}

func (p *liveState) mark(offer policy.Offer) string {
	if p == nil {
		return ""
	}
	s := p.offerState(offer)
	if s.Detail == "" {
		return "  now: " + s.State
	}
	return fmt.Sprintf("  now: %s (%s)", s.State, s.Detail)
}

func (p *liveState) markController(label string) string {
	if p == nil || p.controllers[label].Healthy {
		return ""
	}
	return " (now down)"
}

// outlook is what would become of a call now.
type outlook struct {
	Offers          []offerState `json:"offers"`
	DownControllers []string     `json:"down_controllers"`
	// Next lists the workers that may take it.
	Next []string `json:"next"`
}

func (p *liveState) of(plan policy.Plan) *outlook {
	o := &outlook{[]offerState{}, []string{}, []string{}}
	down := map[string]bool{}
	for label, c := range p.controllers {
		down[label] = !c.Healthy
		if !c.Healthy {
			o.DownControllers = append(o.DownControllers, label)
		}
	}
	slices.Sort(o.DownControllers)
	for offer := range proof.Tree(plan).Offers() {
		o.Offers = append(o.Offers, p.offerState(offer))
	}
	// Each offer that depends may be the one to accept, or may refuse with all the others.
	for _, hopeful := range []bool{true, false} {
		for _, offer := range plan.Candidates(policy.State{Down: down, Accepts: func(offer policy.Offer) bool {
			state := p.offerState(offer).State
			return state == accepts || hopeful && state == depends
		}}) {
			o.Next = append(o.Next, offer.Worker)
		}
	}
	o.Next = slices.Compact(slices.Sorted(slices.Values(o.Next)))
	return o
}
