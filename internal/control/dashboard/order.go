package dashboard

import (
	"slices"
	"strings"

	"tappet/internal/spec"
	"tappet/policy"
)

// maxChoices bounds the walks of one plan. Workers that come later still are listed together.
const maxChoices = 50

// order is a tag's plan, flattened. A choice is where a call goes once every earlier choice has refused it.
type order struct {
	Tag     string   `json:"tag"`
	Choices []choice `json:"choices"`
	// Standby is reached only when some controller that is up now goes down, or the reverse.
	Standby []target `json:"standby,omitempty"`
}

type choice struct {
	Targets  []target `json:"targets"`
	Followup bool     `json:"followup,omitempty"`
	// Rest marks what comes after maxChoices, in no order.
	Rest bool `json:"rest,omitempty"`
}

// target is the offers that differ only in their controller.
type target struct {
	Worker      string      `json:"worker"`
	Rule        policy.Rule `json:"rule"`
	Controllers []string    `json:"controllers,omitempty"`
	// Fallbacks may carry the call if Controllers cannot. Only the targets of a choice have them.
	Fallbacks []string `json:"fallbacks,omitempty"`
}

type targetKey struct {
	worker, affinity  string
	capacity, latency float64
	concurrent        int
}

func keyOf(o policy.Offer) targetKey {
	return targetKey{
		o.Worker, strings.Join(o.Rule.Affinity, "\n"), o.Rule.CapacityUsed, o.Rule.MaxLatency, o.Rule.MaxConcurrent,
	}
}

func targetsOf(offers []policy.Offer) (targets []target) {
	places := map[targetKey]int{}
	for _, o := range offers {
		i, known := places[keyOf(o)]
		if !known {
			i, places[keyOf(o)] = len(targets), len(targets)
			targets = append(targets, target{Worker: o.Worker, Rule: o.Rule})
		}
		if t := &targets[i]; o.Controller != "" && !slices.Contains(t.Controllers, o.Controller) {
			t.Controllers = append(t.Controllers, o.Controller)
		}
	}
	return targets
}

// plan is empty if a gateway in the zone refuses the tag. With no zone, the question is about any gateway that takes
// it.
func (m moment) plan(tag, zone string) policy.Plan {
	if zone != "" && spec.ClosuresAt(zone, m.release.Invariants, m.release.Functions).Closing("", tag) != "" {
		return policy.Plan{}
	}
	return m.script.Plan(tag, &m.topology, zone)
}

func (m moment) order(tag, zone string) order {
	result := order{Tag: tag, Choices: []choice{}}
	plan := m.plan(tag, zone)
	down := m.conditions().downControllers
	carriers := carriersOf(plan, down)
	refused := map[targetKey]bool{}
	accepts := func(o policy.Offer) bool { return !refused[keyOf(o)] }
	for i, stage := range plan.Stages {
		for {
			offers := policy.Plan{Stages: []policy.Stage{stage}}.Candidates(policy.State{Accepts: accepts, Down: down})
			if len(offers) == 0 {
				break
			}
			rest := len(result.Choices) >= maxChoices
			if rest {
				offers = everyOffer(accepts, stage)
			}
			for _, o := range offers {
				refused[keyOf(o)] = true
			}
			result.Choices = append(result.Choices, choice{withFallbacks(targetsOf(offers), carriers), i > 0, rest})
		}
	}
	result.Standby = targetsOf(everyOffer(accepts, plan.Stages...))
	return result
}

// carriersOf lists the controllers that are up, and through which the plan may make each offer.
func carriersOf(plan policy.Plan, down map[string]bool) map[targetKey][]string {
	carriers := map[targetKey][]string{}
	isCarried := func(o policy.Offer) bool { return o.Controller != "" && !down[o.Controller] }
	for _, o := range everyOffer(isCarried, plan.Stages...) {
		if key := keyOf(o); !slices.Contains(carriers[key], o.Controller) {
			carriers[key] = append(carriers[key], o.Controller)
		}
	}
	return carriers
}

func withFallbacks(targets []target, carriers map[targetKey][]string) []target {
	for i, t := range targets {
		for _, controller := range carriers[keyOf(policy.Offer{Worker: t.Worker, Rule: t.Rule})] {
			if !slices.Contains(t.Controllers, controller) {
				targets[i].Fallbacks = append(targets[i].Fallbacks, controller)
			}
		}
	}
	return targets
}

func everyOffer(wanted func(policy.Offer) bool, stages ...policy.Stage) (offers []policy.Offer) {
	for _, stage := range stages {
		for o := range (policy.Node{Children: stage.Blocks}).Offers() {
			if wanted(o) {
				offers = append(offers, o)
			}
		}
	}
	return offers
}
