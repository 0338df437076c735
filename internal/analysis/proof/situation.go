package proof

import (
	"slices"
	"strings"

	"tappet/policy"
)

// Situation is how things stand when a call arrives. What it leaves out is up and idle.
type Situation struct {
	GatewayZone string   `json:"gateway_zone,omitempty"`
	Full        []string `json:"full,omitempty"`
	// Members that are down are still in the plan, and those that are drained are not.
	DownWorkers        []string        `json:"down_workers,omitempty"`
	DownControllers    []string        `json:"down_controllers,omitempty"`
	DrainedWorkers     []string        `json:"drained_workers,omitempty"`
	DrainedControllers []string        `json:"drained_controllers,omitempty"`
	Loads              map[string]Load `json:"loads,omitempty"`
}

// Load is what a rule can see of a worker.
type Load struct {
	Calls int     `json:"calls,omitempty"`
	CPU   float64 `json:"cpu,omitempty"`
	// Cost is that of the arriving call, in milliseconds.
	Cost    float64  `json:"cost,omitempty"`
	Running []string `json:"running,omitempty"`
	// Spent lists the controllers that have used up their share. Through has a call there, which uses up a share of one.
	Spent   []string `json:"spent,omitempty"`
	Through string   `json:"through,omitempty"`
}

// Refusal says why a worker with this load, and so many slots if that is known, would refuse the offer, or is empty.
func (l Load) Refusal(offer policy.Offer, slots int) string {
	switch rule := offer.Rule; {
	case rule.MaxConcurrent > 0 && l.Calls >= rule.MaxConcurrent:
		return "max_concurrent_invocations"
	case rule.CapacityUsed > 0 && l.CPU >= rule.CapacityUsed:
		return "capacity_used"
	case rule.MaxLatency > 0 && l.Cost > rule.MaxLatency:
		return "max_latency"
	case slots > 0 && l.Calls >= slots:
		return "overload"
	case offer.Share != policy.Share{} && slices.Contains(l.Spent, offer.Controller),
		offer.Share.OneCall && l.Through == offer.Controller:
		return "share"
	}
	for _, entry := range offer.Rule.Affinity {
		if tag, shunned := strings.CutPrefix(entry, "!"); shunned == slices.Contains(l.Running, tag) {
			return "affinity"
		}
	}
	return ""
}

// with returns the load once a call with the tag has been admitted.
func (l Load) with(tag string) Load {
	l.Calls++
	l.Running = append(slices.Clip(l.Running), tag)
	return l
}

func (s *System) accepts(offer policy.Offer, load Load) bool {
	return load.Refusal(offer, s.workers[offer.Worker].Slots) == ""
}

// Candidates asks the reference interpreter which offers may take the call.
func (s *System) Candidates(call Call, at Situation) []policy.Offer {
	refusing := setOf(slices.Concat(at.Full, at.DownWorkers))
	plan := s.Parsed.Plan(call.Tag, s.draining(at.DrainedWorkers, at.DrainedControllers), at.GatewayZone)
	return plan.Candidates(policy.State{Down: setOf(at.DownControllers), Accepts: func(o policy.Offer) bool {
		return !refusing[o.Worker] && s.runs(call, o.Worker) && s.accepts(o, at.Loads[o.Worker])
	}})
}
